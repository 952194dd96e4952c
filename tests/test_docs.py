"""The examples in the docs are run, page by page, on generated audio."""

import re
import shlex
import shutil

import pytest
import typer
from support import LABELS, RATE, ROOT, scene, write_wav

from soundscene import read_audio
from soundscene.audio.encode import write_audio
from soundscene.cli import app

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "python")], ids=lambda p: p.name
)
def test_the_examples_run(page, cli, scenes, model_file, walk, tmp_path):
    shutil.copytree(scenes, tmp_path / "recordings")
    shutil.copy(model_file, tmp_path / "scenes.onnx")
    write_audio(tmp_path / "walk.m4a", *read_audio(walk))
    for hour, label in enumerate(LABELS * 2):
        write_wav(tmp_path / f"card/20240601_0{hour}0000.wav", scene(label, hour, seconds=30), RATE)
    names = {"__name__": __name__}
    for language, code in blocks(page, "sh", "python"):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            finished = cli(*shlex.split(line)[1:])
            assert finished.status == 0, (line, finished.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_options_exist(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    commands = typer.main.get_command(app).commands
    for _, code in blocks(page, "console"):
        for name, rest in re.findall(r"soundscene (\w+)(.*)", code):
            known = {option for parameter in commands[name].params for option in parameter.opts}
            assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= known
