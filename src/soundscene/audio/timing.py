"""The true time of each piece of sound in a stream, also after damage or a seek."""

from dataclasses import dataclass

# Healthy streams' time stamps wander by up to a frame, or by their rounding to milliseconds.
JITTER_SAMPLES, JITTER_SECONDS = 2048, 0.04
# Outside these bounds, a jump is a clock that was set anew, not missing sound.
LONGEST_GAP_SECONDS, LONGEST_OVERLAP_SECONDS = 3600, 1


@dataclass(frozen=True, eq=False)
class Run:
    """Sound that follows on without a gap, at one rate. It begins at `start` seconds."""

    start: float
    sample_rate: int


class Playhead:
    """Is told of each piece of sound or junk in turn, and knows where the next piece belongs.

    `gaps` lists the sound that was lost, from and to a time in seconds.
    """

    def __init__(self, *, has_stamps: bool) -> None:
        self.gaps: list[tuple[float, float]] = []
        self._has_stamps, self._has_sought = has_stamps, False
        # The time stamp that stands for 0 s.
        self.origin: float | None = None
        self._run, self._run_samples = Run(0.0, 1), 0
        self._junk_bytes = self._sound_bytes = 0
        self._sound_seconds = 0.0

    @property
    def seconds(self) -> float:
        # Samples are counted, because a sum of many short times would drift.
        return self._run.start + self._run_samples / self._run.sample_rate

    def pass_junk(self, size: int) -> None:
        self._junk_bytes += size

    def trust_next_stamp(self) -> None:
        """After a seek, only the time stamp tells where the sound goes on."""
        self._has_sought = True

    def place(self, samples: int, rate: int, stamp: float | None, size: int) -> Run:
        """Move past `samples` that took `size` bytes, and give the run that they belong to."""
        if not self._sound_seconds:
            self.origin = stamp
        elif self._has_sought:
            self._begin_run(self.seconds + self._lead_of(stamp), rate)
        elif lost := self._lost_seconds(samples, rate, stamp):
            self.gaps.append((self.seconds, self.seconds + lost))
            self._begin_run(self.seconds + lost, rate)
        if rate != self._run.sample_rate:
            self._begin_run(self.seconds, rate)
        self._run_samples += samples
        self._sound_seconds += samples / rate
        self._sound_bytes += size
        self._junk_bytes, self._has_sought = 0, False
        return self._run

    def skip(self, samples: int, rate: int, stamp: float | None, size: int) -> None:
        """Move past sound that is not decoded. What follows it is a new run."""
        self.place(samples, rate, stamp, size)
        self._begin_run(self.seconds, rate)

    def _begin_run(self, start: float, rate: int) -> None:
        self._run, self._run_samples = Run(start, rate), 0

    def _lead_of(self, stamp: float | None) -> float:
        """How many seconds a time stamp is ahead of the playhead."""
        return 0.0 if stamp is None or self.origin is None else stamp - self.origin - self.seconds

    def _lost_seconds(self, samples: int, rate: int, stamp: float | None) -> float:
        if not self._has_stamps:
            return self._seconds_in_junk(samples / rate)
        lead = self._lead_of(stamp)
        if stamp is not None and not -LONGEST_OVERLAP_SECONDS <= lead <= LONGEST_GAP_SECONDS:
            lost = self._seconds_in_junk(samples / rate)
            self.origin = stamp - self.seconds - lost
            return lost
        jitter = 0.5 if self._junk_bytes else max(JITTER_SAMPLES, JITTER_SECONDS * rate)
        return lead if lead * rate > jitter else 0.0

    def _seconds_in_junk(self, frame_seconds: float) -> float:
        """As many whole frames as the junk would hold, at the bit rate so far."""
        if not self._junk_bytes or not self._sound_bytes:
            return 0.0
        seconds = self._junk_bytes * self._sound_seconds / self._sound_bytes
        if seconds > LONGEST_GAP_SECONDS:
            return 0.0
        return round(seconds / frame_seconds) * frame_seconds
