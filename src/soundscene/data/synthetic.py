"""Generated stereo scenes, for the demo and for tests. Every scene borrows from the others."""

from collections.abc import Callable, Mapping

import numpy as np

from soundscene.arrays import Floats
from soundscene.audio.encode import encode
from soundscene.files import make_folder
from soundscene.overwriting import Output
from soundscene.parallel.threads import map_threads
from soundscene.progress import track

RATE = 22_050
# A scene's name, its location, the take, and its seconds.
Take = tuple[str, int, int, float]


class _Sounds:
    """The ingredients. `character` shifts their pitch and pace, as another place would."""

    def __init__(self, generator: np.random.Generator, seconds: float, character: float) -> None:
        self.random, self.character = generator, character
        self.time = np.arange(round(seconds * RATE)) / RATE

    def noise(self, low: float, high: float) -> Floats:
        hertz = (np.fft.rfftfreq(len(self.time), 1 / RATE) + 1) / self.character
        shape = 1 / np.sqrt((1 + (low / hertz) ** 4) * (1 + (hertz / high) ** 4))
        white = self.random.standard_normal(len(self.time))
        return _unit(np.fft.irfft(np.fft.rfft(white) * shape, len(self.time)))

    def drift(self, hertz: float) -> Floats:
        """A slow random curve between 0 and 1."""
        knots = self.random.random(int(self.time[-1] * hertz * self.character) + 3)
        return np.interp(self.time * hertz * self.character, np.arange(len(knots)), knots)

    def events(self, per_second: float, seconds: float, make: Callable[[Floats], Floats]) -> Floats:
        track, short = np.zeros(len(self.time)), self.time[: round(seconds * RATE)]
        for _ in range(1 + self.random.poisson(per_second * self.time[-1])):
            start = self.random.integers(len(track) - len(short) + 1)
            track[start : start + len(short)] += self.random.uniform(0.2, 1) * make(short)
        return _unit(track)

    def tone(self, low: float, high: float, phase: Floats) -> Floats:
        wave: Floats = np.sin(2 * np.pi * self.random.uniform(low, high) * self.character * phase)
        return wave

    def birds(self) -> Floats:
        def chirp(time: Floats) -> Floats:
            glide = time + self.random.uniform(-1.5, 1.5) * time**2
            return self.tone(2500, 4200, glide) * np.hanning(len(time))

        return self.events(3, 0.14, chirp)

    def wind(self) -> Floats:
        return _unit(self.noise(150, 900) * (0.3 + self.drift(0.6)))

    def waves(self) -> Floats:
        swell = 1 + self.tone(0.15, 0.25, self.time + self.random.uniform(0, 9))
        return _unit(self.noise(250, 4000) * (0.15 + swell**2))

    def drops(self) -> Floats:
        patter = self.events(50, 0.012, lambda t: self.tone(1200, 6000, t) * np.exp(-400 * t))
        return _unit(patter + 0.7 * self.noise(1500, 7000))

    def engines(self) -> Floats:
        turns = np.cumsum(45 + 35 * self.drift(0.4)) * self.character / RATE
        growl = sum(np.sin(2 * np.pi * order * turns) / order for order in range(1, 7))
        return _unit((growl + self.noise(60, 1200)) * (0.3 + self.drift(0.5)))

    def voices(self) -> Floats:
        def syllable(time: Floats) -> Floats:
            pitch, formant = self.random.uniform([95, 450], [240, 1700]) * self.character
            orders = np.arange(1, 13)[:, None]
            gains = np.exp(-(((orders * pitch - formant) / 350) ** 2)) + 0.4 / orders
            harmonics = np.sin(2 * np.pi * orders * pitch * (time - time**2 / 3))
            vowel: Floats = (gains * harmonics).sum(axis=0)
            return vowel * np.hanning(len(time))

        return self.events(7, 0.2, syllable)

    def cups(self) -> Floats:
        return self.events(0.8, 0.25, lambda t: self.tone(2400, 5200, t) * np.exp(-25 * t))

    def rails(self) -> Floats:
        beat = (self.time * 1.5 * self.character + self.random.random()) % 1
        clack = np.exp(-30 * beat) + np.exp(-30 * ((beat - 0.2) % 1))
        return _unit(self.noise(150, 1800) * clack * 5 + self.noise(30, 180))


# The level of each ingredient, in decibels.
SCENES: dict[str, dict[Callable[[_Sounds], Floats], float]] = {
    "beach": {_Sounds.waves: 0, _Sounds.wind: -6, _Sounds.birds: -16},
    "cafe": {_Sounds.voices: 0, _Sounds.cups: -8, _Sounds.engines: -16},
    "forest": {_Sounds.birds: 0, _Sounds.wind: -3},
    "rain": {_Sounds.drops: 0, _Sounds.wind: -7, _Sounds.engines: -16},
    "street": {_Sounds.engines: 0, _Sounds.voices: -9, _Sounds.wind: -12},
    "train": {_Sounds.rails: 0, _Sounds.voices: -10, _Sounds.engines: -10},
}
_INGREDIENTS = list(dict.fromkeys(sound for scene in SCENES.values() for sound in scene))


def scene(name: str, location: int, take: int = 0, seconds: float = 5.0) -> Floats:
    """`[2, samples]` at `RATE`. Takes at one location share its mix, pitch and loudness."""
    number = list(SCENES).index(name)
    place = np.random.default_rng([number, location])
    sounds = _Sounds(
        np.random.default_rng([number, location, take]), seconds, place.uniform(0.75, 1.3)
    )
    stray = _INGREDIENTS[place.integers(len(_INGREDIENTS))]
    mix = 0.03 * np.stack([sounds.noise(40, 6000), sounds.noise(40, 6000)])
    for make, decibels in ({stray: -5.0} | SCENES[name]).items():
        gain = 10 ** ((decibels + place.normal(0, 4) + sounds.random.normal(0, 2)) / 20)
        pan, sound = place.uniform(0.15, 0.85), make(sounds)
        mix += gain * np.stack([pan * sound, (1 - pan) * np.roll(sound, place.integers(-12, 13))])
    loud: Floats = (mix / np.abs(mix).max() * place.uniform(0.2, 0.8)).astype(np.float32)
    return loud


def card() -> dict[str, Take]:
    """Files by their names: ten seconds in each hour of a day, from two recorders."""
    days = {
        "WOOD": ["rain"] * 4 + ["forest"] * 10 + ["train", "forest", "rain", "forest", "train"] * 2,
        "TOWN": ["beach"] * 6 + ["street", "train", "street"] * 2 + ["cafe", "street", "cafe"] * 4,
    }
    return {
        f"{recorder}_20240601_{hour:02}0000.wav": (name, 10 * place + hour % 3, hour, 10.0)
        for place, (recorder, day) in enumerate(days.items(), start=1)
        for hour, name in enumerate(day)
    }


def write_scenes(takes: Mapping[Output, Take]) -> None:
    """Write each output as WAV."""

    def write(output: Output) -> None:
        make_folder(output.path.parent)
        with output.replacing() as draft, draft.open("wb") as file:
            encode(file, [scene(*takes[output])], RATE, "wav")

    for _ in track(map_threads(write, takes), "Generating scenes", len(takes)):
        pass


def _unit(signal: Floats) -> Floats:
    return signal / float(signal.std() + 1e-12)
