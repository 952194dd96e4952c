"""An evaluation as one page that needs nothing outside itself."""

from typing import Any

import jinja2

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
    pages.filters.update(percent=percent, verdict=verdict, with_rejections=with_rejections)
    results = comparison.results
    dataset = results[0].predictions.corpus.dataset
    source = dataset.source.resolve()
    page = pages.get_template("tags.html" if dataset.has_tags else "scenes.html").render(
        title=dataset.public_name
        or (source.name if source.is_dir() else "/".join(source.parts[-2:])),
        comparison=comparison,
        notes=dict.fromkeys(
            note for each in results for note in (*each.notes, *each.problems[:10])
        ),
        version=__version__,
        **(tag_content if dataset.has_tags else scene_content)(results),
    )
    output.write_text(page)
