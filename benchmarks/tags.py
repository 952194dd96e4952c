"""The figures of docs/tags.md.

python benchmarks/tags.py [EXPERIMENT]...
"""

import sys
import time

import numpy as np
from common import DATA, fresh, header, line, manifest, rows, run_named
from conditions import RATE
from mixtures import background_of, mixtures, sound_of, trained
from sklearn.metrics import average_precision_score, f1_score

import soundscene
from soundscene.parallel.state import keep_freed_memory

SYSTEMS = ("texture", "ensemble")
EVERYDAY = {
    "dog": "dog_bark", "rain": "rain", "fire": "fire_crackling", "chainsaw": "chainsaw",
    "aircraft": "helicopter", "water": "sea_waves",
}  # fmt: skip
LASTING, BRIEF = ("rain", "sea_waves", "fire_crackling"), ("dog_bark", "rooster", "baby_cry")
SURVEY_HOURS, HOUR_SECONDS = 8, 600


def overlapping():
    """Train on clean clips and backgrounds, and test on 1,000 mixtures."""
    header("System", "Mean average precision", "Macro F1", "Calibration error")
    audio, labels = zip(*mixtures(1000), strict=True)
    for system in SYSTEMS:
        model = trained(system)
        answers = [model.classify(each, RATE) for each in audio]
        truth = np.array([np.isin(model.labels, list(own)) for own in labels])
        scores = np.array([list(each.probabilities.values()) for each in answers])
        given = [np.isin(model.labels, each.tags) for each in answers]
        bins = (10 * scores.ravel()).astype(int)
        error = np.abs(np.bincount(bins, (scores - truth).ravel())).sum() / scores.size
        figures = average_precision_score(truth, scores), f1_score(truth, given, average="macro")
        line(system, *(f"{each:.3f}" for each in (*figures, error)))
    model, precisions = soundscene.load("everyday"), []
    answers = [model.classify(each, RATE).probabilities for each in audio]
    for tag, label in EVERYDAY.items():
        # Rain is water too, so it is no false alarm for the waves.
        pairs = zip(labels, answers, strict=True)
        kept = [(label in own, p[tag]) for own, p in pairs if tag != "water" or "rain" not in own]
        precisions.append(average_precision_score(*zip(*kept, strict=True)))
    line("everyday", f"{np.mean(precisions):.3f}", "", "")


def birds():
    header("System", "Mean average precision", "Interval", "Macro F1")
    for system in SYSTEMS:
        result = soundscene.evaluate(DATA / "nips4b/clips.csv", system)
        low, high = result.interval
        precision, f1 = result.mean_average_precision, result.macro_f1
        line(system, f"{precision:.3f}", f"{low:.3f} to {high:.3f}", f"{f1:.3f}")


def _hour(generator):
    """Ten minutes stand for an hour. The truth has a row for each label, and a column a second."""
    audio = background_of(HOUR_SECONDS, generator)
    truth = {label: np.zeros(HOUR_SECONDS, bool) for label in (*LASTING, *BRIEF)}
    events = [(label, 5 * generator.integers(12, 60)) for label in LASTING]
    events += [(label, 5) for label in BRIEF for _ in range(generator.integers(12))]
    for label, seconds in events:
        start, gain = generator.integers(HOUR_SECONDS - seconds), generator.uniform(5, 15)
        sound = sound_of(label, int(seconds), generator) * 10 ** (gain / 20)
        audio[start * RATE : (start + seconds) * RATE] += sound
        truth[label][start : start + seconds] = True
    return audio, truth


def survey():
    """Lasting and brief sounds overlap, from 5 to 15 dB over the background."""
    header("Model", "Recall alone", "Under another", "Share is off by", "At worst")
    for system in SYSTEMS:
        for tags in (False, True):
            model, generator = trained(system, tags), np.random.default_rng(0)
            alone, under, errors = [], [], []
            for audio, truth in (_hour(generator) for _ in range(SURVEY_HOURS)):
                segments, middles = model.timeline(audio, RATE), np.arange(HOUR_SECONDS) + 0.5
                is_crowded = sum(truth.values()) > 1
                for label in LASTING:
                    found = np.zeros(HOUR_SECONDS, bool)
                    for each in (each for each in segments if each.label == label):
                        found |= (each.start <= middles) & (middles < each.end)
                    alone += list(found[truth[label] & ~is_crowded])
                    under += list(found[truth[label] & is_crowded])
                    errors.append(abs(found.mean() - truth[label].mean()))
            figures = np.mean(alone), np.mean(under), np.mean(errors), max(errors)
            line(f"{system}, {'tags' if tags else 'scenes'}", *(f"{100 * f:.1f}" for f in figures))


def long_files():
    """An hour of background, alone and with ten seconds of each sound, 10 dB over it."""
    header("System", "False tags in an hour alone", "Sounds found, of ten")
    for system in SYSTEMS:
        model, generator = trained(system), np.random.default_rng(0)
        audio = background_of(3600, generator)
        false = model.classify(audio, RATE).tags
        for index, label in enumerate(model.labels):
            start = round((300 * index + generator.uniform(0, 280)) * RATE)
            audio[start : start + 10 * RATE] += sound_of(label, 10, generator) * 10**0.5
        line(system, f"{len(false)} {false}", len(model.classify(audio, RATE).tags))


def fifty_tags():
    """On one thread, against a model of ten scenes."""
    header("Work", "Scenes, ms", "Fifty tags, ms", "Ratio")
    listed = [
        {"file": row["file"], "tags": f"{row['label']} {row['fold']}"} for row in rows("esc10")
    ]
    many = soundscene.train(manifest(fresh("fifty") / "clips.csv", listed))
    models = [model.on_one_core for model in (trained("texture", False), many)]
    clip = rows("urban")[0]["file"]
    long = np.concatenate([audio for audio, _ in mixtures(120)])
    works = {
        "Classify a file of 10 s": (lambda model: model.classify(clip), 100),
        "Timeline of 10 minutes": (lambda model: model.timeline(long, RATE), 5),
    }
    for name, (work, repeats) in works.items():
        times = np.zeros((repeats, 2))
        for repeat, side in np.ndindex(times.shape):
            started = time.perf_counter()
            work(models[side])
            times[repeat, side] = 1000 * (time.perf_counter() - started)
        scenes, tags = np.median(times, axis=0)
        line(name, f"{scenes:.1f}", f"{tags:.1f}", f"{tags / scenes:.2f}")


if __name__ == "__main__":
    keep_freed_memory()
    run_named([overlapping, birds, survey, long_files, fifty_tags], sys.argv[1:])
