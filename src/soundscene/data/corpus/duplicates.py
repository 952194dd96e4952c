"""Find the same audio under another name, codec, rate or gain, in time linear in the clips."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from soundscene.arrays import Flags, Floats, Ints
from soundscene.features.mel_bands import Mel

FINGERPRINT_SECONDS = 10
# Long frames ride over an encoder's delay; the band is one that every format keeps.
_MEL = Mel(
    sample_rate=8000,
    fft_size=6144,
    hop=2048,
    bands=40,
    lowest_hertz=100,
    highest_hertz=3400,
    window="hann",
)
_FRAMES = FINGERPRINT_SECONDS * _MEL.sample_rate // _MEL.hop
FLOOR_DECIBELS = 45.0
SAME_AUDIO_SIMILARITY = 0.75
# Very brief sounds have so few values that they can agree by chance, and must agree better.
CHANCE_SIGMAS, HIGHEST_BAR = 8.0, 0.98
SAME_LENGTH_SECONDS = 0.3
HASH_TABLES = 48
_ROWS_AT_ONCE = 2048


def fingerprint(signal: Floats, sample_rate: int) -> Ints:
    """The fine detail of the first seconds' spectrogram, which no other take shares."""
    head = signal[: FINGERPRINT_SECONDS * sample_rate]
    low = soxr.resample(head, sample_rate, _MEL.sample_rate, quality="LQ")
    power = _MEL(low[None, None])[0][0, :_FRAMES]
    decibels = 10 * np.log10(power + power.mean() * 10 ** (-FLOOR_DECIBELS / 10) + 1e-30)
    # Differences cancel the gain, the colour and the envelope. Clipping them keeps one loud
    # onset, which two takes of a sound do share, from outweighing the rest.
    detail = np.diff(np.diff(decibels, axis=1, n=2), axis=0)
    print_ = np.zeros((_FRAMES - 1, detail.shape[1]), np.int8)
    print_[: len(detail)] = np.round(np.clip(detail, -4, 4) * 30)
    return print_.ravel()


def similar_pairs(fingerprints: Sequence[Ints], seconds: Floats) -> Iterator[tuple[int, int]]:
    """Pairs of clips with the same audio, enough of them to connect each set of copies."""
    prints = np.stack(fingerprints)
    # More clips take longer hashes, so that chance meetings in a bucket stay few.
    bits = max(int(np.log2(len(prints))) + 3, 8)
    planes = np.random.default_rng(0).standard_normal((prints.shape[1], HASH_TABLES * bits))
    keys = np.concatenate(
        [
            (rows @ planes.astype(np.float32) > 0).reshape(-1, HASH_TABLES, bits)
            @ (1 << np.arange(bits))
            for rows in np.array_split(prints, -(-len(prints) // _ROWS_AT_ONCE))
        ]
    )
    usable = np.flatnonzero(prints.any(axis=1))
    candidates = []
    for table in keys.T:
        order = usable[np.lexsort((seconds[usable], table[usable]))]
        # Neighbours suffice: copies have one length, and each table shuffles the strangers.
        for step in (1, 2, 3):
            first, second = order[:-step], order[step:]
            met = (table[first] == table[second]) & (
                np.abs(seconds[first] - seconds[second]) <= SAME_LENGTH_SECONDS
            )
            candidates.append(first[met] * len(prints) + second[met])
    pairs = np.column_stack(np.divmod(np.unique(np.concatenate(candidates)), len(prints)))
    for start in range(0, len(pairs), _ROWS_AT_ONCE):
        some = pairs[start : start + _ROWS_AT_ONCE]
        yield from map(tuple, some[_are_alike(prints[some[:, 0]], prints[some[:, 1]])].tolist())


def _are_alike(first: Ints, second: Ints) -> Flags:
    a, b = first.astype(np.float32), second.astype(np.float32)
    cosine = np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
    by_chance = CHANCE_SIGMAS / np.sqrt(np.count_nonzero(first, axis=1))
    alike: Flags = cosine >= np.clip(by_chance, SAME_AUDIO_SIMILARITY, HIGHEST_BAR)
    return alike
