"""The accuracy figures of the docs, other than the table of systems.

python benchmarks/accuracy.py [EXPERIMENT]...
"""

import sys
import time
from collections import Counter
from itertools import combinations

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
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.corpus.corpus import read_corpus, read_usable
from soundscene.data.corpus.protocol import EvaluationProtocol, given_splits
from soundscene.data.corpus.splits import grouped_splits
from soundscene.data.readers.layouts import read_dataset
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import score
from soundscene.systems import configure
from soundscene.systems.texture import Texture
from soundscene.training.calibration import HeldOutScores
from soundscene.training.fit import predict
from soundscene.training.linear.novelty import fit_novelty
from soundscene.training.preparation import prepare
from soundscene.training.system import Run


def prepared_texture(dataset):
    corpus = read_usable(read_dataset(DATA / dataset / "clips.csv"))
    return corpus, prepare(Texture(), corpus, Run())


def model_without(fold, dataset):
    listed = [row for row in rows(dataset) if row["fold"] != fold]
    return soundscene.train(manifest(fresh("training") / "clips.csv", listed))


def splits():
    """The default system on the given folds, and on five other group-wise splits."""
    header("Data", "Given folds", "Calibration error", "Mean of other splits", "Spread")
    for dataset in DATASETS:
        corpus, prepared = prepared_texture(dataset)
        others = (grouped_splits(corpus.targets, corpus.groups, 5, seed) for seed in range(5))
        given, *results = (
            score(cross_validate(Texture(), prepared, EvaluationProtocol(each, "", ()), Run()))
            for each in (given_splits(corpus), *others)
        )
        scores = [100 * result.macro_accuracy for result in results]
        first = (f"{100 * given.macro_accuracy:.1f}", f"{given.calibration_error:.3f}")
        line(dataset, *first, f"{np.mean(scores):.1f}", f"{np.std(scores):.1f}")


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
    corpus, prepared = prepared_texture("esc10")
    areas = []
    for label in range(len(corpus.labels)):
        is_new, novelty = [], []
        for split in given_splits(corpus):
            train, test = prepared.examples.sides(split)
            train = train.where(train.targets != label)
            fit = Texture().fit(train, prepared.spec, Run())
            judge = fit_novelty(fit.classifier, train, HeldOutScores(fit.held_out_fits))
            novelty += list(judge(predict(fit.classifier, test).embedding) - judge.threshold)
            is_new += list(test.targets == label)
        areas.append(roc_auc_score(is_new, novelty))
    header("Mean AUROC", "Lowest")
    line(f"{np.mean(areas):.3f}", f"{min(areas):.3f}")


def duplicates():
    """Copy a fifth of esc10 in three ways, and count what is found."""
    folder, listed, source = fresh("copies"), rows("esc10"), {}
    for index in np.random.default_rng(0).choice(len(listed), 80, replace=False):
        row = listed[index]
        samples, rate = soundscene.read_audio(row["file"])
        (folder / f"exact{index}.ogg").write_bytes(row["file"].read_bytes())
        write_audio(folder / f"mp3{index}.mp3", samples, rate)
        write_audio(folder / f"quiet{index}.wav", samples / 2, rate)
        for name in (f"exact{index}.ogg", f"mp3{index}.mp3", f"quiet{index}.wav"):
            source[len(listed)] = index
            listed.append(row | {"file": folder / name})
    copies = read_corpus(read_dataset(manifest(folder / "clips.csv", listed))).copies
    found = Counter(listed[i]["file"].suffix for i, j in source.items() if copies[i] == copies[j])
    paired = [(i, j) for i, j in combinations(range(400), 2) if copies[i] == copies[j]]
    header("Exact", "MP3", "6 dB quieter", "Other pairs")
    names = [" = ".join(listed[index]["file"].stem for index in pair) for pair in paired]
    line(*(f"{found[suffix]} of 80" for suffix in (".ogg", ".mp3", ".wav")), names or "none")


def leakage():
    """Cut urban into two-second files with DCASE names, in class folders."""
    folder, pieces = fresh("pieces"), []
    for number, row in enumerate(rows("urban")):
        samples, rate = soundscene.read_audio(row["file"])
        (folder / row["label"]).mkdir(exist_ok=True)
        for part in range(5):
            path = (
                folder / row["label"] / f"{row['label']}-{row['group']}-{5 * number + part}-a.wav"
            )
            write_audio(path, samples[:, 2 * part * rate : 2 * (part + 1) * rate], rate)
            pieces.append({"file": path, "label": row["label"], "group": row["group"]})
    results = (
        soundscene.evaluate(folder),
        soundscene.evaluate(manifest(fresh("true") / "clips.csv", pieces)),
        soundscene.evaluate(folder, group_by="none"),
    )
    header("Default", "True groups", "Random folds")
    line(*(f"{100 * result.macro_accuracy:.1f}" for result in results))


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


def full_width():
    """Hao's network at full width, on the first second of twenty clips."""
    listed = [row | {"end": 1} for row in rows("urban")[::7][:20]]
    corpus = read_usable(read_dataset(manifest(fresh("twenty") / "clips.csv", listed)))
    settings = {"views": "mid", "validation": 0, "fusion": "mean", "epochs": 15, "batch_size": 10}
    (system,), run = (
        configure(["hao2018"], settings | {"learning_rate": 0.01}),
        Run(calibrate=False),
    )
    prepared = prepare(system, corpus, run)
    header("Cross-entropy in each epoch")
    line(np.round(system.fit(prepared.examples, prepared.spec, run).curves[0].training, 2).tolist())


if __name__ == "__main__":
    of_texture = [splits, robustness, unknown, duplicates, leakage, timelines]
    run_named([*of_texture, encoders, full_width], sys.argv[1:])
