"""What the ready-made tags hear in a sample of a project, as a place to start from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from soundscene.choices import EVERYDAY
from soundscene.everyday import everyday
from soundscene.index.query import Place
from soundscene.index.store import Index
from soundscene.model.jobs import ModelJob
from soundscene.parallel.files import results_of
from soundscene.parallel.jobs import Failure
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.project.teaching.pool import Pool
from soundscene.project.teaching.suggestions import GROUP, PAGE, Group, Suggestion
from soundscene.survey.candidates import Candidate

MOST_HEARD = 2000


@dataclass(frozen=True)
class Guess:
    """`tags` are those that were given, with their scores."""

    recording: str
    start: float
    end: float
    tags: Mapping[str, float]


@dataclass(frozen=True)
class _GuessJob(ModelJob[Candidate, dict[str, float]]):
    def __call__(self, file: Candidate) -> dict[str, float]:
        prediction = self.model.classify_source(file.read())
        return {tag: prediction.probabilities[tag] for tag in prediction.tags or ()}


def make_guesses(index: Index) -> list[Guess]:
    """This fetches YAMNet if it is not there yet."""
    job, pool = _GuessJob(everyday()), Pool(index)
    sampled = map(pool.place, range(0, len(pool), len(pool) // MOST_HEARD + 1))
    places = [place for place in sampled if place.entry.is_at_hand()]
    excerpts = [Candidate(p.entry.recording, p.start, p.end or p.entry.seconds) for p in places]
    results = results_of(job, excerpts, RuntimeOptions(), f"Listening with {EVERYDAY}")
    return [
        Guess(place.entry.key, excerpt.start, excerpt.end, tags)
        for place, excerpt, tags in zip(places, excerpts, results, strict=True)
        if tags and not isinstance(tags, Failure)
    ]


def from_guesses(
    index: Index, guesses: Sequence[Guess], asked: Collection[object], *, are_tags: bool
) -> list[Group]:
    """The clearest cases of the tags that were least asked about. `asked` are places' keys."""
    left, turns = defaultdict(list), Counter[str]()
    for guess in (each for each in guesses if each.recording in index.by_key):
        place = Place(index.by_key[guess.recording], guess.start, guess.end)
        best = max(guess.tags, key=guess.tags.__getitem__)
        if place.key in asked:
            turns[best] += 1
        else:
            labels = tuple(sorted(guess.tags)) if are_tags else (best,)
            left[best].append((guess.tags[best], Suggestion(place, labels)))
    tags = sorted(left, key=lambda tag: (turns[tag], -len(left[tag])))[: PAGE // GROUP]
    return [Group(tag, _clearest(left[tag])[: PAGE // len(tags)]) for tag in tags]


def _clearest(scored: Sequence[tuple[float, Suggestion]]) -> list[Suggestion]:
    """Each recording's best comes before any recording's second."""
    ranked = [each for _, each in sorted(scored, key=lambda pair: -pair[0])]
    turns: dict[str, Iterator[int]] = defaultdict(count)
    return sorted(ranked, key=lambda each: next(turns[each.place.entry.key]))
