"""Test audio as the field gives it. None of it shares code or noise with training's copies."""

import numpy as np
import scipy.signal
import soxr

RATE = 16_000
# One draw of 400 clips moves a score by about two points.
NOISE_DRAWS = 3


def in_noise(clip, backgrounds, decibels, generator):
    """Over a stretch of a real recording, `decibels` under the clip."""
    background = backgrounds[generator.integers(len(backgrounds))]
    start = generator.integers(len(background) - len(clip) + 1)
    noise = background[start : start + len(clip)]
    return clip + noise * (clip.std() / noise.std() * 10 ** (-decibels / 20))


def in_room(clip, generator):
    """Decaying white noise of 0.3 to 1.2 s, and a direct sound within 6 dB of it."""
    length = round(generator.uniform(0.3, 1.2) * RATE)
    response = generator.normal(size=length) * 10 ** (-3 * np.arange(length) / length)
    response /= np.linalg.norm(response)
    response[0] = 10 ** (generator.uniform(-6, 6) / 20)
    return scipy.signal.fftconvolve(clip, response)[: len(clip)]


def loudest(clip, seconds):
    length = round(seconds * RATE)
    energy = np.concatenate([[0], np.cumsum(clip.astype(float) ** 2)])
    start = np.argmax(energy[length:] - energy[:-length])
    return clip[start : start + length]


def in_the_field(clip, backgrounds, generator):
    """Each condition's name, with the clip in it and its rate."""
    yield "clean", (clip, RATE)
    yield "noise, 10 dB", (in_noise(clip, backgrounds, 10, generator), RATE)
    for _ in range(NOISE_DRAWS):
        yield "noise, 0 dB", (in_noise(clip, backgrounds, 0, generator), RATE)
    yield "room", (in_room(clip, generator), RATE)
    for seconds in (1, 0.3, 0.1):
        yield f"{seconds} s", (loudest(clip, seconds), RATE)
    yield "8 kHz", (soxr.resample(clip, RATE, 8000), 8000)
    band = scipy.signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
    yield "telephone", (soxr.resample(scipy.signal.sosfilt(band, clip), RATE, 8000), 8000)
