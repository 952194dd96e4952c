"""Compute every window's features, and those of its altered copies, once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.windows import Window, cover, is_silent
from soundscene.data.clips import Clip
from soundscene.data.corpus.corpus import Corpus
from soundscene.data.corpus.reading import ClipsFailedError
from soundscene.files import cache_folder
from soundscene.parallel.files import map_files
from soundscene.parallel.jobs import Failure, FileJob, NamedFile
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.training.alterations import altered
from soundscene.training.encoder import VECTOR, FrontEnd
from soundscene.training.store import FeatureBatch, FeatureStore, FeatureWriter

# A worker sends a clip's features in one piece. A thread can stream them to the store.
LONGEST_SENT_SECONDS = 600


@dataclass(frozen=True)
class Extractor:
    front_end: FrontEnd
    window: Window
    altered_copies: int
    seed: int
    index_encoder: str | None = None

    def batches(self, clip: Clip, audio_digest: str) -> Iterator[FeatureBatch]:
        # Seeded by the audio, so that a clip's copies do not depend on its place in the data.
        generator = np.random.default_rng([self.seed, int(audio_digest, 16)])
        stored = clip.stored.vectors_of(self.index_encoder) if clip.stored else None
        if stored is not None:
            yield 0, {VECTOR: stored}
            if not self.altered_copies:
                return
        for windows in windows_with_sound(clip, self.window):
            if stored is None:
                yield 0, self.front_end(windows)
            for copy in range(1, self.altered_copies + 1):
                yield (
                    copy,
                    self.front_end(altered(windows, copy, self.window.sample_rate, generator)),
                )


def windows_with_sound(clip: Clip, window: Window) -> Iterator[Floats]:
    has_sound = False
    with clip.open() as decoder:
        for _, batch in cover(decoder, window):
            if len(sounding := batch[~is_silent(batch)]):
                has_sound = True
                yield sounding
    if not has_sound:
        yield batch[:1]


@dataclass(frozen=True)
class _NumberedClip(NamedFile):
    index: int
    clip: Clip
    audio_digest: str


@dataclass(frozen=True)
class _ExtractJob(FileJob[_NumberedClip, list[FeatureBatch]]):
    """With a `writer`, the features go straight to it, and none are returned."""

    extractor: Extractor
    writer: FeatureWriter | None

    @property
    def can_travel(self) -> bool:
        return self.writer is None

    def __call__(self, file: _NumberedClip) -> list[FeatureBatch]:
        batches = self.extractor.batches(replace(file.clip, path=file.path), file.audio_digest)
        if self.writer is None:
            return list(batches)
        self.writer.add(file.index, batches)
        return []

    def cancel(self) -> None:
        if self.writer:
            self.writer.stop.set()


def compute_features(corpus: Corpus, extractor: Extractor, runtime: RuntimeOptions) -> FeatureStore:
    writer, reasons = FeatureWriter(cache_folder("features")), {}
    are_long = max(facts.seconds for facts in corpus.facts) > LONGEST_SENT_SECONDS
    stays_here = (are_long or extractor.front_end.runs_torch) and not runtime.scheduler
    job = _ExtractJob(extractor, writer if stays_here else None)
    clips = [
        _NumberedClip(clip.path.absolute(), clip.name, index, clip, facts.digest)
        for index, (clip, facts) in enumerate(zip(corpus.clips, corpus.facts, strict=True))
    ]
    for index, result in map_files(job, clips, runtime, "Computing features"):
        if isinstance(result, Failure):
            reasons[index] = result.reason
        else:
            writer.add(index, result)
    if reasons:
        raise ClipsFailedError(reasons)
    return writer.finish()
