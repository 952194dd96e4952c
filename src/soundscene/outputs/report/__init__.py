"""An evaluation as one page that needs nothing outside itself."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from soundscene.errors import counted
from soundscene.evaluation.result import Comparison
from soundscene.outputs.report.scenes import scene_content
from soundscene.outputs.report.tags import tag_content
from soundscene.outputs.text.scores import percent, verdict, with_rejections
from soundscene.overwriting import Output
from soundscene.version import __version__


def write_report(output: Output, comparison: Comparison[Any]) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    pages.filters.update(
        counted=counted, percent=percent, verdict=verdict, with_rejections=with_rejections
    )
    results = comparison.results
    dataset = results[0].predictions.corpus.dataset
    source = dataset.source.resolve()
    script = (files(__package__) / "report.js").read_text("utf-8")
    page = pages.get_template("tags.html" if dataset.has_tags else "scenes.html").render(
        title=dataset.public_name
        or (source.name if source.is_dir() else "/".join(source.parts[-2:])),
        comparison=comparison,
        notes=_by_owners(results, "notes"),
        problems=_by_owners(results, "problems"),
        script=script,
        # The page's policy lets only this very script run.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
        **(tag_content if dataset.has_tags else scene_content)(results),
    )
    output.write_text(page)


def _by_owners(results: Sequence[Any], kind: str) -> dict[str, list[str]]:
    """Each remark once, under the entries that it is about. With one entry, none is named."""
    owners, grouped = defaultdict(list), defaultdict(list)
    for result in results:
        for remark in dict.fromkeys(getattr(result, kind)):
            owners[remark].append(result.system)
    for remark, names in owners.items():
        grouped[", ".join(names) if len(results) > 1 else ""].append(remark)
    return grouped
