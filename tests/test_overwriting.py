"""The one rule for what an output may replace."""

import shutil
from pathlib import Path

import pytest
from support import scene, write_wav

import soundscene
from soundscene.model.archive import ClassifyJob

COMMANDS = {
    "model.onnx": "train scenes -o",
    "labels.csv": "classify MODEL card -o",
    "labels.jsonl": "classify MODEL card -o",
    "labels.tsv": "classify MODEL card -o",
    "labels.out": "classify MODEL card --format table -o",
    "fused.csv": "fuse p.csv p.csv -o",
    "held-out.csv": "evaluate truth.csv --predictions p.csv --save-predictions",
    "report.html": "evaluate truth.csv --predictions p.csv --report",
    "timeline.csv": "timeline MODEL card -o",
    "timeline.jsonl": "timeline MODEL card -o",
    "timeline.png": "timeline MODEL card --plot",
    "timeline.pdf": "timeline MODEL card --plot",
    "hours.csv": "summary t.csv -o",
    "hours.txt": "summary t.csv -o",
    "hours.svg": "summary t.csv --plot",
    "walk.txt": "timeline MODEL card -o",
    "walk.selections.txt": "timeline MODEL card -o",
}


@pytest.fixture
def run(cli, model_file, scenes, tmp_path):
    (tmp_path / "scenes").symlink_to(scenes)
    write_wav(tmp_path / "card/20240531_220000.wav", scene("rain", 0, seconds=3))
    Path("truth.csv").write_text("file,label\n1.wav,a\n2.wav,b\n")
    Path("p.csv").write_text("file,label,p_a,p_b\n1.wav,a,0.9,0.1\n2.wav,b,0.2,0.8\n")
    Path("t.csv").write_text(
        "file,start,end,label,level_dbfs,start_time\na.wav,0,9,x,-9,2024-05-31T22:00:00\n"
    )
    return lambda line: cli(*(model_file if word == "MODEL" else word for word in line.split()))


@pytest.mark.parametrize("name", COMMANDS)
def test_an_output_replaces_only_an_empty_file_or_its_untouched_self(run, name, monkeypatch):
    command, path = f"{COMMANDS[name]} {name}", Path(name)
    path.write_text("my notes")
    refused = run(command)
    assert (refused.status, refused.out, path.read_text()) == (1, "", "my notes")
    assert "--overwrite" in refused.err
    path.write_text("")
    assert (run(command).status, run(command).status) == (0, 0)

    edited = path.read_bytes().replace(b"a", b"A", 1) + b" "
    path.write_bytes(edited)
    assert ("has been changed" in run(command).err, path.read_bytes()) == (True, edited)
    assert run(f"{command} --overwrite").status == 0

    # Another machine has only the content to go by, and people write label files too.
    monkeypatch.setenv("SOUNDSCENE_CACHE", str(Path("other cache").resolve()))
    assert run(command).status == (1 if name.startswith("walk") else 0)


def test_an_output_of_another_kind_is_kept(run):
    run("classify MODEL card -o labels.csv")
    assert (
        "is a table of predictions, not a timeline" in run("timeline MODEL card -o labels.csv").err
    )


@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        ("classify", b",rain,", b",cafe,"),
        ("timeline", b".000000", b""),
        ("timeline", b"\n", b",x\n"),
    ],
)
def test_a_table_from_elsewhere_is_kept_if_it_shows_an_edit(run, command, old, new):
    run(f"{command} MODEL card --no-unknown -o a.csv")
    Path("b.csv").write_bytes(Path("a.csv").read_bytes().replace(old, new))
    assert run(f"{command} MODEL card -o b.csv").status == 1


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.tsv", "timeline.csv"])
def test_an_output_that_was_moved_and_then_corrected_is_kept(run, name):
    run(f"{COMMANDS[name]} {name} --no-unknown")
    Path(f"moved-{name}").write_text(Path(name).read_text().replace("rain", "wolf", 1))
    assert "has been changed" in run(f"{COMMANDS[name]} moved-{name}").err


def test_a_corrected_label_file_is_kept_and_the_others_are_written(run):
    shutil.copy("card/20240531_220000.wav", "card/other.wav")
    command = "timeline MODEL card --format audacity -o labels"
    assert (run(command).status, run(command).status) == (0, 0)
    Path("labels/other.txt").write_text("0\t3\tby ear\n")
    Path("labels/20240531_220000.txt").unlink()
    finished = run(command)
    assert (finished.status, "other.txt" in finished.err) == (1, True)
    assert Path("labels/other.txt").read_text() == "0\t3\tby ear\n"
    assert Path("labels/20240531_220000.txt").read_text() == "0.000000\t3.000000\train\n"


def test_a_file_that_is_edited_during_the_work_is_kept(run, monkeypatch):
    work = ClassifyJob.__call__
    monkeypatch.setattr(
        ClassifyJob, "__call__", lambda *given: (Path("a.csv").write_text("mine"), work(*given))[1]
    )
    assert run("classify MODEL card -o a.csv").status == 1
    assert Path("a.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("timeline MODEL card --format csv -o x.png --plot X.png", "would both be written"),
        ("evaluate scenes --report x.csv --save-predictions x.csv", "must end in .html"),
        ("evaluate scenes --report r.pdf", "must end in .html"),
        ("summary t.csv -o t.csv", "also an input"),
    ],
)
def test_not_even_overwrite_allows_a_senseless_name(run, options, cause):
    finished = run(f"{options} --overwrite")
    assert (finished.status, cause in finished.err) == (2, True)


def test_each_file_of_a_comparison_is_checked_before_the_work(run):
    Path("out-p.csv.csv").write_text("mine")
    finished = run(
        "evaluate scenes --system texture --predictions p.csv --save-predictions out.csv"
    )
    assert (finished.status, finished.out, '"out-p.csv.csv"' in finished.err) == (1, "", True)


def test_saving_from_python_follows_the_rule(model, tmp_path):
    (path := tmp_path / "clips.csv").write_text("file,label")
    with pytest.raises(soundscene.SoundsceneError, match="was kept"):
        model.save(path)
    model.save(path, overwrite=True)
    assert path.read_bytes() == model.content
