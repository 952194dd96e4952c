"""Redraw the pictures of the studio: python docs/make_studio_pictures.py

It needs SOUNDSCENE_DATA, for the forest recordings. The ready-made guesses stand in for a user.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).resolve().parent / "images"
CARD = Path(os.environ["SOUNDSCENE_DATA"]) / "forest"


def draw(page, name, height):
    page.set_viewport_size({"width": 1200, "height": height})
    page.wait_for_timeout(2500)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=(path := IMAGES / f"studio-{name}.png"))
    Image.open(path).quantize(method=Image.Quantize.FASTOCTREE).save(path, optimize=True)


def go_through(page):
    page.wait_for_selector("#recordings li")
    page.wait_for_selector(".job", state="detached")
    page.click("#label-these")
    page.click("[data-task=tags]")
    page.click("[data-source=guesses]")
    page.click("#grid button.primary")
    page.wait_for_selector(".excerpt[data-loaded]")
    for _ in range(14):
        page.keyboard.press("Shift+Enter")
        page.wait_for_timeout(700)
    page.click("[data-source=suggested]")
    page.wait_for_selector(".excerpt[data-loaded]")
    for _ in range(3):
        page.keyboard.press("Enter")
        page.wait_for_timeout(500)
    draw(page, "label", 720)
    page.click("nav a[href='#learn']")
    draw(page, "learn", 480)
    page.click("nav a[href='#explore']")
    draw(page, "explore", 560)
    page.click("nav a[href='#results']")
    page.wait_for_selector("#shares")
    draw(page, "results", 800)


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    command = [sys.executable, "-m", "soundscene", "studio", Path(folder, "jura"), CARD]
    options = ["--system", "ensemble", "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as server:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            (page := browser.new_page()).set_default_timeout(240_000)
            page.goto(re.search(r"http\S+", server.stderr.readline())[0])
            go_through(page)
        finally:
            server.terminate()
