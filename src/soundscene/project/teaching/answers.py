"""The answers about a project's recordings, and the ways to change them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from soundscene.data.clips import SILENCE, UNKNOWN, Clip, clean_label
from soundscene.data.readers.tag_columns import TAGS, tags_in
from soundscene.data.tagging import NONE, SEPARATOR, joined
from soundscene.errors import DataError, UsageError, counted, printable
from soundscene.files import digest
from soundscene.index.query import Place
from soundscene.index.store import Index
from soundscene.project.journal import Change, savings_since
from soundscene.project.labels import as_unchanged, change_labels, label_columns, read_labels

LONGEST_LABEL = 100
NO_LABELS = (UNKNOWN, SILENCE, NONE)


@dataclass(frozen=True)
class Answer:
    """`labels` is one scene, or some tags, or (none). A check was drawn at random."""

    place: Place
    labels: tuple[str, ...]
    is_check: bool = False


@dataclass(frozen=True)
class Answers:
    """`clips` are the rows of `all`. The rows of files that the index lacks are only counted."""

    all: Sequence[Answer]
    clips: Sequence[Clip]
    are_tags: bool
    elsewhere: int

    @cached_property
    def training(self) -> list[Answer]:
        return [each for each in self.all if not each.is_check and each.labels != (SILENCE,)]

    @cached_property
    def by_recording(self) -> dict[str, list[Answer]]:
        own = defaultdict(list)
        for answer in self.all:
            own[answer.place.entry.key].append(answer)
        return dict(own)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(label for answer in self.training for label in answer.labels)

    @cached_property
    def digest(self) -> str:
        """Changes with whatever a model would learn."""
        rows = [(a.place.entry.key, a.place.start, a.place.end, a.labels) for a in self.training]
        return digest(sorted(map(ascii, rows)), self.are_tags, self.elsewhere)


def read_answers(index: Index) -> Answers:
    rows = [(as_unchanged(clip, e).after or "", clip, e) for clip, e in read_labels(index)]
    has_tag_column = "label" not in label_columns(index.project)
    are_tags = has_tag_column or any(SEPARATOR in text or text == NONE for text, *_ in rows)
    answers, clips = [], []
    for text, clip, entry in rows:
        if entry and (text or has_tag_column) and clip.start < entry.seconds:
            labels = (tuple(sorted(tags_in(text))) or (NONE,)) if are_tags else (text,)
            answers.append(Answer(Place(entry, clip.start, clip.end), labels, clip.is_check))
            clips.append(clip)
    return Answers(answers, clips, are_tags, sum(not entry for *_, entry in rows))


def checked_label(text: str) -> str:
    """One that `train` will read as this one label."""
    label = clean_label(text)
    if not 1 <= len(label) <= LONGEST_LABEL or printable(label) != label:
        raise UsageError(f"a label is one line of 1 to {LONGEST_LABEL} letters.")
    if SEPARATOR in label or "," in label:
        raise UsageError("a comma or a semicolon would divide the label in two. Leave it out.")
    if label.startswith(("[", "{")):
        raise UsageError("a label that starts with a bracket would be read as a list. Change it.")
    return label


def give_answers(index: Index, answers: Sequence[Answer]) -> int | None:
    """Each takes the place of any earlier one for its stretch. One with no label erases it."""

    def plan(rows: list[Change]) -> Iterator[Change]:
        by_place = defaultdict(list)
        for row in rows:
            by_place[row.place].append(row)
        for place, new in {each.place: each for each in map(_as_change, answers)}.items():
            first, *others = by_place[place] or [new]
            yield replace(first, after=new.after)
            yield from (replace(row, after=None) for row in others)

    return change_labels(index, plan)


def _as_change(answer: Answer) -> Change:
    entry, start, end = answer.place.entry, answer.place.start, answer.place.end
    after = joined(sorted(set(answer.labels))) or None
    return Change(entry.file, entry.key, start, end, answer.is_check, after=after)


def rename_label(index: Index, old: str, new: str | None, *, are_tags: bool) -> int | None:
    """A `new` that is in use merges the two. With none, the label is taken off its answers."""

    def renamed(text: str) -> str | None:
        if not are_tags:
            return new if text == old else text
        if old not in (tags := tags_in(text)):
            return text
        return joined(sorted(tags - {old} | ({new} if new else set()))) or NONE

    return change_labels(
        index, lambda rows: (replace(row, after=renamed(row.before or "")) for row in rows)
    )


def undo(index: Index, revision: int) -> bool:
    """Take back the changes that were made to that revision, but for rows changed since."""

    def plan(rows: list[Change]) -> Iterator[Change]:
        present = {(row.place, row.after) for row in rows}
        for change in reversed(next(savings_since(index.project, revision), [])):
            if change.after is not None or (change.place, change.before) not in present:
                yield change.inverse()

    return change_labels(index, plan) is not None


def choose_task(index: Index, *, tags: bool) -> None:
    """The header says which it is, so that `train` needs no flag."""
    answers = read_answers(index).all
    if not tags and (count := sum(len(a.labels) > 1 or a.labels == (NONE,) for a in answers)):
        raise DataError(
            f"scenes take one label each, but there are several tags or none in "
            f"{counted(count, 'answer')}. Change those first."
        )
    change_labels(index, label_column=TAGS if tags else "label")
