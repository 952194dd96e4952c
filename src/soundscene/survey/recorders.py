"""Tell the recorders of timelines apart, and give them the user's names."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from soundscene.audio.clock import recorder_folder
from soundscene.errors import UsageError, did_you_mean, some_of
from soundscene.survey.timelines import TimelineRow

# The names of the folders above a recording, from the nearest one up, without those of dates.
Folders = tuple[str, ...]


def tell_apart(rows: Sequence[TimelineRow]) -> None:
    """Give each row the name of its recorder, and no two recorders the same one."""
    stated = {(r.recording.path, r.start, r.end): r.recorder for r in rows if r.states_recorder}
    by_name = defaultdict(list)
    for row in rows:
        if not row.states_recorder:
            # A newer timeline of the same file has read the serial number in its header.
            row.recorder = stated.get((row.recording.path, row.start, row.end), row.recorder)
        if _folders(row.recording.path)[:1] == (row.recorder,):
            by_name[row.recorder].append(row)
    for own in by_name.values():
        names = _distinct_names(own)
        for row in own:
            row.recorder = names[_folders(row.recording.path)]


@lru_cache(maxsize=1024)
def _folders(path: Path) -> Folders:
    folder = recorder_folder(path)
    return (folder.name, *_folders(folder)) if folder.name not in ("", "..") else ()


def _distinct_names(rows: Sequence[TimelineRow]) -> dict[Folders, str]:
    """Folders of one name, such as north/card1 and south/card1, get their parents' names too."""
    places = sorted({_folders(row.recording.path) for row in rows}, key=lambda p: (-len(p), p))
    if len(places) == 1:
        return {places[0]: places[0][0]}
    home = {place: place for place in places}
    for one, other in _same_places(places, rows):
        joined, kept = sorted((home[one], home[other]), key=len)
        home = {place: kept if own == joined else own for place, own in home.items()}
    homes = set(home.values())
    depths = range(1, len(places[0]) + 1)
    depth = next(d for d in depths if len({place[:d] for place in homes}) == len(homes))
    return {place: "/".join(reversed(own[:depth])) for place, own in home.items()}


def _same_places(
    places: Sequence[Folders], rows: Sequence[TimelineRow]
) -> Iterator[tuple[Folders, Folders]]:
    """One folder can be named from two working folders, or be copied or moved."""
    for place in places:
        longer = [other for other in places if other != place and other[: len(place)] == place]
        if longer and all(longer[0][: len(other)] == other for other in longer):
            yield place, longer[0]
    heard: dict[Folders, dict[Hashable, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
    for row in rows:
        file = row.recording.path.name
        heard[_folders(row.recording.path)][file].add((row.end, row.label, row.level_dbfs))
    for one, other in combinations(places, 2):
        shared = heard[one].keys() & heard[other].keys()
        if shared and all(heard[one][file] == heard[other][file] for file in shared):
            yield one, other


def site_names(rows: Sequence[TimelineRow], sites: Mapping[str, str]) -> list[str]:
    """For each row, the name in `sites` of its recorder, folder or timeline, or else its own."""
    names = {_plain(key): name for key, name in sites.items()}
    unused, found = set(names), []
    for row in rows:
        keys = [key for key in map(_plain, _handles(row)) if key in names] if names else []
        unused.difference_update(keys)
        found.append(names[keys[0]] if keys else row.recorder)
    if typed := next((key for key in sites if _plain(key) in unused), None):
        known = sorted({row.recorder for row in rows})
        raise UsageError(
            f'--site: the timelines have no recorder "{typed}".{did_you_mean(typed, known)} '
            f"They have {some_of(known, 10)}."
        )
    return found


def _handles(row: TimelineRow) -> Iterator[str]:
    yield row.recorder
    yield from reversed(row.recording.path.parent.parts)
    yield from (str(row.timeline), row.timeline.name)


def _plain(name: str) -> str:
    return name.casefold().rstrip("/\\")
