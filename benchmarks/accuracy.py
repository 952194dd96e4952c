"""The accuracy figures of the docs, other than the table of systems.

python benchmarks/accuracy.py [EXPERIMENT]...
"""

import sys
import time
from functools import cache
from itertools import product

import numpy as np
from common import (
    DATA,
    DATASETS,
    at_rate,
    fresh,
    header,
    line,
    manifest,
    rows,
    run_named,
    without_padding,
)
from conditions import RATE, in_the_field
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.corpus.protocol import EvaluationProtocol, evaluation_protocol, given_splits
from soundscene.data.corpus.reading import read_usable
from soundscene.data.corpus.splits import grouped_splits
from soundscene.data.readers.layouts import read_dataset
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import score
from soundscene.systems import configure
from soundscene.training.calibrated import calibrate
from soundscene.training.fit import predict
from soundscene.training.preparation import FeatureCache
from soundscene.training.system import Run

SYSTEMS = ("texture", "ensemble")


def features_of(name, dataset):
    (system,) = configure([name], {})
    corpus = read_usable(read_dataset(DATA / dataset / "clips.csv"))
    return system, corpus, FeatureCache(system, corpus, Run())


@cache
def model_without(fold, dataset, system="texture"):
    listed = [row for row in rows(dataset) if row["fold"] != fold]
    return soundscene.train(manifest(fresh("training") / "clips.csv", listed), system)


def splits():
    """On the given folds, and on five other group-wise splits."""
    header("System", "Data", "Given folds", "Calibration error", "Other splits", "Spread")
    for name, dataset in product(SYSTEMS, DATASETS):
        system, corpus, features = features_of(name, dataset)
        others = (grouped_splits(corpus.targets, corpus.groups, 5, seed) for seed in range(5))
        given, *results = (
            score(cross_validate(system, features, EvaluationProtocol(each, "", ()), Run()))
            for each in (given_splits(corpus), *others)
        )
        scores = [100 * result.macro_accuracy for result in results]
        first = (f"{100 * given.macro_accuracy:.1f}", f"{given.calibration_error:.3f}")
        line(name, dataset, *first, f"{np.mean(scores):.1f}", f"{np.std(scores):.1f}")


def field():
    """Train on esc10's clean folds, and test in noise, in rooms, cut short and narrowed."""
    header("System", "Test audio", "Macro accuracy", "Right", "Wrong", "(unknown)")
    backgrounds = [at_rate(row["file"], RATE)[0] for row in rows("urban")]
    for system in SYSTEMS:
        answers, generator = {}, np.random.default_rng(0)
        for row in rows("esc10"):
            model, clip = model_without(row["fold"], "esc10", system), at_rate(row["file"], RATE)[0]
            for name, audio in in_the_field(clip, backgrounds, generator):
                answers.setdefault(name, []).append((row["label"], model.classify(*audio)))
        for name, own in answers.items():
            truth, labels, best = np.array([(t, p.label, p.most_probable) for t, p in own]).T
            right, unknown = np.mean(labels == truth), np.mean(labels == "(unknown)")
            shares = (balanced_accuracy_score(truth, best), right, 1 - right - unknown, unknown)
            line(system, name, *(f"{100 * share:.1f}" for share in shares))


def versions(path, folder, generator):
    samples, rate = soundscene.read_audio(path)
    yield "unchanged", (samples, rate)
    yield "+12 dB", (samples * 10**0.6, rate)
    yield "−12 dB", (samples / 10**0.6, rate)
    for name, suffix in (("MP3, 96 kbit/s", "mp3"), ("AAC, 96 kbit/s", "m4a")):
        write_audio(folder / f"clip.{suffix}", samples, rate)
        yield name, (folder / f"clip.{suffix}",)
    write_audio(folder / "clip.wav", at_rate(path, 16_000), 16_000)
    yield "through 16 kHz", (at_rate(folder / "clip.wav", rate), rate)
    octaves = np.log2(np.fft.rfftfreq(samples.shape[1], 1 / rate) + 1)
    gains = 10 ** (np.interp(octaves, range(5, 15), generator.uniform(-6, 6, 10)) / 20)
    yield "equalised by ±6 dB", (np.fft.irfft(np.fft.rfft(samples) * gains), rate)


def robustness():
    """Train on clean clips, and test on altered ones."""
    header("Data", "Test audio", "Macro accuracy", "Labels unchanged", "(unknown)")
    for dataset in DATASETS:
        truth, answers = [], {}
        folder, generator = fresh("altered"), np.random.default_rng(0)
        for fold in "12345":
            model = model_without(fold, dataset)
            for row in (row for row in rows(dataset) if row["fold"] == fold):
                truth.append(row["label"])
                for name, audio in versions(row["file"], folder, generator):
                    answers.setdefault(name, []).append(model.classify(*audio))
        for name, own in answers.items():
            accuracy = balanced_accuracy_score(truth, [each.most_probable for each in own])
            same = np.mean(
                [a.label == b.label for a, b in zip(own, answers["unchanged"], strict=True)]
            )
            unknown = np.mean([each.label == "(unknown)" for each in own])
            line(dataset, name, *(f"{100 * share:.1f}" for share in (accuracy, same, unknown)))


def unknown():
    """Leave each label out of training, and tell its clips from those of known labels."""
    header("System", "Mean AUROC", "Lowest")
    for name in SYSTEMS:
        system, corpus, features = features_of(name, "esc10")
        prepared, areas = features.for_training_on(corpus), []
        for label in range(len(corpus.labels)):
            is_new, novelty = [], []
            for split in given_splits(corpus):
                train, test = prepared.examples.sides(split)
                train, test = train.where(train.targets != label), test.originals()
                calibrated = calibrate(system.fit(train, prepared.spec, Run()), train)
                novelty += list(calibrated.of_scores(predict(calibrated.classifier, test))[1])
                is_new += list(test.targets == label)
            areas.append(roc_auc_score(is_new, novelty))
        line(name, f"{np.mean(areas):.3f}", f"{min(areas):.3f}")


def events():
    """Put five seconds of each esc10 clip into a minute of another sound."""
    header("System", "Events that a window is sure of", "Kept")
    for system in SYSTEMS:
        kept, generator = [], np.random.default_rng(0)
        for fold in "12345":
            model = model_without(fold, "esc10", system)
            own = [row for row in rows("esc10") if row["fold"] == fold]
            clips = [without_padding(at_rate(row["file"], RATE))[0] for row in own]
            for row, clip in zip(own, clips, strict=True):
                scene = generator.choice([name for name in model.labels if name != row["label"]])
                others = [each for r, each in zip(own, clips, strict=True) if r["label"] == scene]
                audio, start = np.concatenate(others), generator.integers(10 * RATE, 25 * RATE)
                audio[start : start + len(clip)] = clip
                timeline = model.timeline(audio, RATE)
                is_near = np.abs(timeline.times - start / RATE - 2.5) < 5
                if timeline.probabilities[is_near, model.labels.index(row["label"])].max() >= 0.8:
                    near = (s for s in timeline if s.start < start / RATE + 5 < s.end + 5)
                    kept.append(row["label"] in {segment.label for segment in near})
        line(system, len(kept), f"{100 * np.mean(kept):.1f}")


def timelines():
    """Join each fold's clips, padding and all, into scenes of 20 to 60 seconds."""
    header("Fold", "Clips", "Time right", "Segments", "True segments")
    for fold in "12345":
        model, generator = model_without(fold, "esc10"), np.random.default_rng(int(fold))
        clips = {label: [] for label in model.labels}
        for row in (row for row in rows("esc10") if row["fold"] == fold):
            clips[row["label"]].append(at_rate(row["file"], 16_000))
        order = [*generator.permutation(model.labels)]
        order += [
            label
            for _ in range(2)
            for label in generator.permutation(order[:-1]).tolist() + order[-1:]
        ]
        for kind, shape in (("as they are", np.asarray), ("without padding", without_padding)):
            parts, truth = [], []
            for label in order:
                seconds = int(generator.integers(20, 61))
                drawn = [shape(clips[label][i]) for i in generator.integers(8, size=13)]
                parts.append(np.concatenate(drawn, axis=1)[:, : seconds * 16_000])
                truth += [label] * seconds
            segments = model.timeline(np.concatenate(parts, axis=1), 16_000)
            right = sum(
                min(each.end, second + 1) - max(each.start, second)
                for each in segments
                for second in range(int(each.start), int(np.ceil(each.end)))
                if truth[second] == each.label
            )
            line(fold, kind, f"{100 * right / len(truth):.1f}", len(segments), len(order))


def encoders():
    """Three sizes of Whisper, without altered copies, which would double the time."""
    header("Encoder", *DATASETS, "Processor time for a clip of 5 s")
    for size in ("tiny", "base", "small"):
        scores, name = [], f"openai/whisper-{size}"
        for dataset in DATASETS:
            started = time.process_time()
            result = soundscene.evaluate(
                DATA / dataset / "clips.csv", "pretrained", encoder=name, altered_copies=0
            )
            scores.append(f"{100 * result.macro_accuracy:.1f}")
            if dataset == "esc10":
                seconds = (time.process_time() - started) / result.clips
        line(f"`{name}`", *scores, f"{1000 * seconds:.0f} ms")


def int8():
    """Hao at full width learns the first second of two folds of esc10, and labels the rest."""
    listed = [row | {"end": 1, "fold": "" if row["fold"] in "12" else "1"} for row in rows("esc10")]
    corpus = read_usable(read_dataset(manifest(fresh("int8") / "clips.csv", listed)))
    settings = {"views": "mid", "validation": 0, "epochs": 10, "learning_rate": 0.003}
    run, found = Run(checkpoints=fresh("int8-checkpoints"), calibrate=False), []
    for in_bytes in (False, True):
        (system,) = configure(["hao2018"], settings | {"int8": in_bytes})
        features = FeatureCache(system, corpus, run)
        found.append(cross_validate(system, features, evaluation_protocol(corpus, 0), run))
    header("Accuracy in float32", "In int8", "Labels unchanged")
    shares = (each.predicted == each.truth for each in found)
    line(*(f"{each.mean():.1%}" for each in (*shares, found[0].predicted == found[1].predicted)))


if __name__ == "__main__":
    quick = [splits, field, robustness, unknown, events, timelines]
    run_named([*quick, encoders, int8], sys.argv[1:])
