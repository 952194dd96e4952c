"""Decoded frames with their true place in the recording, also after damage."""

from collections.abc import Iterator

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

# Healthy streams' time stamps wander by up to a frame, or by their rounding to milliseconds.
JITTER_SAMPLES, JITTER_SECONDS = 2048, 0.04
# A longer jump is a broken time stamp, not missing sound.
LONGEST_GAP_SECONDS = 3600
MOST_READ_ERRORS = 1000
# MP3 and ADTS have no time stamps, so only the size of the junk tells how much was lost.
_UNSTAMPED = ("mp3", "aac")
LARGEST_UNSTAMPED_PACKET = 2048


def timed_frames(
    container: InputContainer,
    stream: AudioStream,
    damage: list[str],
    first: av.AudioFrame | None = None,
) -> Iterator[tuple[int, av.AudioFrame]]:
    """Yield frames of one format, each with the index of its first sample.

    After a seek, `first` is the recording's first frame. What is lost is told in `damage`.
    """
    has_stamps = container.format.name not in _UNSTAMPED
    has_sought, origin = first is not None, first.time if first else None
    conform = _Conformer(first) if first else None
    position = good_bytes = good_samples = junk_bytes = 0
    for packet, frames in _packets(container, stream):
        if frames is None or (not has_stamps and packet.size > LARGEST_UNSTAMPED_PACKET):
            junk_bytes += packet.size
            continue
        for frame in frames:
            if conform is None:
                conform, origin = _Conformer(frame), frame.time
            rate, gap = conform.rate, 0
            time = frame.time
            if time is not None and origin is not None and (has_stamps or has_sought):
                gap = round((time - origin) * rate) - position
            if has_sought:
                position, gap, junk_bytes, has_sought = gap, 0, 0, False
            elif junk_bytes and not has_stamps and good_bytes:
                lost_frames = round(junk_bytes * good_samples / good_bytes / frame.samples)
                gap = lost_frames * frame.samples
            if gap > LONGEST_GAP_SECONDS * rate:
                origin = None if time is None else time - position / rate
            elif gap > (0 if junk_bytes else max(JITTER_SAMPLES, JITTER_SECONDS * rate)):
                damage.append(
                    f"is damaged from {position / rate:.2f} s to {(position + gap) / rate:.2f} s"
                )
                position += gap
            junk_bytes = 0
            good_samples += frame.samples
            for conformed in conform(frame):
                samples = conformed.samples
                yield position, conformed
                position += samples
        good_bytes += packet.size


def _packets(
    container: InputContainer, stream: AudioStream
) -> Iterator[tuple["av.Packet[AudioStream]", list[av.AudioFrame] | None]]:
    """Each packet with its frames, or with `None` where it is broken."""
    if stream.codec_context is None:
        return
    for _ in range(MOST_READ_ERRORS):
        try:
            for packet in container.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.FFmpegError:
                    yield packet, None
                else:
                    yield packet, [frame for frame in frames if frame.samples]
        except av.FFmpegError:
            continue
        except IndexError:  # PyAV's answer to a stream that appears in mid-file.
            return
        return


class _Conformer:
    """Converts frames to the first one's format: joined MP3 and Ogg files change theirs."""

    def __init__(self, first: av.AudioFrame) -> None:
        self.rate, self._format, self._layout = first.sample_rate, first.format, first.layout
        self._wanted = self._describe(first)
        self._resamplers: dict[tuple[int, str, int], av.AudioResampler] = {}

    @staticmethod
    def _describe(frame: av.AudioFrame) -> tuple[int, str, int]:
        return frame.sample_rate, frame.format.name, frame.layout.nb_channels

    def __call__(self, frame: av.AudioFrame) -> list[av.AudioFrame]:
        if (kind := self._describe(frame)) == self._wanted:
            return [frame]
        if kind not in self._resamplers:
            self._resamplers[kind] = av.AudioResampler(self._format, self._layout, self.rate)
        frame.pts = None
        return self._resamplers[kind].resample(frame)
