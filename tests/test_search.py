"""Searching a project, and learning from it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly
from sounds import RATE, sound
from support import parse_csv, write_wav

import soundscene
from soundscene import SoundsceneError
from soundscene.audio import decode
from soundscene.index.search import cosines


def is_of_beeps(hit):
    return 8 <= hit.start < 14


@pytest.mark.parametrize(("seconds", "rate"), [(2, RATE), (0.5, RATE), (9, 48_000)])
def test_each_event_is_found_once_by_any_clip_of_it(wood, tmp_path, seconds, rate):
    audio = 0.1 * resample_poly(sound(["beeps"], 7, seconds), rate, RATE)
    hits = wood.search(write_wav(tmp_path / "q.wav", audio, rate), 8)
    assert [is_of_beeps(hit) for hit in hits] == [True] * 6 + [False] * 2
    assert len({hit.file for hit in hits[:6]}) == 6
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_the_querys_own_event_is_left_out(cli, wood, card, tmp_path):
    own = card / "A_20240601_000000.wav"
    options = ["-n", "5", "-o", "hits.csv", "--excerpts", "heard"]
    for _ in range(2):
        assert cli("search", wood.folder, "--like", f"{own}@10.5-12", *options).status == 0
    rows = parse_csv((tmp_path / "hits.csv").read_text())
    assert list(rows[0]) == ["file", "start", "end", "score", "recorder", "start_time"]
    assert {row["file"] for row in rows} == set(map(str, card.iterdir())) - {str(own)}
    assert rows[0]["start_time"].endswith(f"00:00:{float(rows[0]['start']):06.3f}")
    excerpt = min((tmp_path / "heard/hits-02").iterdir())
    again = wood.search(excerpt, 5)
    assert rows[0]["file"] not in {hit.file for hit in again if is_of_beeps(hit)}


def test_an_unlike_pushes_its_kind_down(wood, tmp_path):
    both = write_wav(tmp_path / "both.wav", sound(["hum", "beeps"], 7), RATE)
    for unlike, wanted in (("hum", True), ("beeps", False)):
        others = [write_wav(tmp_path / f"{n}.wav", sound([unlike], n), RATE) for n in (7, 8)]
        assert {is_of_beeps(hit) for hit in wood.search(both, 3, unlike=others)} == {wanted}


def test_one_noisy_night_does_not_fill_the_list(wood, card, beeps):
    night = np.tile(np.concatenate([sound(["beeps"], 7, 3), sound([], 1, 9)]), 30)
    wood.add(write_wav(card / "A_20240609_230000.wav", night, RATE))
    hits = wood.search(beeps, 10)
    assert "0609" in hits[0].file
    assert sum(is_of_beeps(hit) and "0609" not in hit.file for hit in hits) >= 3


def test_the_scores_are_cosines_of_the_whitened_vectors(indexed):
    index = indexed.index
    points = np.float64(index.vectors(slice(0, index.rows))) @ index.space.whitening
    points /= np.linalg.norm(points, axis=1, keepdims=True)

    @given(st.integers(0, index.rows - 1))
    def check(row):
        np.testing.assert_allclose(cosines(index, points[row]), points @ points[row], atol=0.02)

    check()


def test_a_bad_query_says_why(wood, beeps, tmp_path):
    for clip, cause in {
        write_wav(tmp_path / "silence.wav", np.zeros(RATE), RATE): "digital silence",
        write_wav(tmp_path / "long.wav", np.zeros(700_000), 1000): "over 600 s",
        f"{beeps}@5-1": "ends before it starts",
        f"{beeps}@50-51": "beeps.wav",
        "nothing.wav": "does not exist",
    }.items():
        with pytest.raises(SoundsceneError, match=cause):
            wood.search(clip)


@pytest.fixture
def answered(wood, card):
    for file in card.iterdir():
        for start, label in ((2, "(none)"), (11, "beeps"), (24, "hum"), (32.5, "(none)")):
            wood.label(f"{file}@{start}-{start + 2}", label)
    wood.label(f"{file}@25-27", "never learnt", check=True)
    return wood


@pytest.mark.parametrize("flags", [[], ["--tags"]], ids=["scenes", "tags"])
@pytest.mark.parametrize("is_at_hand", [True, False])
def test_a_project_trains_and_is_labelled_with_no_audio(
    cli, answered, card, tmp_path, flags, is_at_hand
):
    copy = Path(shutil.copytree(card, tmp_path / "copy"))
    if not is_at_hand:
        shutil.rmtree(card)
    assert cli("train", answered.folder, "-o", "m.onnx", *flags).status == 0
    assert cli("evaluate", answered.folder, *flags).status == 0
    shutil.rmtree(card, ignore_errors=True)
    stored, heard = (
        parse_csv(cli("timeline", "m.onnx", source, "--format", "csv", "--plot", "t.png").out)
        for source in (answered.folder, copy)
    )
    for ours, theirs in zip(stored, heard, strict=True):
        assert float(ours.pop("confidence")) == pytest.approx(
            float(theirs.pop("confidence")), abs=0.01
        )
        assert ours | {"file": ""} == theirs | {"file": ""}
    model = soundscene.load(tmp_path / "m.onnx")
    assert "never learnt" not in model.labels
    assert model.classify(sound(["hum"], 9), RATE).most_probable == "hum"
    assert sum(row["label"] == "beeps" for row in stored) == 6


def test_another_model_labels_a_project_from_its_audio(cli, wood, card, tag_model_file):
    ours, theirs = (cli("timeline", tag_model_file, each) for each in (wood.folder, card))
    assert (ours.out, "decoded" in ours.err) == (theirs.out, True)


def test_a_sample_of_a_project_decodes_only_what_it_writes(answered, tmp_path, monkeypatch):
    model, opened, real = soundscene.train(answered.folder), [], decode._open
    monkeypatch.setattr(decode, "_open", lambda path, name: opened.append(path) or real(path, name))
    for options in ({}, {"model": model}):
        assert len(soundscene.sample(answered.folder, tmp_path / "out", 6, **options).excerpts) == 6
    assert len(opened) == 12


def test_an_ensemble_is_frozen_into_the_index(small_yamnet, card, beeps, tmp_path):
    project = soundscene.Project(tmp_path / "both", "ensemble", window=2)
    project.add(card)
    small_yamnet.unlink()
    project.label(project.search(beeps, 6), "beeps")
    project.label([f"{file}@0-2" for file in card.iterdir()], "quiet")
    model = soundscene.train(project.folder)
    assert (model.system, model.classify(beeps).most_probable) == ("ensemble", "beeps")
