"""Every form of DATA with tags."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, in_turn, sound
from support import write_table, write_wav

import soundscene
from soundscene import SoundsceneError
from soundscene.data.corpus.reading import read_corpus
from soundscene.data.readers.layouts import read_dataset


@pytest.fixture
def folder(tmp_path):
    for take, name in enumerate("abc"):
        write_wav(tmp_path / f"{name}.wav", sound([], take), RATE)
    return tmp_path


def answers(data, **options):
    """For each clip, a letter for each tag: y, n, or ? for not checked."""
    corpus = read_corpus(read_dataset(data, **options))
    letters = np.where(np.isnan(corpus.tags), "?", np.where(corpus.tags == 1, "y", "n"))
    return {clip.key: "".join(row) for clip, row in zip(corpus.clips, letters, strict=True)}


@pytest.mark.parametrize("cell", ["birds;rain", "rain, birds", " rain ; birds;"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_column_of_tags_needs_no_flag(cli, folder, cell, delimiter):
    rows = [["File", "Tags"], ["a.wav", cell], ["b.wav", "rain"], ["c.wav", ""]]
    table = write_table(folder / "clips.csv", rows, delimiter)
    assert answers(table) == answers(folder) == {"a.wav": "yy", "b.wav": "ny", "c.wav": "nn"}
    assert 'Found 2 tags: "birds", "rain"' in cli("check", table).err


def test_a_comma_is_part_of_a_name_where_semicolons_separate(folder):
    rows = [["file", "tags"], ["a.wav", "owl, tawny;rain"], ["b.wav", "owl, tawny"]]
    assert answers(write_table(folder / "t.csv", rows)) == {"a.wav": "yy", "b.wav": "yn"}


def test_json_lines_may_hold_lists(folder):
    records = [{"file": "a.wav", "tags": ["birds", "rain"]}, {"file": "b.wav", "tags": []}]
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert answers(folder / "t.jsonl") == {"a.wav": "yy", "b.wav": "nn"}


def test_a_blank_in_a_tags_own_column_is_not_checked(folder):
    rows = [["file", "birds", "rain", "place"], ["a.wav", 1, "NA", "x"], ["b.wav", 0, "1.0", "y"]]
    table = write_table(folder / "t.csv", rows)
    assert answers(table, tags=True) == {"a.wav": "y?", "b.wav": "ny"}
    other = write_table(folder / "u.csv", [["file", "tags"], ["c.wav", "wind"]])
    assert answers([table, other]) == {"a.wav": "y??", "b.wav": "ny?", "c.wav": "nny"}
    with pytest.raises(SoundsceneError, match="add --tags"):
        read_dataset(table)
    with pytest.raises(SoundsceneError, match='row 4: the tag "birds" has "x"'):
        read_dataset(write_table(table, [*rows, ["c.wav", "x", 0]]), tags=True)


def test_rows_that_repeat_merge(folder, caplog):
    rows = [["file", "label"], ["a.wav", "birds"], ["a.wav", "rain"], ["b.wav", "(None)"]]
    assert answers(write_table(folder / "t.csv", rows), tags=True) == {"a.wav": "yy", "b.wav": "nn"}
    read_dataset(write_table(folder / "t.csv", rows[:3]))
    assert "overlap" in caplog.text
    with pytest.raises(SoundsceneError, match="add --tags"):
        read_dataset(write_table(folder / "t.csv", [*rows, ["c.wav", "birds;rain"]]))


def test_a_copy_in_several_folders_has_all_their_tags(folder):
    for source, tag in (("a", "birds"), ("a", "rain"), ("b", "rain"), ("c", "(none)")):
        (folder / "data" / tag).mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / f"{source}.wav", folder / "data" / tag)
    expected = {"birds/a.wav": "yy", "rain/b.wav": "ny", "(none)/c.wav": "nn"}
    assert answers(folder / "data", tags=True) == expected


def test_the_rest_of_a_labelled_recording_is_background_unless_it_is_partial(tmp_path):
    write_wav(tmp_path / "w.wav", sound([], 0, 30), RATE)
    (tmp_path / "w.txt").write_text("0\t10.3\train\n7\t7.2\towl\n21\t21.2\towl\n")
    whole = answers(tmp_path, tags=True)
    assert list(whole.values()) == ["ny", "yy", "n?", "nn", "yn", "nn"]
    partial = answers(tmp_path, tags=True, partial=True)
    assert partial == {"w.wav#t=0,5": "ny", "w.wav#t=5,10": "yy", "w.wav#t=18.6,23.6": "yn"}


@given(st.lists(st.tuples(st.integers(0, 290), st.integers(1, 120)), min_size=1), st.booleans())
def test_pieces_never_overlap_and_every_region_is_in_one(tmp_path_factory, regions, partial):
    folder = tmp_path_factory.mktemp("regions")
    write_wav(folder / "w.wav", np.zeros(31_000), 1000)
    lines = (f"{at / 10}\t{(at + length) / 10}\t{n}\n" for n, (at, length) in enumerate(regions))
    (folder / "w.txt").write_text("".join(lines))
    clips = read_dataset(folder, tags=True, partial=partial).clips
    bounds = [time for clip in clips for time in (clip.start, clip.end)]
    assert bounds == sorted(bounds)
    assert max(np.diff(bounds)[::2]) <= 5 + 1e-6
    assert len({tag for clip in clips for tag in clip.tags.present}) == len(regions)


def test_single_calls_are_learnt_in_their_surroundings(tmp_path):
    for take in range(4):
        stretches = [(2.2,), (0.3, "beeps"), (7.5,)] * 3
        write_wav(tmp_path / f"{take}.wav", in_turn(*stretches, take=20 * take), RATE)
        calls = (f"{start}\t{start + 0.3}\tcall\n" for start in (2.2, 12.2, 22.2))
        (tmp_path / f"{take}.txt").write_text("".join(calls))
    model = soundscene.train(tmp_path, tags=True)
    assert (model.labels, model.window.seconds) == (("call",), 5)
    assert model.classify(in_turn((3.5,), (0.3, "beeps"), (1.2,)), RATE).tags == ("call",)
    assert model.classify(in_turn((5,)), RATE).tags == ()


def test_check_understands_tags(tag_folders, tmp_path):
    data = shutil.copytree(tag_folders, tmp_path / "data")
    assert soundscene.check(data, tags=True) == []
    shutil.rmtree(data / "(none)")
    write_wav(data / "Hum/1.wav", sound(["hum"], 50), RATE)
    kinds = {finding.kind for finding in soundscene.check(data, tags=True)}
    assert kinds >= {"no_background", "similar_labels", "rare_label"}


def test_check_finds_a_tag_that_was_left_out(tag_folders, tmp_path):
    data = shutil.copytree(tag_folders, tmp_path / "data")
    write_wav(data / "hum/both.wav", sound(["hum", "beeps"], 50), RATE)
    (finding,) = soundscene.check(data, tags=True)
    assert (finding.kind, finding.files) == ("missing_tag", ("hum/both.wav",))


def test_a_tag_that_is_never_absent_cannot_be_learnt(folder):
    table = write_table(folder / "t.csv", [["file", "tags"], ["a.wav", "rain"], ["b.wav", "rain"]])
    with pytest.raises(SoundsceneError, match='no clip without "rain"'):
        soundscene.train(table)
    assert "never_absent" in {finding.kind for finding in soundscene.check(table)}


def test_one_tag_in_one_recording_is_enough(cli, tmp_path):
    write_wav(tmp_path / "w.wav", in_turn((10,), (10, "hum"), (10,)), RATE)
    write_table(tmp_path / "t.csv", [["file", "start", "end", "label"], ["w.wav", 12, 12, "hum"]])
    assert [clip.end for clip in read_dataset(tmp_path / "t.csv", tags=True).clips] == [14.505]
    (tmp_path / "w.txt").write_text("10\t20\thum\n")
    assert "uncalibrated" in cli("train", "w.wav", "--tags", "-o", "m.onnx").out
    model = soundscene.load(tmp_path / "m.onnx")
    heard = [model.classify(sound(tags, 9, 5), RATE).tags for tags in ([], ["hum"])]
    assert heard == [(), ("hum",)]
