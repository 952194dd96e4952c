import io
import struct

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import noise, parse_csv, tone, wav_bytes, write_wav

from soundscene import SoundsceneError, read_audio
from soundscene.audio.decode import open_decoder
from soundscene.audio.decoders import FfmpegDecoder
from soundscene.audio.encode import encode, write_audio
from soundscene.audio.find import find_recordings
from soundscene.audio.mp3 import has_even_frames
from soundscene.audio.pcm import Pcm
from soundscene.audio.recording import Recording
from soundscene.audio.riff import read_wav_header
from soundscene.audio.samples import as_samples, mix
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import Window, converted, cover, slide


def test_every_format_decodes_to_its_length_and_level(real_data):
    expected = parse_csv((real_data / "formats/expected.tsv").read_text(), "\t")
    for row in (row for row in expected if row["seconds"]):
        with open_decoder(real_data / "formats" / row["file"]) as decoder:
            samples, rate = decoder.in_memory().samples, decoder.sample_rate
        assert (rate, len(samples)) == (int(row["sample_rate"]), int(row["channels"])), row
        assert samples.shape[1] / rate == pytest.approx(float(row["seconds"]), abs=1e-3), row
        level = np.sqrt(np.mean(samples.astype(float) ** 2))
        assert level == pytest.approx(float(row["rms"]), rel=0.01, abs=1e-6), row
        assert not any("damaged" in each for each in decoder.damage), row


def test_a_video_without_sound_is_named_as_such(real_data):
    with pytest.raises(SoundsceneError, match="no sound track"):
        read_audio(real_data / "formats/video_no_sound.mov")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"just some text", "not audio"),
        (wav_bytes(noise(1))[:30], "cut off"),
        (wav_bytes(np.zeros(0)), "no sound"),
        (wav_bytes(noise(1, 500), 500), "sample rate"),
        (wav_bytes(noise(0.01, channels=65)), "channels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(SoundsceneError, match=rf"bad\.wav.*{cause}"):
        read_audio(tmp_path / "bad.wav")


def test_nan_samples_are_refused(tmp_path):
    with (tmp_path / "nan.wav").open("wb") as file:
        encode(file, [np.array([[0.1, np.nan] * 4000])], 8000, "float")
    with pytest.raises(SoundsceneError, match="NaN"):
        read_audio(tmp_path / "nan.wav")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.wav\n",
    ],
)
def test_a_playlist_cannot_open_another_file(tmp_path, playlist):
    write_wav(tmp_path / "real.wav", noise(1))
    (tmp_path / "list.m3u8").write_text(playlist)
    with pytest.raises(SoundsceneError, match="not audio"):
        read_audio(tmp_path / "list.m3u8")


@pytest.mark.parametrize("stated", [0, 1000, 0xFFFFFFFF])
def test_a_wav_with_a_stale_size_is_read_to_its_real_end(tmp_path, stated):
    content = wav_bytes(noise(1, 8000), 8000)
    (tmp_path / "a.wav").write_bytes(content[:40] + struct.pack("<I", stated) + content[44:])
    assert read_audio(tmp_path / "a.wav")[0].shape == (1, 8000)


def test_a_cut_off_wav_is_used_and_reported(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_bytes(noise(1, 8000), 8000)[: 44 + 8001])
    with open_decoder(tmp_path / "a.wav") as decoder:
        assert decoder.in_memory().samples.shape == (1, 4000)
    assert decoder.damage == ["is cut off after 0.50 s"]


def test_a_wav_over_4_gib_is_read_to_its_end_and_no_further(tmp_path):
    content = wav_bytes(tone(440, 1, 8000), 8000, [(b"guan", b"Serial: 7")])
    with (tmp_path / "huge.wav").open("wb") as file:
        file.write(content[:44])
        file.seek(1 << 32, 1)
        file.write(content[44:])
    last_second, _ = read_audio(tmp_path / "huge.wav", start=(1 << 31) / 8000)
    np.testing.assert_allclose(last_second[0], tone(440, 1, 8000), atol=1e-4)


@pytest.mark.parametrize("filler", ["zeros", "noise"])
@pytest.mark.parametrize("suffix", ["flac", "mp3", "m4a"])
def test_damage_is_reported_and_does_not_shift_what_follows(tmp_path, suffix, filler):
    samples = 0.1 * noise(20, 32_000)
    samples[0, 15 * 32_000 : 16 * 32_000] += tone(1000, 1, 32_000)
    path = tmp_path / f"a.{suffix}"
    write_audio(path, samples, 32_000)
    content = bytearray(path.read_bytes())
    start, length = len(content) // 3, len(content) // 10
    content[start : start + length] = (
        bytes(length) if filler == "zeros" else np.random.default_rng(0).bytes(length)
    )
    path.write_bytes(content)
    with open_decoder(path) as decoder:
        decoded = decoder.in_memory().samples[0]
    onset = 12 + np.argmax(np.abs(decoded[12 * 32_000 :]) > 0.3) / 32_000
    assert onset == pytest.approx(15, abs=0.08)
    assert "damaged" in decoder.damage[0]


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_reading_a_part_equals_slicing_the_whole(tmp_path, suffix):
    write_audio(tmp_path / f"a.{suffix}", noise(8, 32_000, channels=2), 32_000)
    whole, rate = read_audio(tmp_path / f"a.{suffix}")
    part, _ = read_audio(tmp_path / f"a.{suffix}", start=4.5, end=6)
    np.testing.assert_allclose(part, whole[:, int(4.5 * rate) : 6 * rate], atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100])
def test_a_quick_seek_in_an_mp3_lands_on_the_very_sample(tmp_path, rate):
    write_audio(path := tmp_path / "even.mp3", noise(40, rate), rate)
    whole, _ = read_audio(path)
    assert has_even_frames(io.BytesIO(path.read_bytes()))
    assert not has_even_frames(io.BytesIO(path.read_bytes()[:-1000]))
    for start in range(3, 39, 3):
        part, _ = read_audio(path, start=start, end=start + 1)
        np.testing.assert_allclose(part, whole[:, start * rate : (start + 1) * rate], atol=1e-5)


def decoded(content, **options):
    with open_decoder(io.BytesIO(content), name="clip", **options) as decoder:
        facts = decoder.sample_rate, decoder.codec, decoder.seconds, decoder.damage
        return type(decoder), decoder.in_memory().samples.tolist(), facts


@given(st.sampled_from(["wav", "float"]), st.integers(1, 2), st.integers(1, 20_000), st.data())
def test_an_ordinary_wav_is_read_directly_and_as_ffmpeg_reads_it(kind, channels, samples, data):
    encode(content := io.BytesIO(), [noise(samples / 8000, 8000, channels=channels)], 8000, kind)
    part = {"start": data.draw(st.integers(0, samples - 1)) / 8000}
    part["end"] = data.draw(st.sampled_from([None, part["start"] + 0.5]))
    _, *direct = decoded(content.getvalue(), **part)
    assert decoded(content.getvalue(), through_ffmpeg=True, **part) == (FfmpegDecoder, *direct)


def test_only_what_is_plainly_sound_passes_ffmpeg_by():
    burst = np.zeros((2, 8000))
    burst[:, 100] = -1934 / 32_767, 19_999 / 32_767  # The two words that open an S/PDIF burst.
    with_id3 = wav_bytes(noise(1), chunks=[(b"id3 ", b"ID3\x03" + bytes(6))])
    for content, is_direct in (
        (wav_bytes(noise(1)), True),
        (with_id3, False),
        (wav_bytes(burst), False),
    ):
        file = io.BytesIO(content)
        assert bool(Pcm.of(file, read_wav_header(file))) == is_direct


def test_a_serial_that_ffmpeg_moved_into_a_wavs_tags_is_still_read(tmp_path):
    encoded_by = (b"LIST", b"INFOITCH\x18\0\0\0Sound Dev: 702T S#GR123\0")
    with open_decoder(path := write_wav(tmp_path / "a.wav", noise(1), chunks=[encoded_by])) as wav:
        assert Recording.of(path, wav).recorder == "GR123"


def test_folders_are_searched_for_recordings_alone(tmp_path):
    wanted = ["a b [1]:2.WAV", "sub/公園.Flac"]
    for name in (*wanted, "._a.wav", ".DS_Store", "notes.txt", "__MACOSX/a.wav"):
        write_wav(tmp_path / name, noise(0.1))
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    found = find_recordings(tmp_path)
    assert found == [tmp_path / name for name in wanted]
    assert read_audio(found[0])[0].shape == (1, 2205)


@pytest.mark.parametrize(
    "array",
    [
        np.array([[0.5, -0.5, 0], [0.25, 0, 0]]),
        np.array([[16_384, 8192], [-16_384, 0], [0, 0]], np.int16),
        np.array([[192, 64, 128], [160, 128, 128]], np.uint8),
        [[16_384, -16_384, 0], [8192, 0, 0]],
    ],
)
def test_arrays_are_taken_as_they_come(array):
    assert as_samples(array).tolist() == [[0.5, -0.5, 0], [0.25, 0, 0]]


def test_surround_is_mixed_by_its_layout():
    positions = ("FL", "FR", "FC", "LFE", "BL", "BR")
    left, right = mix(np.eye(6, dtype=np.float32), 2, positions)
    np.testing.assert_allclose(left / left[0], [1, 0, 0.7071, 0, 0.7071, 0], atol=1e-4)
    np.testing.assert_allclose(right / right[1], [0, 1, 0.7071, 0, 0, 0.7071], atol=1e-4)
    np.testing.assert_allclose(mix(np.eye(4), 2), [[0.25] * 4])


def test_streamed_resampling_equals_one_shot():
    samples = noise(4, 44_100)
    streamed = np.concatenate(list(converted(MemorySource(samples, 44_100), 16_000, 1)), axis=1)
    np.testing.assert_array_equal(streamed[0], soxr.resample(samples[0], 44_100, 16_000))


@given(st.lists(st.integers(0, 30), min_size=1, max_size=12), st.integers(1, 10))
def test_windows_do_not_depend_on_the_blocks(sizes, hop):
    signal = np.arange(sum(sizes) + 10, dtype=np.float32)[None]
    blocks = np.split(signal, np.cumsum(sizes), axis=1)
    windows = list(slide(blocks, Window(10, 1, 10), hop, ignored_tail=0))
    starts = sorted({*range(0, sum(sizes) + 1, hop), sum(sizes)})
    assert [(at, each[0].tolist()) for at, each in windows] == [
        (at, list(range(at, at + 10))) for at in starts
    ]


def test_a_short_clip_is_tiled_and_a_mono_one_duplicated():
    source = MemorySource(np.array([[1, 2, 3]], np.float32), 1000)
    ((_, batch),) = cover(source, Window(1000, 2, 7))
    assert batch.tolist() == [[[1, 2, 3, 1, 2, 3, 1]] * 2]
