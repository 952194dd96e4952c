import json
import os
import re
import subprocess
import sys

import pytest
from support import COMMAND, LABELS, needs_posix, needs_torch, noise, parse_csv, scene, write_wav

import soundscene
from soundscene.cli import app
from soundscene.files import replacing
from soundscene.parallel.runtime import cores


def test_the_demo_runs_without_torch(tmp_path):
    script = (
        "import atexit, sys; from soundscene.cli import main;"
        "atexit.register(lambda: print('torch' in sys.modules)); main()"
    )
    out = subprocess.check_output([sys.executable, "-c", script, "demo", tmp_path], text=True)
    accuracy = float(re.search(r"^texture +([\d.]+)%", out, re.MULTILINE)[1])
    assert 60 < accuracy < 100
    assert "soundscene train my-recordings/" in out
    assert (tmp_path / "report.html").exists()
    assert out.endswith("False\n")


def test_the_demo_replaces_nothing_of_the_users(cli, tmp_path):
    (tmp_path / "model.onnx").write_text("mine")
    assert cli("demo", ".").status == 1
    assert (tmp_path / "model.onnx").read_text() == "mine"


def test_classify_writes_each_format(cli, model_file, tmp_path):
    write_wav(tmp_path / "set/audio/1.wav", scene("rain", 0, seconds=2))
    for name in ("a.csv", "a.jsonl", "a.txt", "a.tsv"):
        assert cli("classify", model_file, "set", "-o", name).status == 0
    (row,) = parse_csv((tmp_path / "a.csv").read_text())
    assert list(row) == ["file", "label", "confidence", "p_cafe", "p_forest", "p_rain", "novelty"]
    assert (row["label"], row["confidence"]) == ("rain", row["p_rain"])
    assert json.loads((tmp_path / "a.jsonl").read_text())["label"] == "rain"
    assert (tmp_path / "a.txt").read_text() == "audio/1.wav\train\n"
    header, line = (tmp_path / "a.tsv").read_text().splitlines()
    assert header.split("\t") == ["filename", "scene_label", *LABELS]
    assert line.startswith("audio/1.wav\train\t")


def test_the_challenges_forms_never_say_silence(cli, model_file, tmp_path):
    write_wav(tmp_path / "quiet.wav", 0 * noise(1))
    assert "(silence)" in cli("classify", model_file, "quiet.wav").out
    assert (
        cli("classify", model_file, "quiet.wav", "--format", "dcase2017").out.split()[1] in LABELS
    )


def test_one_unreadable_file_does_not_end_a_run(cli, model_file, own_scenes, tmp_path):
    (own_scenes / "cafe/broken.wav").write_bytes(b"RIFF")
    for command in (
        ["classify", model_file, own_scenes, "-o", "a.csv"],
        ["train", own_scenes, "-o", "m.onnx"],
    ):
        finished = cli(*command)
        assert (finished.status, finished.err.count("broken.wav")) == (1, 1)
    assert len(parse_csv((tmp_path / "a.csv").read_text())) == 24
    assert soundscene.load("m.onnx").labels == LABELS


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("train missing -o out.csv", 1, "does not exist"),
        ("train scenes/cafe -o out.csv", 1, "no labelled recordings"),
        ("train one -o out.csv", 1, 'only the label "cafe"'),
        ("train scenes -o out.csv --set window=0.5", 2, "Give 1 s or more"),
        ("train scenes -o out.csv --set highest_hertz=14800", 2, "a sample_rate above 29600"),
        ("train scenes -o nowhere/m.onnx", 1, 'no folder "nowhere"'),
        ("train scenes -o scenes", 1, "it is a folder"),
        ("train out.csv -o out.csv", 2, "also an input"),
        ("train scenes -o out.csv --system textures", 2, 'Did you mean "texture"?'),
        ("train scenes -o out.csv --set band=3", 2, 'no setting "band". Did you mean "bands"?'),
        ("train scenes -o out.csv --set bands=many", 2, "a whole number from 16 to 256"),
        ("train scenes -o out.csv --set bands", 2, "KEY=VALUE"),
        ("train scenes -o out.csv --group-by city", 2, "no such column"),
        ("classify scenes/cafe/cafe0.wav scenes -o out.csv", 1, "not a model file"),
        ("classify missing.onnx scenes -o out.csv", 1, "No such file"),
        ("classify MODEL missing.wav -o out.csv", 1, "does not exist"),
        ("classify MODEL scenes -o out.doc", 2, "does not tell the format"),
        ("timeline MODEL scenes -o out.csv --hop 99", 2, "the hop must be"),
        ("timeline MODEL scenes --plot plot.bmp", 2, "must end in"),
        ("summary out.csv --timezone Europe/Pariss", 2, 'Did you mean "Europe/Paris"?'),
        ("download tut2017x", 2, 'Did you mean "tut2017"?'),
        ("info xu", 2, "no system"),
    ],
)
def test_bad_input_is_one_line_and_harms_no_output(
    cli, own_scenes, model_file, command, status, message
):
    write_wav(own_scenes.parent / "one/cafe/1.wav", noise(1))
    (own_scenes.parent / "out.csv").write_text("earlier")
    words = [model_file if word == "MODEL" else word for word in command.split()]
    finished = cli(*words, *(["--overwrite"] if "-o" in words else []))
    (line,) = finished.err.splitlines()
    assert (finished.status, line[:7], message in line) == (status, "error: ", True), line
    assert (own_scenes.parent / "out.csv").read_text() == "earlier"


def test_a_missing_extra_gives_its_install_command(cli, scenes, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    finished = cli("train", scenes, "-o", "m.onnx", "--system", "xu2017")
    assert 'pip install "soundscene[neural]"' in finished.err


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    def write_half():
        with replacing(tmp_path / "a.csv") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(soundscene.SoundsceneError, match="No space left"):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "earlier")]


@needs_posix
def test_names_stay_text_in_a_spreadsheet_and_on_a_terminal(cli, model_file, tmp_path):
    write_wav(tmp_path / "=1+1.wav", noise(1))
    write_wav(tmp_path / "a\x1b[31m.wav", noise(1))
    assert (
        parse_csv(cli("classify", model_file, ".", "--format", "csv").out)[0]["file"] == "'=1+1.wav"
    )
    assert "\x1b" not in cli("classify", model_file, ".").out


def test_info_describes_systems_settings_and_models(cli, model_file):
    assert "texture (default)" in cli("info").out
    assert re.search(r"alpha +0.9 +Weight", cli("info", "xu2017").out)
    assert json.loads(cli("info", "hao2018", "--json").out)["settings"]["epochs"]["default"] == 50
    facts = json.loads(cli("info", model_file, "--json").out)
    assert (facts["labels"], facts["training"]["clips"]) == (list(LABELS), 24)
    assert "Expect a macro accuracy" in cli("info", model_file).out


@pytest.mark.parametrize("name", [each.callback.__name__ for each in app.registered_commands])
def test_each_commands_help_has_an_example_and_no_python_types(cli, name):
    text = cli(name, "--help").out
    assert f"Example: soundscene {name}" in text
    assert "--threads N" in text
    assert not re.search(r"[<>{}]|None|True|False", text)


@pytest.mark.skipif(cores() < 2, reason="needs two cores")
@pytest.mark.parametrize(("options", "threads"), [(["--threads", "1"], 1), (["--threads", "2"], 2)])
def test_threads_caps_the_threads_that_classify(model_file, scenes, options, threads):
    script = """
import sys, threading
from soundscene.cli import app
from soundscene.model.session import Session

used, run = set(), Session.__call__
def watched(session, batch):
    own = session._session.get_session_options().intra_op_num_threads
    used.add((threading.get_ident(), own))
    return run(session, batch)
Session.__call__ = watched
app(sys.argv[1:], standalone_mode=False)
print(sum(own for _, own in used))
"""
    arguments = [sys.executable, "-c", script, "classify", model_file, scenes, *options]
    assert int(subprocess.check_output(arguments).split()[-1]) == threads


def test_version_and_completion(cli):
    assert cli("--version").out == f"soundscene {soundscene.__version__}\n"
    env = {
        "_SOUNDSCENE_COMPLETE": "complete_bash",
        "COMP_WORDS": "soundscene cl",
        "COMP_CWORD": "1",
    }
    assert subprocess.check_output(COMMAND, env=os.environ | env).split() == [b"classify"]


@needs_posix
def test_a_closed_pipe_is_quiet(model_file, scenes):
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [*COMMAND, "classify", model_file, scenes, "--threads", "1"]
    assert subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE).stderr == b""
    os.close(writing)


@needs_torch
def test_train_gives_no_estimate_from_a_few_clips_that_chose_the_best_epoch(
    cli, scenes, monkeypatch
):
    monkeypatch.setattr("soundscene.training.voters.LEAST_VALIDATION_CLIPS", 1)
    options = ["--system", "dcase2017", "--set", "epochs=2", "--set", "validation=0.3"]
    said = cli("train", scenes, "-o", "tuned.onnx", *options).out
    assert "cannot score it" in said
    assert "Expect" not in said
