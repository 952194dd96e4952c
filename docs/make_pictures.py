"""Redraw the pictures of the docs, from generated audio: python docs/make_pictures.py"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from soundscene.audio.encode import write_audio
from soundscene.data.synthetic import RATE, scene

IMAGES = Path(__file__).resolve().parent / "images"
COMMAND = [sys.executable, "-m", "soundscene"]
WALK = {"forest": 35, "rain": 25, "cafe": 40, "street": 20, "train": 45, "beach": 30}

with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
    folder = Path(name)
    model, walk = folder / "model.onnx", folder / "walk_20240601_093000.flac"
    subprocess.run([*COMMAND, "demo", folder], check=True)
    parts = [scene(label, 6, seconds=seconds) for label, seconds in WALK.items()]
    write_audio(walk, np.concatenate(parts, axis=1), RATE)
    subprocess.run(
        [*COMMAND, "timeline", model, walk, "--plot", IMAGES / "timeline.png", "--overwrite"],
        check=True,
    )

    generator, files = np.random.default_rng(0), []
    for hour in (hour for hour in range(14, 7 * 24) if not 80 <= hour < 91):
        usual = ["beach", "forest", "street", "cafe"][(hour - 3) % 24 // 6]
        labels = generator.choice(
            [usual, "rain" if hour // 24 in (2, 5) else usual, "train"], 2, p=[0.5, 0.4, 0.1]
        )
        files.append(folder / f"HARBOUR_202406{hour // 24 + 1:02}_{hour % 24:02}0000.wav")
        takes = [scene(label, hour % 6, 5 + part, seconds=7.5) for part, label in enumerate(labels)]
        write_audio(files[-1], np.concatenate(takes, axis=1), RATE)
    subprocess.run([*COMMAND, "timeline", model, *files, "-o", folder / "week.csv"], check=True)
    plot = ["--by", "day", "--plot", IMAGES / "survey.png", "--overwrite"]
    subprocess.run([*COMMAND, "summary", folder / "week.csv", *plot], check=True)

    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 1020})
    page.goto((folder / "report.html").as_uri())
    page.screenshot(path=IMAGES / "report.png")
    with subprocess.Popen(
        [*COMMAND, "serve", model, "--port", "0"], stderr=subprocess.PIPE
    ) as server:
        page.set_viewport_size({"width": 1100, "height": 960})
        page.goto(re.search(r"http\S+", server.stderr.readline().decode())[0])
        page.wait_for_selector("#drop")
        page.set_input_files("#files", [walk, folder / "new/cafe.wav", folder / "new/rain.wav"])
        page.click(".stage", position={"x": 540, "y": 100})
        page.wait_for_timeout(1500)
        page.screenshot(path=IMAGES / "page.png")
        server.terminate()
