"""The report, in a real browser."""

import shutil

import numpy as np
import pytest
from support import RATE, noise, scene, tone, write_table, write_wav

LONG = "a label whose name goes on and on and far past the width of any phone"
NAMES = [f"{LONG} 1", f"{LONG} 2", "鸟鸣", *(f"label {number:02}" for number in range(47))]


def test_the_report_is_offline_and_keeps_text_as_text(cli, own_scenes, page, tmp_path):
    hostile = "<img src=x onerror=alert(1)> $x^$"
    (own_scenes / "cafe").rename(own_scenes / hostile)
    write_wav(own_scenes / "forest/<b>wrong.wav", scene("rain", 30))
    for number in range(25):
        (own_scenes / f"rain/broken{number}.wav").write_text("no audio")
    cli("evaluate", own_scenes, "--report", "report.html")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    assert hostile in page.inner_text(".matrix")
    assert "forest/<b>wrong.wav" in page.inner_text(".mistakes")
    assert page.inner_text("summary") == "25 problems with the input"
    assert page.locator("details li").count() == 25
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.wait_for_function("() => document.querySelector('audio').duration > 1")
    assert page.errors == []
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]


@pytest.fixture
def fifty(cli, page, tmp_path):
    """Two clips for each of 50 labels. Both of the last label's are wrong, and one of the first's.

    The second entry lacks those of the last label. The very last clip is silent for twelve seconds.
    """
    truth = [(f"{number}.wav", NAMES[number // 2]) for number in range(100)]
    write_wav(tmp_path / "0.wav", noise(3))
    write_wav(tmp_path / "98.wav", np.concatenate([np.zeros(12 * RATE), tone(900, 4, RATE)]))
    shutil.copy(tmp_path / "98.wav", tmp_path / "99.wav")
    said = dict(truth) | {"0.wav": NAMES[1], "98.wav": NAMES[2], "99.wav": NAMES[2]}
    for name, rows in {"truth": truth, "all": said.items(), "most": truth[:98]}.items():
        write_table(tmp_path / f"{name}.csv", [("file", "label"), *rows])
    options = ["--predictions", "all.csv", "--predictions", "most.csv", "--report", "r.html"]
    cli("evaluate", "truth.csv", *options)
    page.goto((tmp_path / "r.html").as_uri())
    yield page
    assert page.errors == []


def test_fifty_labels_can_be_read_on_a_phone(fifty):
    fifty.set_viewport_size({"width": 390, "height": 800})
    matrix = fifty.locator(".matrix").first
    assert sorted(matrix.locator("tbody th span").all_inner_texts()) == sorted(NAMES)
    assert sorted(matrix.locator("td.wrong").all_inner_texts()) == ["1", "2"]
    assert fifty.locator(".scores .weak").first.inner_text().startswith(NAMES[0])
    edges = "(cells) => Math.max(...cells.map((cell) => cell.getBoundingClientRect().right))"
    assert fifty.locator(".scores td").evaluate_all(edges) < 390
    assert fifty.evaluate("document.documentElement.scrollWidth") <= 390


def test_entries_that_cover_different_clips_are_explained_and_named(fifty):
    assert "from the 98 clips that both do, where they score 100.0% and 99.0%" in fifty.content()
    assert fifty.inner_text("summary").startswith("most.csv: 1 problem")


def test_mistakes_without_probabilities_go_by_frequency_and_can_be_heard(fifty):
    assert "most confident" not in fifty.inner_text("main")
    assert "98.wav, from 6 s" in fifty.inner_text("figure")
    fifty.click("h1")
    both = """async (players) => {
        for (const each of players) await each.play();
        return players.map((each) => each.paused);
    }"""
    assert fifty.locator("audio").evaluate_all(both) == [True, False]


def test_the_report_has_a_dark_theme_and_prints_in_light_with_its_bars(fifty):
    def style(selector, name):
        return fifty.eval_on_selector(selector, f"(part) => getComputedStyle(part).{name}")

    fifty.emulate_media(color_scheme="dark")
    assert style("body", "backgroundColor") == "rgb(15, 19, 26)"
    fifty.click("#theme")
    assert style("body", "backgroundColor") == "rgb(244, 246, 249)"
    fifty.click("#theme")
    fifty.emulate_media(media="print")
    assert (style("body", "color"), style(".bar i", "printColorAdjust")) == (
        "rgb(28, 36, 48)",
        "exact",
    )
