"""DATA that could be misread in silence is understood, refused or named. No audio is read."""

import pytest

from soundscene import SoundsceneError
from soundscene.audio.find import find_recordings
from soundscene.data.readers.layouts import read_dataset


def clips_of(root, recordings="", texts=None, data=""):
    for name, text in {**dict.fromkeys(recordings.split(), ""), **(texts or {})}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return read_dataset(root / data).clips


def span(root, headers, cells):
    (clip,) = clips_of(root, "1.wav", {"m.csv": f"file,label,{headers}\n1.wav,a,{cells}\n"})
    return clip.start, clip.end


@pytest.mark.parametrize(
    ("headers", "cells", "expected"),
    [
        ("start,duration", "10,5", (10, 15)),
        ("start,end,duration", "10,12,60", (10, 12)),
        ("duration", "5", (0, None)),
        ("start_ms,end_ms", "500,1500", (0.5, 1.5)),
        ("start_secs,end_secs", "1,5", (1, 5)),
        ("event_onset,event_offset", "1,5", (1, 5)),
        ("startTimeSeconds,Duration (ms)", "1,250", (1, 1.25)),
        ("start_time,start,end,start_sample", "2024-05-01T06:00,1,5,8000", (1, 5)),
        ("start_date,utc_offset,bus_stop,from,weekend", "20240501,2,7,Leeds,1", (0, None)),
    ],
)
def test_time_columns_cut_the_clip(tmp_path, headers, cells, expected):
    assert span(tmp_path, headers, cells) == expected


@pytest.mark.parametrize(
    "headers",
    ["start_sample,end_sample", "from,to", "start,end_frame", "start,dur_min", "start_ms,duration"],
)
def test_an_unclear_time_column_is_refused_by_name(tmp_path, headers):
    with pytest.raises(SoundsceneError, match=f'"({headers.replace(",", "|")})"'):
        span(tmp_path, headers, "1,5")


def test_a_row_number_is_not_the_file_beside_file_names(tmp_path):
    rows = ",label\n1,2.wav,a\n2,1.wav,b\n"
    clips = clips_of(tmp_path, "1.wav 2.wav", {"m.csv": "id,clip_name" + rows})
    assert [(clip.name, clip.label) for clip in clips] == [("2.wav", "a"), ("1.wav", "b")]
    with pytest.raises(SoundsceneError, match='"id" or "take"'):
        clips_of(tmp_path, texts={"m.csv": "id,take" + rows})


@pytest.mark.parametrize(
    "expected",
    [
        {"train/a": "a train", "train/b": "b train", "holdout/a": "a test"},
        {"train/audio/a": "a train", "train/audio/b": "b train"},
        {"train/audio/a": "a train", "train/audio/b": "b train", "test/audio": None},
        {"train/train/a": "a train", "train/train/b": "b train", "test/test/a": "a test"},
        {"train/a/x": "a train", "train/b/x": "b train", "test/a/y": "a test"},
        {"train/a": "a train", "train/b": "b train", "test/c/x": "c test", "test/c/y": "c test"},
        {"train/wav/bus": "bus train", "train/wav/train": "train train"},
        {"ride/train/x": "ride", "ride/train/y": "ride", "ride/bus": "ride", "park": "park"},
        {"train/a": "a train", "train/b": "b train", "public_test": None},
        {"a/train/x": "a train", "a/train/y": "a train", "a/test/z": "a test", "b/test": "b test"},
        {"park/monday": "park", "tram/monday": "tram", "park/friday": "park"},
        {"train_horn": "train_horn", "engine_test": "engine_test"},
        {"train_horn/x": "train_horn", "engine_test/y": "engine_test"},
        {"train": "train", "test_tone": "test_tone"},
    ],
)  # fmt: skip
def test_labels_are_found_among_other_folders(tmp_path, expected):
    clips = clips_of(tmp_path, " ".join(f"{folder}/1.wav" for folder in expected))
    found = {
        clip.name.removesuffix("/1.wav"): f"{clip.label} {clip.split}".strip() for clip in clips
    }
    assert found == {folder: filed for folder, filed in expected.items() if filed}


def test_fold_folders_are_folds(tmp_path):
    clips = clips_of(tmp_path, "fold1/a/1.wav fold1/b/1.wav Fold_02/a/1.wav")
    assert sorted((clip.fold, clip.label) for clip in clips) == [("1", "a"), ("1", "b"), ("2", "a")]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("data/train/a data/train/b data/test/a samples", '"data" in .* its own splits'),
        ("data/train/a data/train/b samples", '"data" in .* its own splits'),
        ("x/train/a x/test/a y/train/a y/test/b", '"x" in .* its own splits'),
        ("fold1/train/a fold1/test/a fold2/train/a fold2/test/a", "Give one fold"),
        ("train/a train/b unseen/a unseen/b", "may be .*unseen"),
    ],
)
def test_folders_that_may_be_no_labels_are_refused(tmp_path, folders, message):
    with pytest.raises(SoundsceneError, match=message):
        clips_of(tmp_path, " ".join(f"{folder}/1.wav" for folder in folders.split()))


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("labels.csv", "file,label,confidence\nnorth/1.wav,a,sure\n", True),
        ("labels.csv", "file,label,confidence\nnorth/1.wav,a,3\n", True),
        ("labels.csv", "clip,habitat\nnorth/1.wav,a\n", True),
        ("labels.json", '{"north/1.wav": "a"}', True),
        ("testing_list.txt", "north/1.wav\n", True),
        ("README.txt", "Recorded in May.\n", False),
        ("answers.csv", "file,label,confidence,p_a\nnorth/1.wav,a,1,1\n", False),
        ("excerpts.csv", "excerpt,round,file\n1.wav,1,1.wav\n", False),
    ],
)
def test_an_unused_file_that_may_hold_labels_is_named(tmp_path, caplog, name, text, is_named):
    clips_of(tmp_path, "north/1.wav south/2.wav", {name: text})
    assert (name in caplog.text) == is_named


def test_an_iterator_of_anything_but_paths_is_refused():
    with pytest.raises(SoundsceneError, match="cannot be 1"):
        find_recordings(iter([1]))
