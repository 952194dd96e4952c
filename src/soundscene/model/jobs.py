"""What all jobs that run a model on files share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from soundscene.audio.decode import open_decoder
from soundscene.errors import AudioError
from soundscene.model.classifier import Model
from soundscene.parallel.files import size_and_time
from soundscene.parallel.jobs import F, FileJob, R
from soundscene.parallel.runtime import RuntimeOptions

FILES_MEASURED = 8


@dataclass(frozen=True)
class ModelJob(FileJob[F, R]):
    model: Model

    @property
    def can_travel(self) -> bool:
        """On a GPU, the threads of this process decode for one batching runtime."""
        return not self.model.runner.is_on_gpu

    def on(self, runtime: RuntimeOptions) -> Self:
        return replace(self, model=self.model.on(runtime))

    def expect(self, files: Sequence[F]) -> None:
        if self.model.runner.may_move:
            self.model.runner.expect(self.count_windows(files))

    def count_windows(self, files: Sequence[F]) -> float:
        """At least. A clip or an excerpt is one window or more."""
        return len(files)


def estimate_seconds(files: Sequence[F]) -> float:
    """Of all the files, from the headers of a few and the sizes of the rest."""
    seconds, size = 0.0, 0
    for file in files[:: len(files) // FILES_MEASURED + 1]:
        # A pipe can be read only once, and a broken file is reported when its turn comes.
        with suppress(AudioError):
            if own := size_and_time(file.path)[0]:
                with open_decoder(file.path) as decoder:
                    seconds, size = seconds + (decoder.stated_seconds or 0), size + own
    return seconds * sum(size_and_time(file.path)[0] for file in files) / max(size, 1)
