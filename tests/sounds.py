"""Generated sounds that overlap, whose tags are known."""

import numpy as np
from scipy.signal import butter, sosfilt
from support import write_wav

RATE = 16_000
TAGS = ("beeps", "hiss", "hum")


def sound(tags, take, seconds=2.0):
    """A quiet rumble, and over it each of `tags`. Every take is a little different."""
    generator, time = np.random.default_rng(take), np.arange(round(seconds * RATE)) / RATE
    shift, white = generator.uniform(0.93, 1.07), generator.normal(size=(2, len(time)))
    parts = {
        "beeps": np.sin(2 * np.pi * 2000 * shift * time) * (time * 4 * shift % 1 < 0.4),
        "hiss": sosfilt(butter(4, 5000 * shift, "highpass", fs=RATE, output="sos"), white[0]),
        "hum": sum(np.sin(2 * np.pi * 180 * shift * n * time) / n for n in (1, 2, 3)) / 2,
    }
    rumble = sosfilt(butter(1, 300 * shift, fs=RATE, output="sos"), white[1])
    return np.float32(0.08 * (rumble + sum(parts[tag] for tag in tags)))


def in_turn(*stretches, take=100):
    """Each stretch is its seconds, and then its tags."""
    parts = [sound(tags, take + n, seconds) for n, (seconds, *tags) in enumerate(stretches)]
    return np.concatenate(parts)


def write_folders(folder, takes=6):
    """Clean examples of each tag, and backgrounds."""
    for number, name in enumerate((*TAGS, "(none)")):
        for take in range(takes):
            audio = sound({name} & set(TAGS), 1000 * number + take)
            write_wav(folder / name / f"{take}.wav", audio, RATE)
    return folder
