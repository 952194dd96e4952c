"""Commands that run a model on recordings."""

import json
import sys
from itertools import islice
from typing import Annotated

from typer import Option

from soundscene.choices import SWITCH_PENALTY, TimelineFormat
from soundscene.cli import options as shared
from soundscene.errors import require_extra
from soundscene.progress import log


def classify(
    model_file: shared.ModelFile,
    audio: shared.Audio,
    output: shared.Output = None,
    form: shared.Format = None,
    unknown: shared.Unknown = True,
    scheduler: shared.Scheduler = None,
    threads: shared.Threads = None,
) -> None:
    """Give each recording one label. An interrupted run resumes.

    Example: soundscene classify scenes.onnx walks/ -o labels.csv
    """
    from soundscene.audio.find import find_recordings
    from soundscene.model.archive import classify_files
    from soundscene.model.classifier import load
    from soundscene.outputs.predictions import BY_SUFFIX, write_predictions
    from soundscene.outputs.text import choose_format, opened

    shared.check_output(output, [model_file, *audio])
    form = choose_format(form, output, BY_SUFFIX, "table")
    model, files = load(model_file), find_recordings(audio)
    with classify_files(model, files, unknown=unknown, output=output, scheduler=scheduler) as rows:
        if rows:
            with opened(output) as stream:
                write_predictions(stream, form, model.labels, rows)
    shared.finish(rows.problems)


def timeline(
    model_file: shared.ModelFile,
    audio: shared.Audio,
    output: shared.Output = None,
    form: Annotated[
        TimelineFormat | None,
        Option("--format", help="For audacity and raven of several recordings, -o is a folder."),
    ] = None,
    plot: shared.Plot = None,
    hop: shared.Hop = None,
    min_duration: Annotated[
        float | None, Option(metavar="SECONDS", help="Of a segment.", show_default="one window")
    ] = None,
    switch_penalty: Annotated[
        float, Option(metavar="N", help="A higher one gives fewer changes of label.")
    ] = SWITCH_PENALTY,
    unknown: shared.Unknown = True,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace label files that lie beside their recordings.")
    ] = False,
    scheduler: shared.Scheduler = None,
    threads: shared.Threads = None,
) -> None:
    """Cut long recordings into labelled segments. An interrupted run resumes.

    Example: soundscene timeline scenes.onnx card/ -o timeline.csv
    """
    from soundscene.audio.find import find_recordings
    from soundscene.model.archive import timeline_files
    from soundscene.model.classifier import load
    from soundscene.model.timeline import Smoothing
    from soundscene.outputs.destinations import Destination
    from soundscene.outputs.text import choose_format
    from soundscene.outputs.timelines import BY_SUFFIX

    smoothing = Smoothing(hop, min_duration, switch_penalty, unknown)
    model, files = load(model_file), find_recordings(audio)
    destination = Destination(output, choose_format(form, output, BY_SUFFIX, "table"), files)
    if not destination.is_folder:
        shared.check_output(output, [model_file, *audio])
    if plot:
        from soundscene.outputs.figures import check_plot
        from soundscene.outputs.timeline_plot import MOST_RECORDINGS, plot_timelines

        check_plot(plot)
        if len(files) > MOST_RECORDINGS:
            log.warning(
                "The plot shows the first %d recordings. See summary --plot.", MOST_RECORDINGS
            )
    with timeline_files(model, files, smoothing, output=output, scheduler=scheduler) as timelines:
        if timelines:
            destination.write(timelines, model.sample_rate / 2, overwrite=overwrite)
            if plot:
                plot_timelines(plot, list(islice(timelines, MOST_RECORDINGS)), model.labels)
    shared.finish(timelines.problems)


def listen(
    model_file: shared.ModelFile,
    device: Annotated[
        str | None,
        Option("--input", metavar="DEVICE|-", help="A microphone, or - for piped audio."),
    ] = None,
    hop: shared.Hop = None,
    unknown: shared.Unknown = True,
    threads: shared.Threads = None,
) -> None:
    """Label live sound: a display on a terminal, and JSON Lines otherwise.

    Example: soundscene listen scenes.onnx --hop 1
    """
    from soundscene.audio.live import open_live
    from soundscene.model import live
    from soundscene.model.classifier import load
    from soundscene.model.timeline import Smoothing

    model, smoothing = load(model_file), Smoothing(hop=hop, unknown=unknown)
    smoothing.hop_samples(model.window)
    with open_live(device, model.window.channels) as source:
        moments = live.listen(model, source, smoothing)
        if sys.stdout.isatty():
            from soundscene.outputs.live import show

            show(moments, model.window.seconds)
        else:
            for moment in moments:
                print(json.dumps(moment.as_record()), flush=True)


def serve(
    model_file: shared.ModelFile,
    host: Annotated[str, Option(metavar="H", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(envvar="SOUNDSCENE_TOKEN", metavar="SECRET", help="Made up if one is needed."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A proxy's name, to accept on loopback.")
    ] = None,
    max_megabytes: Annotated[int, Option(min=1, metavar="N", help="Of an upload.")] = 2048,
    max_hours: Annotated[float, Option(min=0, metavar="N", help="Of an upload's audio.")] = 6,
    max_requests: Annotated[int, Option(min=1, metavar="N", help="Uploads at once.")] = 32,
    threads: shared.Threads = None,
) -> None:
    """Serve a web page and an HTTP API for a model.

    Example: soundscene serve scenes.onnx
    """
    require_extra("serve", "serve")
    from soundscene import server
    from soundscene.model.classifier import load

    limits = server.Limits(max_megabytes << 20, max_hours * 3600, max_requests)
    server.serve(load(model_file), host, port, token, allow_host or [], limits)
