"""The one rule for what an output may replace: an empty file, or an untouched one of its kind."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from soundscene import files
from soundscene.errors import OutputError, UsageError
from soundscene.overwriting import history
from soundscene.overwriting.signatures import Kind, kind_by_content


@dataclass(frozen=True)
class Output:
    """A file that a command is to write. With `overwrite`, it replaces whatever is there."""

    path: Path
    kind: Kind
    overwrite: bool = False

    def _obstacle(self) -> str | None:
        """Why the file that is at the path must stay, if it must."""
        if self.overwrite:
            return None
        with files.writing(self.path):
            if not self.path.is_file() or not self.path.stat().st_size:
                return None
            found, was_edited = history.look_up(self.path)
            if was_edited:
                return "has been changed since soundscene wrote it"
            found = found or kind_by_content(self.path)
        if found is None:
            return f"is not an untouched {self.kind} from soundscene, and may hold your work"
        return None if found == self.kind else f"is a {found}, not a {self.kind}"

    def check(self) -> None:
        """Fail now, before the long work, if the file cannot or must not be written."""
        files.check_writable(self.path)
        self.refuse_if_taken()

    def refuse_if_taken(self) -> None:
        if obstacle := self._obstacle():
            raise OutputError(
                f'"{self.path}" {obstacle}, so it was kept. '
                "Choose another name, or add --overwrite."
            )

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a draft, which takes the file's place if the block succeeds."""
        with files.replacing(self.path) as draft:
            yield draft
            # The user may have edited the old file while the work went on.
            self.refuse_if_taken()
            if draft.is_file():
                history.remember(draft, self.path, self.kind)

    @contextmanager
    def replacing_text(self) -> Iterator[TextIO]:
        with self.replacing() as draft, files.open_text(draft) as stream:
            yield stream

    def write_text(self, text: str) -> None:
        with self.replacing_text() as stream:
            stream.write(text)


def check_outputs(outputs: Iterable[Output | None], inputs: Sequence[Path] = ()) -> None:
    """Check each output. Not even `overwrite` lets one replace an input or another output."""
    wanted = [output for output in outputs if output]
    read = [path for path in inputs if path.is_file()]
    for folder in filter(Path.is_dir, inputs):
        # A project's answers and its index are read too.
        read += [
            path for path in (folder / "labels.csv", folder / "project.json") if path.is_file()
        ]
    places: dict[str, Output] = {}
    for output in wanted:
        if output.path.is_file() and any(map(output.path.samefile, read)):
            raise UsageError(
                f'"{output.path}" is also an input, and would be lost. Choose another name.'
            )
        # Most cards, and the disks of Windows and macOS, do not tell letter cases apart.
        other = places.setdefault(str(output.path.resolve()).casefold(), output)
        if other is not output and not files.is_stream(output.path):
            raise UsageError(
                f"the {other.kind} and the {output.kind} would both be written to "
                f'"{output.path}". Give each its own name.'
            )
    for output in wanted:
        output.check()
