"""The two ways to decode a recording: straight from an ordinary WAV, or through FFmpeg."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.blocks import Format, placed_blocks
from soundscene.audio.containers import Chain
from soundscene.audio.pcm import Pcm
from soundscene.audio.riff import Wav
from soundscene.audio.sources import BLOCK_SAMPLES, MemorySource
from soundscene.audio.tracks import UNSTAMPED, Track
from soundscene.errors import AudioError

_NO_END = 1 << 62


class Decoder(ABC):
    """An open recording, or the part of it from `start` to `end` seconds.

    Whatever its format changes to, it keeps the rate and the channels that it begins with.
    `stated_seconds` is the length by the header, which may be wrong. `tags` may lack what the
    chunks of `wav` say.
    """

    sample_rate: int
    positions: tuple[str, ...]
    codec: str
    wav: Wav | None
    tags: Mapping[str, str]
    stated_seconds: float | None

    def __init__(self, name: str, start: float, end: float | None) -> None:
        self.name, self.start, self.end = name, start, end
        self.damage: list[str] = []
        self.block_samples = BLOCK_SAMPLES

    @property
    @abstractmethod
    def seconds(self) -> float:
        """The true length of the whole recording. Finding it does not disturb `blocks`."""

    @abstractmethod
    def _placed_blocks(self, size: int) -> Iterator[tuple[int, Floats]]:
        """From `start` or shortly before it, each with the index of its first sample."""

    def blocks(self) -> Iterator[Floats]:
        first = reached = round(self.start * self.sample_rate)
        last = _NO_END if self.end is None else round(self.end * self.sample_rate)
        size = min(self.block_samples, last - first + 1)
        for index, block in self._placed_blocks(size):
            # Lost sound becomes silence, so that what follows keeps its time.
            while (missing := min(index, last) - reached) > 0:
                yield np.zeros((len(block), min(missing, size)), np.float32)
                reached += min(missing, size)
            wanted = block[:, max(reached - index, 0) : max(last - index, 0)]
            if wanted.size:
                yield wanted
                reached += wanted.shape[1]
            if reached >= last:
                break
        if reached == first:
            raise AudioError(f'"{self.name}" has no sound after {self.start:g} s. Check the times.')

    def in_memory(self) -> MemorySource:
        samples = np.concatenate(list(self.blocks()), axis=1)
        return MemorySource(samples, self.sample_rate, self.positions)


class PcmDecoder(Decoder):
    def __init__(self, name: str, pcm: Pcm, start: float, end: float | None) -> None:
        super().__init__(name, start, end)
        self._pcm, self.wav, self.tags = pcm, pcm.wav, {}
        self.sample_rate, self.positions, self.codec = pcm.sample_rate, pcm.positions, pcm.codec
        self.stated_seconds, self.block_samples = self.seconds, 2 * BLOCK_SAMPLES

    @property
    def seconds(self) -> float:
        return self._pcm.samples / self.sample_rate

    def _placed_blocks(self, size: int) -> Iterator[tuple[int, Floats]]:
        reached = first = round(self.start * self.sample_rate)
        # A card that fails in mid-read ends before the bytes that it lists.
        with suppress(OSError):
            for index, block in self._pcm.placed_blocks(first, size, f'"{self.name}"'):
                yield index, block
                reached = index + block.shape[1]
        if reached < self._pcm.samples:
            self.damage.append(f"is cut off after {reached / self.sample_rate:.2f} s")


class FfmpegDecoder(Decoder):
    def __init__(self, name: str, links: Chain, start: float, end: float | None) -> None:
        super().__init__(name, start, end)
        self._links, self._tracks = links, links.tracks()
        self._first = track = _first_with_sound(self._tracks)
        assert track.first
        # The header may be wrong about the format, as in HE-AAC. The first frame is not.
        self._format = Format.of(track.first[1], f'"{name}"')
        self.sample_rate, self.positions = self._format.sample_rate, self._format.positions
        self.codec = track.stream.codec_context.codec.canonical_name
        self.wav, self.tags = track.wav, track.tags
        self.stated_seconds = None if links.is_joined else track.stated_seconds

    def close(self) -> None:
        self._tracks.close()

    @cached_property
    def seconds(self) -> float:
        if not self._links.can_seek:
            raise AudioError(f'"{self.name}" is a pipe of unknown length. Save it as a file.')
        return sum(self._link_seconds())

    def _link_seconds(self) -> Iterator[float]:
        with closing(self._links.tracks()) as tracks:
            yield from (track.measure() for track in tracks if isinstance(track, Track))

    def _placed_blocks(self, size: int) -> Iterator[tuple[int, Floats]]:
        lengths = self._link_seconds() if self._links.is_joined else iter(())
        offset = 0.0
        for track in chain([self._first], self._tracks):
            if isinstance(track, AudioError):
                # In MP3 and ADTS, a link without sound is a tag on its own.
                if self._first.kind not in UNSTAMPED:
                    self.damage.append(f"has a part at {offset:.2f} s that cannot be decoded")
            elif offset < self.start and offset + (length := next(lengths, math.inf)) <= self.start:
                offset += length
            else:
                yield from self._blocks_of(track, offset, size)
                offset += track.playhead.seconds

    def _blocks_of(self, track: Track, offset: float, size: int) -> Iterator[tuple[int, Floats]]:
        frames = track.frames(self.start - offset)
        # FFmpeg takes the chunks after a WAV's audio for more of it, if the stated size is wrong.
        stop = _NO_END
        if track.wav_seconds is not None:
            stop = round((offset + track.wav_seconds) * self.sample_rate)
        for index, block in placed_blocks(
            frames, self._format, offset=offset, size=size, subject=f'"{self.name}"'
        ):
            self._note_gaps(track, offset)
            if index < stop:
                yield index, block[:, : stop - index]
        if track.is_cut_off:
            self.damage.append(f"is cut off after {offset + track.playhead.seconds:.2f} s")

    def _note_gaps(self, track: Track, offset: float) -> None:
        self.damage.extend(
            f"is damaged from {offset + start:.2f} s to {offset + end:.2f} s"
            for start, end in track.playhead.gaps
            if offset + end > self.start
        )
        track.playhead.gaps.clear()


def _first_with_sound(tracks: Iterator[Track | AudioError]) -> Track:
    errors = []
    for track in tracks:
        if isinstance(track, Track):
            return track
        errors.append(track)
    raise errors[0]
