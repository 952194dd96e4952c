"""Field conditions, and when a model answers (unknown)."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly
from support import LABELS, RATE, noise, parse_csv, scene, tone, write_table, write_wav

import soundscene
from soundscene.training.alterations import ALTERATIONS, altered, cut_short, in_room, narrowed


@given(st.integers(1, len(ALTERATIONS)), st.integers(0, 1000), st.sampled_from([0, 1e-6, 1]))
def test_a_copy_keeps_its_shape_and_follows_its_seed(copy, seed, gain):
    windows = gain * noise(1, 16_000, channels=2)[None]
    first, again = (altered(windows, copy, 16_000, np.random.default_rng(seed)) for _ in range(2))
    assert (first.shape, first.dtype, np.isfinite(first).all()) == (windows.shape, np.float32, True)
    np.testing.assert_array_equal(first, again)


@given(st.integers(0, 1000))
def test_each_alteration_does_what_its_name_says(seed):
    generator, click = np.random.default_rng(seed), np.zeros((1, 32_000), np.float32)
    click[0, 4000] = 1
    echoes = np.square(in_room(click, 16_000, generator)[0])
    assert echoes[:3999].sum() < 1e-6 < echoes[6000:8000].sum() < echoes[4001:6000].sum()
    clicks = np.flatnonzero(cut_short(click, 16_000, generator)[0])
    assert len(clicks) >= 2
    assert len(set(np.diff(clicks))) == 1
    high = np.float32(tone(6000, 1, 16_000))[None]
    assert narrowed(high, 16_000, generator).std() < 1e-3 * high.std()


@pytest.mark.parametrize("label", LABELS)
def test_short_or_narrow_audio_is_right_or_unknown(model, label):
    audio = scene(label, 31, seconds=2)
    short = model.classify(audio[:, : RATE // 2], RATE)
    narrow = model.classify(resample_poly(audio, 8000, RATE, axis=1), 8000)
    assert {short.label, narrow.label} <= {label, "(unknown)"}
    assert (short.most_probable, narrow.most_probable) == (label, label)
    assert model.classify(audio[:, : RATE // 20], RATE).label == "(unknown)"
    assert model.classify(audio[:, : RATE // 20], RATE, unknown=False).label in LABELS


def near_rain(location):
    """Rain that throbs, which no distance tells from rain."""
    return scene("rain", 100 + location, seconds=2) * (1 + 0.6 * tone(3, 2, RATE))


def test_counter_examples_keep_out_what_resembles_a_label(model, own_scenes):
    for location in range(8):
        write_wav(own_scenes / "(Unknown)" / f"{location}.wav", near_rain(location))
    taught = soundscene.train(own_scenes)
    assert taught.labels == LABELS
    assert [model.classify(near_rain(n), RATE).label for n in range(10, 16)].count("rain") >= 3
    assert [taught.classify(near_rain(n), RATE).label for n in range(10, 16)].count("rain") <= 1
    rains = [taught.classify(scene("rain", n, seconds=2), RATE).label for n in range(10, 16)]
    assert rains.count("rain") >= len(rains) / 2


def test_evaluate_reports_what_the_saved_model_answers(cli, scenes, tmp_path):
    rows = [[scenes / f"{x}/{x}{n}.wav", x, "test" * (n > 5)] for x in LABELS for n in range(8)]
    for n in range(8):
        rows.append([write_wav(tmp_path / f"{n}.wav", near_rain(n)), "(unknown)", "test" * (n > 4)])
    data = write_table(tmp_path / "clips.csv", [["file", "label", "split"], *rows])
    model = soundscene.train(data)
    pairs = [(label, model.classify(file).label) for file, label, split in rows if split]
    known = [(label, said) for label, said in pairs if label != "(unknown)"]
    reported = json.loads(cli("evaluate", data, "--json").out)["results"][0]["rejections"]
    assert reported["rejected"] == pytest.approx(np.mean([s == "(unknown)" for _, s in known]))
    alarms = [said != "(unknown)" for label, said in pairs if label == "(unknown)"]
    assert (reported["counter_examples"], reported["false_alarms"]) == (3, np.mean(alarms))


def test_a_threshold_sets_the_least_confidence(cli, model, model_file, scenes):
    clip = scenes / "rain/rain0.wav"

    def answer(*options):
        return parse_csv(cli("classify", model_file, clip, "--format", "csv", *options).out)[0]

    assert list(answer())[-1] == "novelty"
    assert float(answer()["novelty"]) == pytest.approx(model.classify(clip).novelty, abs=1e-3)
    assert answer("--threshold", "1")["label"] == "(unknown)"
    assert answer("--threshold", "1", "--threshold", "rain=0.1")["label"] == "rain"
    assert answer("--threshold", "cafe=1")["label"] == "rain"
    assert 'Did you mean "rain"' in cli("classify", model_file, clip, "--threshold", "rian=1").err
    assert "from 0 to 1" in cli("classify", model_file, clip, "--threshold", "80").err


def test_people_get_no_percentage_for_unknown_or_silence(cli, model_file, tmp_path):
    write_wav(tmp_path / "beep.wav", tone(1000, 2, RATE))
    write_wav(tmp_path / "nothing.wav", np.zeros(2 * RATE))
    table = cli("classify", model_file, "beep.wav", "nothing.wav", "--format", "table").out
    assert ("(unknown)" in table, "(silence)" in table, "%" in table) == (True, True, False)


def test_a_brief_scene_stays_if_the_model_is_sure_of_it(model):
    parts = [("forest", 10), ("cafe", 2), ("forest", 10)]
    audio = np.concatenate([scene(label, 1, take=1, seconds=s) for label, s in parts], axis=1)
    assert "cafe" in [segment.label for segment in model.timeline(audio, RATE)]
    assert [segment.label for segment in model.timeline(audio, RATE, min_duration=6)] == ["forest"]


def test_train_advises_counter_examples_and_info_qualifies_its_count(cli, scenes):
    trained = cli("train", scenes, "-o", "m.onnx")
    assert "(unknown)" in trained.out + trained.err
    assert "features" in cli("info", "m.onnx").out
