import shutil
from pathlib import Path

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import LABELS, RATE, noise, scene, write_table, write_wav

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.clips import Clip, Dataset
from soundscene.data.corpus.protocol import evaluation_protocol
from soundscene.data.corpus.reading import as_listed, read_corpus
from soundscene.data.corpus.splits import grouped_splits
from soundscene.data.readers.layouts import read_dataset


def groups_of(*names, group_by="auto"):
    clips = tuple(Clip(path=Path(name), name=f"park/{name}", label="park") for name in names)
    return as_listed(Dataset(Path(), clips), group_by).groups.tolist()


@pytest.mark.parametrize(
    "names",
    [
        ("park-lyon-12-1-a.wav", "park-lyon-12-2-b.wav", "park-lyon-13-3-a.wav"),
        ("b020_90_100.wav", "b020_0_10.wav", "b021_0_10.wav"),
        ("1-22694-A.ogg", "1-22694-B.ogg", "1-60997-A.ogg"),
        ("100032-3-0-0.wav", "100032-3-0-1.wav", "100263-2-0-1.wav"),
        ("monday/1.wav", "monday/2.wav", "tuesday/1.wav"),
        ("walk_part1.wav", "walk_part2.wav", "ride_part1.wav"),
        ("A_20240531_220000.wav", "A_20240531_221000.wav", "B_20240531_221000.wav"),
        ("20240531_220000.wav", "20240531_221000.wav", "20240531_233000.wav"),
        ("20240531_234000.wav", "20240531_235000.wav", "20240601_000000.wav"),
    ],
)
def test_the_usual_signs_put_one_take_in_one_group(names):
    assert groups_of(*names) == [0, 0, 1]
    assert groups_of(*names, group_by="file") == [0, 1, 2]


def test_plain_numbering_is_no_sign_of_one_take():
    assert groups_of("clip_01.wav", "clip_02.wav", "2024-05-31-1.wav", "2024-06-02-1.wav") == [
        0,
        1,
        2,
        3,
    ]


def test_copies_are_found_whatever_their_codec_rate_or_gain(tmp_path):
    original = scene("cafe", 0)
    write_wav(tmp_path / "x/a.wav", original)
    write_wav(tmp_path / "x/b.wav", original.mean(axis=0) / 4)
    write_wav(tmp_path / "x/c.wav", soxr.resample(original.T, RATE, 16_000).T, 16_000)
    write_audio(tmp_path / "x/d.mp3", original, RATE)
    write_audio(tmp_path / "x/e.m4a", original, RATE)
    write_wav(tmp_path / "x/f.wav", scene("cafe", 0, take=1))
    assert read_corpus(read_dataset(tmp_path)).copies.tolist() == [0, 0, 0, 0, 0, 1]


def test_esc10_has_one_pair_of_copies(real_data):
    # Its credits name them FireBurning.wav and FireBurning_v2.wav.
    corpus = read_corpus(read_dataset(real_data / "esc10"))
    paired = np.flatnonzero(np.bincount(corpus.copies)[corpus.copies] > 1)
    assert [corpus.clips[index].path.stem for index in paired] == ["2-28314-A", "2-30322-A"]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 11))), st.integers(0, 9))
def test_no_group_straddles_a_split_and_every_tested_label_is_trained(clips, seed):
    # Two labels have six groups to themselves, so there is always something to test.
    testable = [(label, 20 + 6 * label + place) for label in (0, 1) for place in range(6)]
    targets, groups = np.array(testable + clips).T
    splits = grouped_splits(targets, groups, 5, seed)
    tested = [index for split in splits for index in split.test]
    assert len(splits) >= 4
    assert set(tested) >= set(range(len(testable)))
    assert len(tested) == len(set(tested))
    for split in splits:
        assert not set(groups[split.train]) & set(groups[split.test])
        assert set(targets[split.train]) == set(targets)


def test_a_copy_across_the_users_folds_is_left_out_of_training(own_scenes):
    shutil.copy(own_scenes / "cafe/cafe0.wav", own_scenes / "cafe/again.wav")
    rows = [[f"{label}/{label}{n}.wav", label, n % 2] for label in LABELS for n in range(8)]
    rows = [["file", "label", "fold"], *rows, ["cafe/again.wav", "cafe", 1]]
    corpus = read_corpus(read_dataset(write_table(own_scenes / "clips.csv", rows)))
    protocol = evaluation_protocol(corpus, seed=0)
    assert [(len(s.train), len(s.test)) for s in protocol.splits] == [(12, 12), (11, 13)]
    assert "left out of training" in protocol.notes[0]


def test_a_label_with_one_group_is_said_to_be_untested(own_scenes):
    for take in range(3):
        write_wav(own_scenes / f"beach/one day/{take}.wav", scene("beach", 0, take, seconds=2))
    result = soundscene.evaluate(own_scenes)
    assert set(result.per_class) == set(LABELS)
    assert 'Not scored: "beach"' in result.notes[0]


def test_check_finds_each_kind_of_fault(own_scenes):
    (own_scenes / "cafe/broken.wav").write_bytes(b"nothing")
    write_wav(own_scenes / "cafe/silent.wav", np.zeros(RATE))
    write_wav(own_scenes / "rain/clipped.wav", scene("rain", 9, seconds=2) * 30)
    write_wav(own_scenes / "rain/short.wav", noise(0.1))
    shutil.copy(own_scenes / "forest/forest0.wav", own_scenes / "forest/twin.wav")
    write_wav(own_scenes / "Rain_/one.wav", scene("rain", 10, seconds=2))
    for location in range(5):
        write_wav(own_scenes / f"beach/{location}.wav", scene("beach", location, seconds=2), 16_000)
    found = {(each.kind, each.files[0]) for each in soundscene.check(own_scenes)}
    assert found >= {
        ("unreadable", "cafe/broken.wav"),
        ("silent", "cafe/silent.wav"),
        ("clipped", "rain/clipped.wav"),
        ("short", "rain/short.wav"),
        ("duplicate", "forest/forest0.wav"),
        ("similar_labels", "Rain_/one.wav"),
        ("rare_label", "Rain_/one.wav"),
        ("format_cue", "beach/0.wav"),
    }


def test_check_finds_a_wrong_label_and_a_group_across_folds(real_data, tmp_path):
    labels = ("rain", "rooster", "clock_tick")
    rows = [
        [path, label, path.stem[0]]
        for label in labels
        for path in sorted((real_data / "esc10" / label).iterdir())
    ]
    rows[40][1], rows[-1][2] = "rain", "1"
    rows.append([rows[-1][0], "rooster", "2"])
    findings = soundscene.check(write_table(tmp_path / "a.csv", [["file", "label", "fold"], *rows]))
    by_kind = {kind: [f for f in findings if f.kind == kind] for kind in {f.kind for f in findings}}
    assert (str(rows[40][0]),) in [each.files for each in by_kind["mislabelled"]]
    assert str(rows[-1][0]) in by_kind["group_across_folds"][0].files
    assert "different labels" in by_kind["duplicate"][0].message


def test_clean_data_has_no_findings(cli, scenes):
    assert cli("check", scenes, "--json").out.split() == ["{", '"findings":', "[]", "}"]


def recorded_at(minutes):
    """A clip at each of those minutes of one day, under one of two labels."""
    names = [f"A_20240531_{minute // 60:02}{minute % 60:02}00.wav" for minute in minutes]
    clips = (Clip(path=Path(name), name=name, label="ab"[n % 2]) for n, name in enumerate(names))
    return as_listed(Dataset(Path(), tuple(clips)))


@given(st.sets(st.integers(0, 24 * 60 - 1), min_size=1, max_size=200))
def test_a_block_of_recorder_time_is_a_run_of_under_an_hour(chosen):
    minutes = np.array(sorted(chosen))
    groups = recorded_at(minutes).groups
    assert (np.diff(groups) >= 0).all()
    assert max(np.ptp(minutes[groups == group]) for group in set(groups)) < 60


def test_a_block_ends_between_bursts_and_not_inside_one():
    bursts = [start + minute for start in range(13, 720, 15) for minute in range(4)]
    groups = recorded_at(bursts).groups.reshape(-1, 4)
    assert (groups == groups[:, :1]).all()
    assert groups.max() + 1 >= 12


def test_an_unbroken_recording_trains_on_no_minute_beside_a_tested_one():
    splits = evaluation_protocol(recorded_at(range(720)), seed=0).splits
    assert sum(len(split.test) for split in splits) == 720
    for split in splits:
        assert np.abs(split.train[:, None] - split.test).min() > 5
        assert len(split.train) > 400


def test_neighbouring_minutes_of_one_site_are_one_group_whatever_their_labels():
    names = ["a/north/20240531_060000.wav", "b/north/20240531_060100.wav"]
    names += ["b/south/20240531_060100.wav"]
    clips = tuple(Clip(path=Path(name), name=name, label=name[0]) for name in names)
    assert as_listed(Dataset(Path(), clips)).groups.tolist() == [0, 0, 1]


def test_excerpts_stay_with_their_source_when_both_are_data(tmp_path):
    for label in ("cafe", "rain"):
        write_wav(tmp_path / f"whole/{label}/{label}.wav", scene(label, 0, seconds=12))
    soundscene.sample(tmp_path / "whole/rain", tmp_path / "cuts", 2)
    assert read_corpus(read_dataset([tmp_path / "whole", tmp_path / "cuts"])).groups.tolist() == [
        0, 1, 1, 1,
    ]  # fmt: skip


@pytest.mark.parametrize("folder", ["train/train", "park/train", "train/park"])
def test_a_split_folder_is_not_one_take(folder):
    label = "park" if "park" in folder else "train"
    names = [f"{folder}/{name}" for name in ("1.wav", "2.wav", "day/1.wav", "day/2.wav")]
    clips = tuple(Clip(path=Path(name), name=name, label=label, split="train") for name in names)
    assert as_listed(Dataset(Path(), clips)).groups.tolist() == [0, 1, 2, 2]
