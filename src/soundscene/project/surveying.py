"""The public call that sums up timelines. Its checks may lie in a project."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from soundscene.arguments import checks_arguments
from soundscene.choices import By
from soundscene.errors import UsageError
from soundscene.files import PathLike
from soundscene.progress import log
from soundscene.survey.summary import Survey, summarise


@checks_arguments
def summary(
    timelines: PathLike | Sequence[PathLike],
    by: By = "hour",
    *,
    checked: PathLike | Sequence[PathLike] | None = None,
    timezone: str | None = None,
    clock: str | None = None,
    sites: Mapping[str, str] | None = None,
) -> Survey:
    """Each label's share of each period, for each recorder, from the files of some timelines.

    `checked` is DATA with labelled random excerpts. They correct the shares, and give intervals.
    """
    if by not in get_args(By):
        raise UsageError(f"there is no period {by!r}. Choose from {', '.join(get_args(By))}.")
    paths = timelines if isinstance(timelines, list | tuple) else [timelines]
    survey = summarise(list(map(Path, paths)), timezone, clock, sites, by)  # type: ignore[arg-type]
    if checked is None:
        log.info(
            "These shares are the model's alone. To correct them and get intervals, label some "
            "excerpts from sample --random, and give them as --checked."
        )
        return survey
    from soundscene.project.learning import listing_of
    from soundscene.survey.checks import with_checks

    return with_checks(survey, listing_of(checked, tags=survey.tags is not None))
