"""Play through a survey of a made-up archive, with the truth standing in for the user.

Three days of one minute in every fifteen are joined from the esc10 clips of folds 1 to 4.
Models are tested on fold 5.
"""

import csv
import shutil
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
from common import at_rate, fresh, header, line, manifest, rows

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.model.archive import TimelineJob
from soundscene.outputs.text.destinations import OneStream
from soundscene.overwriting import Output
from soundscene.parallel.resuming import map_resumably
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.survey.summary import summarise

RATE, SCENE_SECONDS, FILE_SECONDS, EXCERPTS = 16_000, 30, 60, 100
BY_HOUR = {
    range(5): {"clock_tick": 6, "fire_crackling": 2, "rain": 2},
    range(5, 8): {"rooster": 4, "sea_waves": 4, "rain": 2},
    range(8, 18): {"sea_waves": 6, "chainsaw": 2, "rain": 2},
    range(18, 24): {"fire_crackling": 5, "sea_waves": 3, "dog_bark": 2},
}
RARE = {"helicopter": 0.25, "baby_cry": 0.15, "person_sneeze": 0.15}


def build_archive(folder):
    """The label of each scene of each file."""
    generator, clips, truth = np.random.default_rng(0), {}, {}
    for row in (row for row in rows("esc10") if row["fold"] != "5"):
        clips.setdefault(row["label"], []).append(at_rate(row["file"], RATE)[:, : 5 * RATE])
    for step in range(3 * 96):
        time = datetime(2024, 6, 1) + timedelta(minutes=15 * step)
        odds = next(odds for hours, odds in BY_HOUR.items() if time.hour in hours) | RARE
        shares = np.array(list(odds.values())) / sum(odds.values())
        scenes = generator.choice(list(odds), FILE_SECONDS // SCENE_SECONDS, p=shares).tolist()
        parts = [
            clips[s][i] for s in scenes for i in generator.integers(32, size=SCENE_SECONDS // 5)
        ]
        path = folder / f"SITE1_{time:%Y%m%d_%H%M%S}.wav"
        write_audio(path, np.concatenate(parts, axis=1), RATE)
        truth[path.name] = scenes
    return truth


def sort_by_truth(folder, truth):
    with (folder / "excerpts.csv").open() as file:
        ledger = {row["excerpt"]: row for row in csv.DictReader(file)}
    for path in list(folder.rglob("*.wav")):
        row = ledger[path.name]
        label = truth[row["source"].rpartition("/")[2]][int(float(row["start"]) // SCENE_SECONDS)]
        (folder / label).mkdir(exist_ok=True)
        shutil.move(path, folder / label / path.name)


def random_excerpts(archive, truth, seed):
    slots = [(name, start) for name in truth for start in range(0, FILE_SECONDS, 5)]
    drawn = (slots[i] for i in np.random.default_rng(seed).choice(len(slots), EXCERPTS, False))
    listed = [
        {
            "file": archive / name,
            "label": truth[name][at // SCENE_SECONDS],
            "start": at,
            "end": at + 5,
        }
        for name, at in drawn
    ]
    return manifest(fresh("random") / "clips.csv", listed)


def share_errors(model, archive, truth):
    """The mean error of an hourly share, and the share of an hour given to a wrong label."""
    files, output = sorted(archive.iterdir()), archive.with_name("timeline.csv")
    with map_resumably(TimelineJob(model, model.decision()), files, RuntimeOptions()) as timelines:
        OneStream(Output(output, "timeline", True), "csv", files).write(timelines, RATE / 2)
    survey, errors = summarise([output]), []
    for hour, tally in survey.hours["SITE1"].items():
        true = Counter(s for name in truth if f"{hour:%Y%m%d_%H}" in name for s in truth[name])
        errors.append(
            [abs(tally.share(s) - true[s] / true.total()) for s in {*survey.labels, *true}]
        )
    return np.mean([np.mean(each) for each in errors]), np.mean([sum(each) / 2 for each in errors])


def accuracy(model):
    tested = [row for row in rows("esc10") if row["fold"] == "5"]
    return np.mean([model.classify(row["file"]).most_probable == row["label"] for row in tested])


archive = fresh("archive/card")
truth = build_archive(archive)
counts = Counter(scene for scenes in truth.values() for scene in scenes)
common = {scene for scene, count in counts.items() if count >= 0.01 * counts.total()}
print({scene: f"{count / counts.total():.1%}" for scene, count in counts.most_common()})
header("Seed", "Scenes of 1 % missed", "Random", "Sample", "Second round")
scores = []
for seed in range(5):
    folder, models = fresh("examples"), [soundscene.train(random_excerpts(archive, truth, seed))]
    for judge in (None, -1):
        soundscene.sample(archive, folder, EXCERPTS, model=judge and models[judge], seed=seed)
        sort_by_truth(folder, truth)
        models.append(soundscene.train(folder))
    scores.append([100 * accuracy(model) for model in models])
    line(seed, sorted(common - set(models[1].labels)) or "none", *np.round(scores[-1], 1))
line("mean", "", *np.round(np.mean(scores, axis=0), 1))
header("Model of the last seed", "Mean error of an hourly share", "Time under a wrong label")
for name, model in zip(("Sample", "Second round"), models[1:], strict=True):
    line(name, *(f"{100 * error:.1f}" for error in share_errors(model, archive, truth)))
