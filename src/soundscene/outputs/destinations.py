"""Where timelines are written, without losing label files that a user has corrected."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from soundscene.choices import TimelineFormat
from soundscene.errors import OutputError, UsageError, some_of
from soundscene.files import check_writable, make_folder, write_text
from soundscene.outputs.text import opened
from soundscene.outputs.timelines import Timelines, write_timelines

# These formats have no column for the file, so each recording gets its own.
TRACK_SUFFIXES: dict[TimelineFormat, str] = {"audacity": ".txt", "raven": ".selections.txt"}


class Destination:
    """Where timelines go: standard output, one file, or a folder with a file for each recording."""

    def __init__(self, output: Path | None, form: TimelineFormat, files: Sequence[Path]) -> None:
        self.output, self.form, self.is_folder = output, form, False
        self._tracks: dict[str, Path] = {}
        if form not in TRACK_SUFFIXES:
            return
        if output is not None and (output.is_dir() or not (output.suffix or output.exists())):
            self.is_folder, self._tracks = True, _track_paths(files, output, form)
            check_writable(make_folder(output) / "labels")
        elif len(files) > 1:
            raise UsageError(f"a {form} file holds one recording. Give a folder: -o labels/")
        elif output is not None:
            self._tracks = {str(files[0]): output}

    def write(self, timelines: Timelines, top_hertz: float, *, overwrite: bool) -> None:
        if not self._tracks:
            with opened(self.output) as stream:
                write_timelines(stream, self.form, timelines, top_hertz)
            return
        kept = []
        for file, segments in timelines:
            text, path = io.StringIO(), self._tracks[file]
            write_timelines(text, self.form, [(file, segments)], top_hertz)
            # A label file beside its recording is training data, which may hold hours of work.
            beside = Path(file).with_suffix(TRACK_SUFFIXES[self.form])
            is_precious = beside.exists() and path.exists() and path.samefile(beside)
            if is_precious and not overwrite and path.read_bytes() != text.getvalue().encode():
                kept.append(str(path))
            else:
                write_text(make_folder(path.parent) / path.name, text.getvalue())
        if kept:
            raise OutputError(
                f"kept {some_of(kept)}, which may hold your corrections. "
                "Write to another folder, or add --overwrite."
            )


def _track_paths(files: Sequence[Path], folder: Path, form: TimelineFormat) -> dict[str, Path]:
    """Each recording's own label file in `folder`, laid out as the recordings are."""
    places = {str(file): Path(os.path.normpath(file.absolute())) for file in files}
    if len({place.drive for place in places.values()}) > 1:
        raise UsageError("the recordings lie on several drives. Take one drive at a time.")
    root = os.path.commonpath([place.parent for place in places.values()])
    paths = {
        name: folder / place.relative_to(root).with_suffix(TRACK_SUFFIXES[form])
        for name, place in places.items()
    }
    owners: dict[Path, str] = {}
    for name, path in paths.items():
        if places[other := owners.setdefault(path, name)] != places[name]:
            raise UsageError(f'"{other}" and "{name}" would share "{path}". Rename one of them.')
    return paths
