"""From the places that were added to a project to its index."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from soundscene.audio.excerpts import without_excerpts
from soundscene.audio.find import find_recordings, recordings_under
from soundscene.errors import AudioError, UsageError, some_of
from soundscene.files import PathLike, absolute, writing
from soundscene.index.folder import INDEX, Plan
from soundscene.index.store import Index
from soundscene.index.writer import compact, create_index
from soundscene.parallel.cluster import check_cluster
from soundscene.parallel.jobs import NamedFile
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.progress import log
from soundscene.project.indexing import Update, update_index
from soundscene.project.labels import start_labels
from soundscene.training.system import Run, System


def add_sources(
    project: Path,
    plan: Plan,
    given: Sequence[PathLike],
    scheduler: str | None,
    changing: Callable[[], AbstractContextManager[None]],
    *,
    is_anew: bool,
) -> Update:
    runtime = RuntimeOptions(scheduler=scheduler)
    if scheduler:
        check_cluster(scheduler)
    plan, files, system = check_sources(project, plan, given, is_anew=is_anew)
    with changing():
        if system and (is_anew or not (project / INDEX).exists()):
            from soundscene.project.projection import fit_space

            space = fit_space(system, files, Run())
            plan.write(project)
            _set_aside(project)
            create_index(project, space)
        else:
            # Another process may have added places since this one read them.
            Plan.read(project).with_sources(map(absolute, given)).write(project)
        start_labels(project)
        update = update_index(Index(project), files, runtime)
        compact(Index(project))
    return update


def check_sources(
    project: Path, plan: Plan, given: Sequence[PathLike], *, is_anew: bool
) -> tuple[Plan, list[NamedFile], System | None]:
    """The plan with the new places, the files to look at, and the system if the index is new."""
    named = find_recordings(given) if given else []
    if missing := [str(place) for place in given if not Path(place).exists()]:
        raise AudioError(f"{some_of(missing)} does not exist. Check the path.")
    plan = plan.with_sources(map(absolute, given))
    files = _files(plan, named if given and not is_anew else _found_again(plan))
    needs_index = is_anew or not (project / INDEX).exists()
    if needs_index and not files:
        raise UsageError(f'"{project}" has no recordings at hand. Give some after its name.')
    return plan, files, _checked_system(plan) if needs_index else None


def _checked_system(plan: Plan) -> System:
    from soundscene.systems import configure

    (system,) = configure([plan.system], plan.settings)
    try:
        system.as_linear()
    except UsageError:
        raise UsageError(
            f"{plan.system} gives no vector to index. Use texture, pretrained or ensemble."
        ) from None
    system.check(Run())
    return system


def _found_again(plan: Plan) -> list[Path]:
    places = list(map(Path, plan.sources))
    if gone := [str(place) for place in places if not place.exists()]:
        log.info("Not at hand, and kept in the index as it is: %s.", some_of(gone))
    return [
        file
        for place in places
        if place.exists()
        for file in (recordings_under(place) if place.is_dir() else [place])
    ]


def _files(plan: Plan, found: Sequence[Path]) -> list[NamedFile]:
    removed = set(map(Path, plan.removed))
    by_place = {absolute(file): str(file) for file in without_excerpts(found)}
    return [
        NamedFile(place, name)
        for place, name in by_place.items()
        if not removed or removed.isdisjoint([place, *place.parents])
    ]


def _set_aside(project: Path) -> None:
    """It may hold the only trace of a card that is not at hand."""
    if (project / INDEX).exists():
        old = next(path for n in count(1) if not (path := project / f"old-{INDEX}-{n}").exists())
        with writing(project):
            (project / INDEX).rename(old)
        log.info('The old index is now "%s". Delete it when you no longer need it.', old)
