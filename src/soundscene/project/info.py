"""A project's hours, recorders, labels and size."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from soundscene.data.readers.tag_columns import TAGS, tags_in
from soundscene.data.tagging import NONE
from soundscene.index.entries import Entry
from soundscene.index.folder import FORMAT_VERSION, INDEX
from soundscene.index.store import Index
from soundscene.project.labels import read_labels


def project_info(index: Index) -> dict[str, Any]:
    by_recorder = defaultdict(list)
    for entry in index.entries:
        by_recorder[entry.recorder].append(entry)
    answers = [clip for clip, _ in read_labels(index)]
    cells = (clip.columns.get(TAGS, clip.label) for clip in answers if not clip.is_check)
    labels = Counter(label for cell in cells for label in tags_in(cell) or [cell or NONE])
    return {
        "format_version": FORMAT_VERSION,
        "system": index.plan.system,
        "window_seconds": index.space.window.seconds,
        **extent(index.entries),
        "windows": sum(entry.windows for entry in index.entries),
        "not_at_hand": sum(not entry.is_at_hand() for entry in index.entries),
        "index_bytes": sum(path.stat().st_size for path in (index.project / INDEX).iterdir()),
        "recorders": {name: extent(by_recorder[name]) for name in sorted(by_recorder)},
        "labels": dict(sorted(labels.items())),
        "checks": sum(clip.is_check for clip in answers),
    }


def extent(entries: Sequence[Entry]) -> dict[str, Any]:
    times = sorted(entry.start_time for entry in entries if entry.start_time)
    return {
        "recordings": len(entries),
        "hours": sum(entry.seconds for entry in entries) / 3600,
        "first": times[0] if times else None,
        "last": times[-1] if times else None,
    }
