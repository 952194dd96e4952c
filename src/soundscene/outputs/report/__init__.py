"""An evaluation as one page that needs nothing outside itself."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import jinja2
import numpy as np
from matplotlib.axes import Axes

from soundscene.audio.decode import open_decoder
from soundscene.audio.encode import encode
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import converted
from soundscene.data.clips import Clip
from soundscene.errors import AudioError
from soundscene.evaluation.result import Comparison, Result
from soundscene.features.overview import overview
from soundscene.outputs.plots import charts
from soundscene.outputs.plots.figures import drawing
from soundscene.outputs.plots.timeline import draw_spectrogram
from soundscene.outputs.text.scores import breakdowns, percent, verdict, with_rejections
from soundscene.overwriting import Output
from soundscene.version import __version__

MISTAKES_SHOWN = 6
PLAYER_SECONDS, PLAYER_RATE = 10, 32_000


@dataclass(frozen=True)
class Mistake:
    clip: Clip
    heard_as: str
    confidence: float
    image: str | None = None
    audio: str | None = None


def write_report(output: Output, comparison: Comparison) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    pages.filters.update(percent=percent, verdict=verdict, with_rejections=with_rejections)
    results = comparison.results
    scored = [result.predictions for result in results if result.predictions.has_probabilities]
    dataset = results[0].predictions.corpus.dataset
    source = dataset.source.resolve()
    page = pages.get_template("report.html").render(
        title=dataset.public_name
        or (source.name if source.is_dir() else "/".join(source.parts[-2:])),
        comparison=comparison,
        sections=[_section(result) for result in results],
        notes=dict.fromkeys(
            note for each in results for note in (*each.notes, *each.problems[:10])
        ),
        reliability=scored and _chart(5, 4, lambda axes: charts.draw_reliability(axes, scored)),
        version=__version__,
    )
    output.write_text(page)


def _section(result: Result) -> dict[str, object]:
    curves, side = result.predictions.curves, min(3.2 + 0.25 * len(result.labels), 10)
    return {
        "result": result,
        "breakdowns": breakdowns(result),
        "confusion": _chart(
            side, side, lambda axes: charts.draw_confusion(axes, result.confusion, result.labels)
        ),
        "curves": curves and _chart(5, 3.2, lambda axes: charts.draw_curves(axes, curves)),
        "mistakes": list(_mistakes(result)),
    }


def _inline(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def _chart(width: float, height: float, draw: Callable[[Axes], None]) -> str:
    image = io.BytesIO()
    with drawing(width, height, image) as figure:
        draw(figure.subplots())
    return _inline("image/png", image)


def _mistakes(result: Result) -> Iterator[Mistake]:
    predictions = result.predictions
    confidence = predictions.probabilities.max(axis=1)
    wrong = np.flatnonzero(predictions.truth != predictions.predicted)
    for row in wrong[np.argsort(-confidence[wrong], kind="stable")][:MISTAKES_SHOWN]:
        clip = predictions.corpus.clips[predictions.tested[row]]
        yield Mistake(
            clip, predictions.labels[predictions.predicted[row]], confidence[row], *_media(clip)
        )


def _media(clip: Clip) -> tuple[str, ...]:
    """A spectrogram and a player's audio, or nothing where only the list of files is at hand."""
    end = min(clip.end or np.inf, clip.start + PLAYER_SECONDS)
    try:
        with open_decoder(clip.path, start=clip.start, end=end) as decoder:
            samples = np.concatenate(list(converted(decoder, PLAYER_RATE, 1)), axis=1)
    except AudioError:
        return ()
    # Field recordings are often too quiet to hear as they are.
    samples = samples * (0.7 / max(float(np.abs(samples).max(initial=0)), 0.01))
    audio, picture = io.BytesIO(), overview(MemorySource(samples, PLAYER_RATE))
    encode(audio, [samples], PLAYER_RATE, "mp3", bit_rate=64_000)
    image = _chart(3.6, 1.6, lambda axes: draw_spectrogram(axes, picture))
    return image, _inline("audio/mpeg", audio)
