"""Tags from training to their outputs."""

import json
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from serving import call, form, serving
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_score
from sounds import RATE, TAGS, in_turn, sound
from support import COMMAND, FIXTURES, parse_csv, shares, wav_bytes, write_table, write_wav

import soundscene
from soundscene import SoundsceneError
from soundscene.training.tags import tagger

STORY = ((10, "hum"), (10, "hum", "hiss"), (10,), (2, "beeps"), (8,))


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return write_wav(
        tmp_path_factory.mktemp("story") / "20240601_055945.wav", in_turn(*STORY), RATE
    )


@pytest.fixture
def with_test_split(tag_folders, tmp_path):
    rows = [[path, path.parent.name, "train"] for path in sorted(tag_folders.glob("*/*"))]
    for take, tags in enumerate([[], ["hum"], ["hum", "beeps"], ["hiss", "beeps"], ["hiss"]]):
        path = write_wav(tmp_path / f"{take}.wav", sound(tags, 70 + take, 2 + take), RATE)
        rows.append([path, ";".join(tags), "test"])
    return write_table(tmp_path / "clips.csv", [["file", "tags", "split"], *rows])


@pytest.mark.parametrize("tags", [(), ("hum",), ("beeps", "hum"), TAGS], ids=str)
def test_clean_examples_teach_sounds_that_overlap(tag_model, tags):
    assert tag_model.classify(sound(tags, 99), RATE).tags == tags


def test_plain_onnxruntime_gives_the_same(tag_model):
    session, audio = onnxruntime.InferenceSession(tag_model.content), sound(TAGS[:2], 99)
    stated = session.get_modelmeta().custom_metadata_map
    assert (stated["format_version"], stated["task"]) == ("2", "tags")
    assert json.loads(stated["thresholds"]) == list(tag_model.thresholds.values())
    (plain,) = session.run(None, {"waveform": audio[None, None]})[0]
    np.testing.assert_allclose(plain, shares(tag_model.classify(audio, RATE)), atol=1e-4)
    assert plain.sum() > 1.5


def test_a_file_of_format_2_still_gives_its_tags():
    model = soundscene.load(FIXTURES / "format2.onnx")
    expected = json.loads((FIXTURES / "format2.json").read_text())
    prediction = model.classify(FIXTURES / "format2.flac")
    assert (list(prediction.tags), model.thresholds) == (expected["tags"], expected["thresholds"])
    assert prediction.probabilities == pytest.approx(expected["probabilities"], abs=1e-4)


@pytest.mark.parametrize("change", [{"thresholds": "[0.5]"}, {"thresholds": "7"}, {"task": "x"}])
def test_damaged_thresholds_are_named(tag_model, change):
    graph = onnx.load_from_string(tag_model.content)
    onnx.helper.set_model_props(graph, {p.key: p.value for p in graph.metadata_props} | change)
    with pytest.raises(SoundsceneError, match="damaged metadata"):
        soundscene.Model(graph.SerializeToString())


@pytest.mark.parametrize("system", ["texture", "ensemble"])
def test_cross_validation_scores_what_the_saved_file_gives(with_test_split, small_yamnet, system):
    model = soundscene.train(with_test_split, system)
    result = soundscene.evaluate(with_test_split, system)
    saved = soundscene.evaluate(with_test_split, model=model)
    ours, theirs = result.predictions, saved.predictions
    np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-4)
    np.testing.assert_array_equal(ours.is_given, theirs.is_given)
    expected = average_precision_score(ours.truth, ours.probabilities)
    assert result.interval[0] < result.mean_average_precision == pytest.approx(expected)


def test_no_mixture_is_learnt_by_a_head_that_is_tested_on_part_of_it(tag_folders, monkeypatch):
    made, fit = [], tagger.fit_tag_head

    def spy(vectors, tags, splits, **options):
        made.extend(splits)
        return fit(vectors, tags, splits, **options)

    def with_rows(*arguments):
        made.append(fitted := tagger.fit_tagger(*arguments))
        return fitted

    monkeypatch.setattr(tagger, "fit_tag_head", spy)
    monkeypatch.setattr("soundscene.api.fit_tagger", with_rows)
    soundscene.train(tag_folders, tags=True)
    *splits, fitted = made
    assert len(splits) == 5
    for train, test in splits:
        assert test[fitted.originals :].sum() > 50
        assert not np.intersect1d(fitted.rows.sources[train], fitted.rows.sources[test]).size


def test_evaluate_writes_scores_predictions_and_a_report(cli, with_test_split, tmp_path, page):
    outputs = ["--save-predictions", "p.csv", "--report", "r.html"]
    (first,) = json.loads(cli("evaluate", with_test_split, "--json", *outputs).out)["results"]
    assert first.keys() >= {"mean_average_precision", "macro_f1", "interval", "per_class"}
    assert {tag: own["clips"] for tag, own in first["per_class"].items()} == dict.fromkeys(TAGS, 2)
    rows = parse_csv((tmp_path / "p.csv").read_text())
    rows[0] |= {"tags": "hum", "p_hum": "1"}
    write_table(tmp_path / "worse.csv", [list(rows[0]), *(row.values() for row in rows)])
    options = ["--predictions", "p.csv", "--predictions", "worse.csv", "--report", "r.html"]
    assert "p.csv leads worse.csv" in cli("evaluate", with_test_split, *options).out
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator(".tag polyline").count() == 6
    assert "False alarm at 100%" in page.inner_text("figure:has(audio):has(img)")
    assert page.errors == []
    assert "fuse takes scenes" in cli("fuse", "p.csv", "worse.csv").err


def test_what_cannot_give_tags_says_so_in_one_line(
    cli, with_test_split, model_file, tag_model_file
):
    for arguments, cause in {
        ("train", "missing", "--tags", "-o", "m.onnx", "--system", "xu2017"): "cannot learn tags",
        ("evaluate", with_test_split, "--model", model_file): "cannot be scored on tags",
        ("train", with_test_split.parent / "0.wav", "--partial", "-o", "m.onnx"): "no labelled",
        ("classify", tag_model_file, "0.wav", "-o", "a.tsv"): "For tags, write a .csv",
    }.items():
        finished = cli(*arguments)
        assert (finished.status > 0, cause in finished.err.splitlines()[-1]) == (True, True)


def test_classify_lists_the_tags_and_keeps_a_corrected_table(cli, tag_model_file, story, tmp_path):
    quiet = write_wav(tmp_path / "quiet.wav", np.zeros(RATE), RATE)
    text = cli("classify", tag_model_file, story, quiet, "--format", "csv").out
    assert text.startswith("file,tags,p_beeps,p_hiss,p_hum\n")
    assert [row["tags"] for row in parse_csv(text)] == ["beeps;hiss;hum", ""]
    strict = cli("classify", tag_model_file, story, "--threshold", "hum=1", "--format", "jsonl")
    assert json.loads(strict.out)["tags"] == ["beeps", "hiss"]
    for content, status in ((text, 0), (text.replace("beeps;hiss;hum", "owl"), 1)):
        (tmp_path / f"{status}.csv").write_text(content)
        assert cli("classify", tag_model_file, quiet, "-o", f"{status}.csv").status == status


def test_a_timeline_has_overlapping_rows_and_covers_every_second(cli, tag_model_file, story):
    finished = cli("timeline", tag_model_file, story, "--format", "csv", "--plot", "t.png")
    rows = [(r["label"], float(r["start"]), float(r["end"])) for r in parse_csv(finished.out)]
    expected = [("hum", 0, 20), ("hiss", 10, 20), ("(none)", 20, 30), ("beeps", 30, 32)]
    expected.append(("(none)", 32, 40))
    assert [row[0] for row in rows] == [row[0] for row in expected]
    np.testing.assert_allclose([r[1:] for r in rows], [r[1:] for r in expected], atol=1)
    assert (rows[2][1], rows[2][2], rows[4][1:]) == (
        max(rows[0][2], rows[1][2]),
        rows[3][1],
        (rows[3][2], 40),
    )
    for file_format, lines in (("audacity", 5), ("raven", 6)):
        assert (
            cli("timeline", tag_model_file, story, "--format", file_format).out.count("\n") == lines
        )
    assert "beeps" not in cli("timeline", tag_model_file, story, "--min-duration", "5").out


def test_listen_gives_each_windows_tags(tag_model_file):
    audio = wav_bytes(in_turn((2, "hum", "hiss"), (2,)), RATE)
    command = [*COMMAND, "listen", tag_model_file, "--input", "-", "--hop", "2"]
    lines = subprocess.check_output(command, input=audio).splitlines()
    assert [json.loads(line)["tags"] for line in lines] == [["hiss", "hum"], []]


def test_the_server_and_its_page_show_tags(tag_model_file, story, page):
    with serving(tag_model_file) as server:
        assert call(server, "/v1/classify", form(story.read_bytes()))[1]["tags"] == list(TAGS)
        page.goto(server.url)
        page.wait_for_selector("#drop")
        page.set_input_files("#files", story)
        page.wait_for_selector(".lanes span")
        for _ in range(15):
            page.press(".viewer .stage", "ArrowRight")
        assert page.locator(".lanes .lane").count() == 3
        assert (page.inner_text("#label"), page.errors) == ("hum, hiss", [])


def test_the_estimator_takes_a_column_for_each_tag(tag_folders):
    paths = sorted(tag_folders.glob("*/*"), key=lambda path: path.name)
    truth = np.array([[path.parent.name == tag for tag in TAGS] for path in paths], float)
    assert cross_val_score(soundscene.SceneClassifier(), paths, truth, cv=2).min() > 0.9
    truth[:4, 0] = np.nan
    fitted = soundscene.SceneClassifier(input_rate=RATE).fit(paths, truth)
    assert fitted.predict([sound(["hum", "beeps"], 99)]).tolist() == [[1, 0, 1]]


def test_sample_files_excerpts_under_their_tags(tag_model, story, tmp_path):
    excerpts = soundscene.sample(story, tmp_path, 20, model=tag_model).excerpts
    assert {path.parent.name for path in excerpts} == {"hum", "hiss;hum", "beeps", "(none)"}
    assert soundscene.train(tmp_path, tags=True).labels == TAGS
