"""Commands that run a model on recordings."""

import json
import sys
from typing import Annotated

from typer import Option

from soundscene.choices import SWITCH_PENALTY, TimelineFormat
from soundscene.cli import options as shared
from soundscene.overwriting import check_outputs
from soundscene.overwriting.signatures import Kind


def classify(
    model_file: shared.ModelFile,
    audio: shared.Audio,
    output: shared.OutputPath = None,
    form: shared.Format = None,
    unknown: shared.Unknown = True,
    overwrite: shared.Overwrite = False,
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

    table = shared.output_at(output, "table of predictions", overwrite)
    form = choose_format(form, output, BY_SUFFIX, "table")
    model, files = load(model_file), find_recordings(audio)
    check_outputs([table], [model_file, *audio])
    with classify_files(model, files, unknown=unknown, output=output, scheduler=scheduler) as rows:
        if rows:
            with opened(table) as stream:
                write_predictions(stream, form, model.labels, rows)
    shared.finish(rows.problems)


def timeline(
    model_file: shared.ModelFile,
    audio: shared.Audio,
    output: shared.OutputPath = None,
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
    overwrite: shared.Overwrite = False,
    scheduler: shared.Scheduler = None,
    threads: shared.Threads = None,
) -> None:
    """Cut long recordings into labelled segments. An interrupted run resumes.

    Example: soundscene timeline scenes.onnx card/ -o timeline.csv
    """
    from soundscene.audio.excerpts import without_excerpts
    from soundscene.audio.find import find_recordings
    from soundscene.model.archive import timeline_files
    from soundscene.model.classifier import load
    from soundscene.model.timeline import Smoothing
    from soundscene.outputs.destinations import (
        TRACK_SUFFIXES,
        LabelFolder,
        OneStream,
        is_label_folder,
    )
    from soundscene.outputs.text import choose_format
    from soundscene.outputs.timelines import BY_SUFFIX

    smoothing = Smoothing(hop, min_duration, switch_penalty, unknown)
    picture = shared.output_at(plot, "plot", overwrite)
    form = choose_format(form, output, BY_SUFFIX, "table")
    model, files = load(model_file), without_excerpts(find_recordings(audio))
    smoothing.hop_samples(model.window)
    destination: LabelFolder | OneStream
    if output and is_label_folder(output, form):
        check_outputs([picture], [model_file, *audio])
        destination = LabelFolder(output, form, files, overwrite=overwrite)
    else:
        kind: Kind = "label file" if form in TRACK_SUFFIXES else "timeline"
        destination = OneStream(shared.output_at(output, kind, overwrite), form, files)
        check_outputs([destination.output, picture], [model_file, *audio])
    with timeline_files(
        model, destination.files, smoothing, output=output, scheduler=scheduler
    ) as timelines:
        if timelines:
            destination.write(timelines, model.sample_rate / 2)
            if picture:
                from soundscene.outputs.timeline_plot import plot_timelines

                plot_timelines(picture, timelines, model.labels)
    shared.finish([*destination.problems, *timelines.problems])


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
    with open_live(device) as source:
        moments = live.listen(model, source, smoothing)
        if sys.stdout.isatty():
            from soundscene.outputs.live import show

            show(moments, model.window.seconds)
        else:
            for moment in moments:
                print(json.dumps(moment.as_record()), flush=True)
