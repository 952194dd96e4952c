"""The page of `serve` in a real browser, and the sound and pictures that it is given."""

import base64
import csv
import io
import wave
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect
from serving import ask, call, form, serving
from support import LABELS, RATE, parse_csv, scene, tone, wav_bytes

from soundscene.audio.encode import write_audio

# Lets a test reach the fake microphone's track and its audio context.
SPY = """
const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wish) => {
  const stream = await ask(wish);
  window.track = stream.getAudioTracks()[0];
  return stream;
};
const source = AudioContext.prototype.createMediaStreamSource;
AudioContext.prototype.createMediaStreamSource = function (stream) {
  window.heard = this;
  return source.call(this, stream);
};
"""


@pytest.fixture(scope="module")
def server(model_file):
    with serving(model_file) as process:
        yield process


@pytest.fixture
def opened(server, page):
    page.add_init_script(SPY)
    page.goto(server.url)
    page.wait_for_selector("#drop")
    yield page
    assert page.errors == []
    assert all(url.removeprefix("blob:").startswith(server.url) for url in page.requested)


def upload(name, content):
    return {"name": name, "mimeType": "", "buffer": content}


def kept(server, content):
    status, analysis = call(server, "/v1/analysis?keep=true", form(content))
    assert status == 200, analysis
    return f"/v1/recordings/{analysis['recording']}"


def samples_of(content):
    with wave.open(io.BytesIO(content)) as file:
        samples = np.frombuffer(file.readframes(-1), "<i2")[:: file.getnchannels()]
        return samples, file.getframerate()


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a"])
def test_sound_and_picture_come_from_the_place_that_is_asked_for(server, tmp_path, suffix):
    rising = np.concatenate([tone(300 + 100 * second, 1, RATE, 0.01) for second in range(40)])
    write_audio(path := tmp_path / f"rising.{suffix}", rising, RATE)
    recording = kept(server, path.read_bytes())
    samples, rate = samples_of(ask(server, f"{recording}/sound?start=31.1&end=31.9")[1])
    assert np.abs(np.fft.rfft(samples, rate)).argmax() == pytest.approx(3400, abs=2)
    assert (len(samples), np.abs(samples).max() > 32_000) == (round(0.8 * RATE), True)
    picture = ask(server, f"{recording}/picture?start=30&end=32&columns=100")[1]
    image = np.frombuffer(base64.b64decode(picture["pixels"]), "u1").reshape(-1, picture["columns"])
    pitches = np.array(picture["hertz"])[image.argmax(axis=0)]
    times = np.linspace(picture["start"], picture["end"], picture["columns"])
    assert times[np.argmax(pitches > 3350)] == pytest.approx(31, abs=0.08)
    assert ask(server, recording, method="DELETE")[0] == 204
    assert ask(server, f"{recording}/sound?start=0&end=1")[0] == 404


def test_every_format_that_is_decoded_can_be_played(server, real_data):
    with (real_data / "formats/expected.tsv").open() as table:
        names = [row["file"] for row in csv.DictReader(table, delimiter="\t")]
    for name in set(names) - {"video_no_sound.mov"}:
        recording = kept(server, (real_data / "formats" / name).read_bytes())
        samples, rate = samples_of(ask(server, f"{recording}/sound?start=0&end=10")[1])
        assert (len(samples) > 0, 8000 <= rate <= 48_000) == (True, True), name
        assert ask(server, f"{recording}/picture?start=0&end=10")[0] == 200, name


def test_the_page_plays_zooms_and_downloads_a_long_recording(opened, walk):
    opened.set_input_files("#files", upload('a "quoted" walk.wav', walk.read_bytes()))
    expect(opened.locator("#label")).to_have_text("cafe")
    opened.click("#segments li:nth-child(2) button")
    bars = [row.split() for row in opened.locator("#bars div").all_inner_texts()]
    assert max(bars, key=lambda row: int(row[1][:-1]))[0] == "forest"
    expect(opened.locator(".clock")).to_contain_text("0:21")
    opened.keyboard.press(" ")
    expect(opened.locator(".viewer .primary")).to_have_text("Play")
    assert opened.inner_text(".clock") > "0:21"
    with opened.expect_response("**/picture*") as closer:
        opened.press(".viewer .stage", "+")
    assert closer.value.json()["end"] - closer.value.json()["start"] == pytest.approx(30, abs=0.1)
    opened.keyboard.press("End")
    assert (opened.inner_text("#label"), opened.inner_text(".clock")) == ("rain", "1:00 / 1:00")
    texts = []
    for button in ("Download CSV", "Audacity labels"):
        with opened.expect_download() as download:
            opened.click(f"text={button}")
        texts.append(download.value.path().read_text())
    assert [(row["file"], row["label"]) for row in parse_csv(texts[0])] == [
        ('a "quoted" walk.wav', label) for label in LABELS
    ]
    assert tuple(line.split("\t")[2] for line in texts[1].splitlines()) == LABELS


def test_silence_is_explained_on_a_phone_and_a_name_stays_text(opened):
    name = "<img src=x onerror=alert(1)>.wav"
    opened.set_viewport_size({"width": 360, "height": 700})
    opened.set_input_files("#files", upload(name, wav_bytes(np.zeros(4 * RATE))))
    expect(opened.locator("#label")).to_have_text("(silence)")
    assert (opened.inner_text("#title"), opened.is_visible("#bars")) == (name, False)
    assert "nothing to judge" in opened.inner_text("#explanation")
    assert opened.evaluate("document.documentElement.scrollWidth") <= 360
    opened.click("#theme")
    assert opened.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 26)"


def test_a_dropped_folder_is_listed_and_its_files_can_be_removed(opened, tmp_path, scenes):
    (tmp_path / "card/day").mkdir(parents=True)
    for name in ("card/a.wav", "card/day/b.WAV", "card/notes.txt", "card/broken.wav"):
        content = b"words" if "o" in name[5:] else (scenes / "rain/rain0.wav").read_bytes()
        (tmp_path / name).write_bytes(content)
    browser = opened.context.new_cdp_session(opened)
    dragged = {"items": [], "files": [str(tmp_path / "card")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": dragged})
    expect(opened.locator("#tally")).to_have_text("3 recordings")
    assert opened.locator("#uploads b").all_inner_texts() == ["a.wav", "broken.wav", "b.WAV"]
    assert "not audio" in opened.inner_text("#uploads .failed")
    opened.errors.pop()  # The browser's own note of the refusal.
    with opened.expect_request(lambda request: request.method == "DELETE"):
        opened.click("[aria-label='Remove a.wav']")
    assert (opened.inner_text("#tally"), opened.is_visible("#result")) == ("2 recordings", False)


def test_an_upload_that_the_server_has_let_go_is_sent_again(opened, server, walk):
    with opened.expect_response("**/analysis*") as first:
        opened.set_input_files("#files", walk)
    opened.wait_for_selector(".stage[aria-busy=false]")
    ask(server, f"/v1/recordings/{first.value.json()['recording']}", method="DELETE")
    opened.click("#segments li:nth-child(3) button")
    expect(opened.locator(".clock")).to_contain_text("0:41")
    opened.errors[:] = [error for error in opened.errors if "404" not in error]


@pytest.mark.parametrize(
    ("end", "words"),
    [
        ("document.getElementById('microphone').click()", "Not listening"),
        ("track.stop()", "Not listening"),
        ("heard.suspend()", "No sound is coming in"),
    ],
    ids=["stopped", "unplugged", "stalled"],
)
def test_the_microphone_outlasts_an_upload_and_leaves_no_label_at_its_end(opened, end, words):
    opened.click("#microphone")
    opened.wait_for_selector("#band span", state="attached")
    opened.set_input_files("#files", upload("rain.wav", wav_bytes(scene("rain", 0))))
    opened.wait_for_selector("#uploads li > button:enabled:has(b)")
    assert opened.inner_text("#title") == "Microphone"
    assert opened.inner_text("#label") in (*LABELS, "(unknown)", "(silence)")
    opened.evaluate(end)
    expect(opened.locator("#label")).to_have_text(words)
    assert not opened.is_visible("#bars")


def test_any_token_can_be_typed_or_linked_and_a_new_one_is_asked_for(model_file, page, walk):
    with serving(model_file, "--token", "ü+ключ") as first:
        page.goto(first.url)
        page.fill("#token", "“wrong”")
        page.press("#token", "Enter")
        expect(page.locator("#token-problem")).to_have_text("That token is wrong.")
        page.goto(f"{first.url}#token={quote('ü+ключ', safe='+')}")
        page.wait_for_selector("#drop")
    with serving(model_file, "--token", "new", "--port", str(first.port)):
        page.set_input_files("#files", walk)
        page.fill("#token", "new")
        page.press("#token", "Enter")
        page.wait_for_selector("#sign-in", state="hidden")
