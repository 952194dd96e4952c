"""A mix-down is the plain one, unless that would lose what is in the channels."""

import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import noise, tone, write_wav

from soundscene import features, read_audio
from soundscene.audio.mixing import mixed_blocks
from soundscene.audio.sources import MemorySource
from soundscene.audio.windows import converted
from soundscene.data.clips import Clip
from soundscene.data.corpus.facts import InspectJob
from soundscene.features.overview import overview

RATE = 8000
SURROUND = ("FL", "FR", "FC", "LFE", "BL", "BR")
SOUND = noise(2.1, RATE)


def mix(samples, channels=1, positions=()):
    source = MemorySource(np.asarray(samples, np.float32), RATE, positions)
    return np.concatenate(list(converted(source, RATE, channels)), axis=1)


def with_gains(*gains):
    return np.array(gains, np.float32)[:, None] * SOUND


@pytest.mark.parametrize("level", [1, 1e-3])
@pytest.mark.parametrize("gains", [(1, 1), (1, 0.5), (0.5, 1)])
@pytest.mark.parametrize("channels", [1, 2])
def test_opposite_phase_mixes_as_if_it_were_wired_right(channels, gains, level):
    right = level * with_gains(*gains)
    expected = right if channels == 2 else (right[:1] + right[1:]) / 2
    np.testing.assert_array_equal(mix(right * [[1], [-1]], channels), expected)


def test_only_the_part_in_opposite_phase_is_inverted():
    pair = with_gains(1, 1)
    pair[1, RATE : RATE + RATE // 2] *= -1
    np.testing.assert_array_equal(mix(pair), SOUND)


def test_a_shared_offset_does_not_hide_opposite_phase():
    np.testing.assert_allclose(mix(with_gains(1, -1) + 0.5), SOUND, atol=1e-6)


@pytest.mark.parametrize("positions", [(), ("FL", "FR", "BL", "BR"), ("FL", "FR", "FC", "BC")])
def test_ambisonics_is_heard_from_every_direction(positions):
    for azimuth in np.radians(range(0, 360, 15)):
        for height in np.radians([-90, -45, 0, 45]):
            y, x = np.cos(height) * np.sin(azimuth), np.cos(height) * np.cos(azimuth)
            kept = mix(with_gains(1, y, np.sin(height), x), 1, positions).std() / SOUND.std()
            assert kept > 0.15  # W alone has a share of 0.2 to 0.3.


def test_many_quiet_channels_do_not_cancel_a_loud_one():
    assert mix(with_gains(1, -0.25, -0.25, -0.25, -0.25)).std() > 0.15 * SOUND.std()


def test_a_pair_in_opposite_phase_is_kept_among_other_sound():
    others = noise(2.1, RATE, seed=1, channels=2)
    result = mix([*others, *with_gains(1, -1)])
    assert np.corrcoef(result, SOUND)[0, 1] > 0.7


@pytest.mark.parametrize("channels", [1, 2])
def test_sound_on_the_dropped_channel_is_kept(channels):
    hiss = 0.01 * noise(2.1, RATE, seed=1, channels=6)
    result = mix(hiss + with_gains(0, 0, 0, 1, 0, 0), channels, SURROUND)
    np.testing.assert_allclose(result, SOUND.repeat(channels, axis=0), atol=0.01)


@given(st.integers(0, 99), st.integers(RATE // 4, RATE), st.floats(-0.3, 1))
def test_ordinary_stereo_is_averaged_bit_for_bit(seed, length, shared):
    left, other = noise(1, RATE, seed, channels=2)[:, :length]
    right = np.float32(shared) * left + other
    np.testing.assert_array_equal(mix([left, right])[0], (left + right) / 2)


def test_ordinary_surround_leaves_out_its_lfe():
    channels = noise(1, RATE, channels=6)
    without = channels * [[1], [1], [1], [0], [1], [1]]
    np.testing.assert_array_equal(mix(channels, 2, SURROUND), mix(without, 2, SURROUND))


def test_real_stereo_keeps_the_hash_of_its_plain_average(real_data):
    for path in sorted((real_data / "urban").glob("*/*.flac"))[::3]:
        samples, _ = read_audio(path)
        facts = InspectJob()(Clip(path=path, name=path.name, label="a"))
        assert facts.digest == hashlib.sha256((samples[0] + samples[-1]) / 2).hexdigest()[:12]


@given(st.lists(st.integers(1, 5000), max_size=8), st.sampled_from([2, 6]), st.integers(0, 99))
def test_the_mix_does_not_depend_on_the_blocks(sizes, channels, seed):
    gains = np.random.default_rng(seed).normal(size=(channels, 12)).repeat(1400, axis=1)
    samples = (gains**3 * SOUND).astype(np.float32)
    blocks = [block for block in np.split(samples, np.cumsum(sizes), axis=1) if block.size]
    whole, split = (
        np.concatenate(list(mixed_blocks(each, RATE, SURROUND[:channels], 1)), axis=1)
        for each in ([samples], blocks)
    )
    np.testing.assert_array_equal(split, whole)


def test_live_audio_is_held_back_for_a_quarter_of_a_second_at_most():
    def live():
        yield from np.split(with_gains(1, -1)[:, : RATE // 4], 5, axis=1)
        pytest.fail("it waited for more")

    assert next(mixed_blocks(live(), RATE, (), 1)).shape == (1, RATE // 4)


def test_training_knows_a_clip_in_opposite_phase_by_its_sound(tmp_path):
    paths = [
        write_wav(tmp_path / "a.wav", SOUND, RATE),
        write_wav(tmp_path / "b.wav", with_gains(1, -1), RATE),
    ]
    mono, inverted = (InspectJob()(Clip(path=path, name=path.name, label="a")) for path in paths)
    assert inverted.digest == mono.digest


def test_pictures_and_the_mid_view_show_sound_in_opposite_phase():
    hum = tone(440, 1, RATE).astype(np.float32)[None]
    pair = np.concatenate([hum, -hum])
    pictures = (overview(MemorySource(each, RATE)).image for each in (pair, hum))
    np.testing.assert_allclose(*pictures, atol=1e-6)
    spectra = (features.mel(each, RATE, views=["mid"], bands=32) for each in (pair, hum))
    np.testing.assert_allclose(*spectra, rtol=1e-5)
