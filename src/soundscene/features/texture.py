"""Statistics of how a sound's band envelopes are shaped and move. None depends on its gain."""

from itertools import pairwise

from soundscene.arrays import TINY, Array, frames, matmul, namespace, peak
from soundscene.features.modulation import PERIODS, pooling, rate_filters, ripple_filters

FRAME_SECONDS, HOP_SECONDS = 0.032, 0.010
# 70 dB under the window's mean power, which hides what codecs and dither do to quiet bands.
FLOOR = 1e-7
ENVELOPE_EXPONENT = 0.15
ATTACK_LAGS = (1, 3, 10)
BAND_GAPS = (1, 3, 8)
RHYTHM_LAGS = (4, 8, 16, 32, 64, 128, 256)
_CORRELATION_BLOCK = 32


class TextureStatistics:
    """Maps mel power `[batch, frames, bands]` to `[batch, statistics]`: 748 for 64 bands."""

    def __init__(self, frame_count: int, bands: int) -> None:
        self.frame_count, self.bands = frame_count, bands
        self.groups = max(round(bands / 8), 1)
        self.to_quarters = pooling(bands, max(round(bands / 4), 1))
        self.to_sixteenths = pooling(bands, max(round(bands / 16), 1))
        self.ripples, self.to_groups = ripple_filters(bands, self.groups)
        self.rates = [rate_filters(periods) for periods in PERIODS]

    def __call__(self, power: Array) -> Array:
        xp = namespace(power)
        # Frames of digital silence, as in a padded clip, get no weight in any statistic.
        energy = xp.sum(power, axis=2, keepdims=True) * (1 / self.bands)
        quiet = xp.sum(energy, axis=1, keepdims=True) * (FLOOR / self.frame_count)
        sounding = energy / (energy + quiet + TINY)
        duration = xp.sum(sounding, axis=1, keepdims=True) + 1e-6
        average = xp.reshape(sounding / duration, (-1, 1, self.frame_count))

        relative = power / (matmul(average, energy) + TINY)
        envelope = xp.exp(ENVELOPE_EXPONENT * xp.log(relative + FLOOR))
        mean = matmul(average, envelope) + 1e-6
        swing = (envelope - mean) * sounding
        smooth = matmul(swing, self.to_quarters) / matmul(mean, self.to_quarters)
        statistics = [
            *self._moments(mean, swing, average),
            *self._ripple(mean, envelope, average),
            *self._modulation(swing, duration),
            *self._attack(smooth, sounding, duration),
            *self._comodulation(smooth),
            *self._rhythm(swing),
        ]
        return xp.concat(statistics, axis=2)[:, 0, :]

    def _moments(self, mean: Array, swing: Array, average: Array) -> list[Array]:
        """Each band's level, spread and skew."""
        xp, square = namespace(mean), swing * swing
        variance = matmul(average, square) + 1e-6
        skew = matmul(average, square * swing) / (variance * xp.sqrt(variance))
        spread = xp.log(variance / (mean * mean))
        return [xp.log(mean), *(matmul(x, self.to_quarters) for x in (spread, xp.asinh(skew)))]

    def _ripple_power(self, values: Array) -> Array:
        real, imaginary = (matmul(values, part) for part in self.ripples)
        return real * real + imaginary * imaginary

    def _ripple(self, mean: Array, envelope: Array, average: Array) -> list[Array]:
        """How peaked the spectrum is at each scale, in single frames and in the long run."""
        xp = namespace(mean)
        brief = 2 * matmul(average[:, :, ::2], self._ripple_power(envelope[:, ::2, :]))
        lasting = self._ripple_power(xp.log(mean))
        return [
            xp.log(matmul(power, self.to_groups[:, self.groups :]) + floor)
            for power, floor in ((brief, 1e-8), (lasting, 1e-6))
        ]

    def _modulation(self, swing: Array, duration: Array) -> list[Array]:
        """The energy and the sparsity of each rate and scale, in each group of bands."""
        xp = namespace(swing)
        flat = xp.reshape(swing, (-1, 1, self.frame_count * self.bands))
        energies, amplitudes = [], []
        for wavelets, sums in self.rates:
            span = wavelets[0].shape[1]
            step, count = span // 3 * self.bands, -(-3 * self.frame_count // span)
            blocks = frames(flat, length=3 * step, hop=step, count=count, lead=step)
            blocks = xp.reshape(blocks, (-1, count, span, self.bands))
            real, imaginary = (self._ripple_power(matmul(part, blocks)) for part in wavelets)
            power = real + imaginary
            energies.append(matmul(sums, xp.sum(power, axis=1)))
            amplitudes.append(matmul(sums, xp.sum(xp.sqrt(power), axis=1)))

        def log_mean(totals: list[Array], floor: float) -> Array:
            pooled = xp.log(matmul(xp.concat(totals, axis=1), self.to_groups) / duration + floor)
            return xp.reshape(pooled, (-1, 1, sum(map(len, PERIODS)) * self.to_groups.shape[1]))

        energy = log_mean(energies, 1e-8)
        return [energy, energy - 2 * log_mean(amplitudes, 1e-4)]

    def _attack(self, smooth: Array, sounding: Array, duration: Array) -> list[Array]:
        """The skew of changes: whether the sound rises faster than it falls."""
        xp, skews = namespace(smooth), []
        for lag in ATTACK_LAGS:
            both_sound = sounding[:, lag:, :] * sounding[:, :-lag, :]
            change = (smooth[:, lag:, :] - smooth[:, :-lag, :]) * both_sound
            square = change * change
            variance = xp.sum(square, axis=1, keepdims=True) / duration + 1e-6
            third = xp.sum(square * change, axis=1, keepdims=True) / duration
            skews.append(xp.asinh(third / (variance * xp.sqrt(variance))))
        return skews

    def _comodulation(self, smooth: Array) -> list[Array]:
        """Whether near and distant bands change together."""
        xp, change = namespace(smooth), smooth[:, 2:, :] - smooth[:, :-2, :]
        unit = change / xp.sqrt(xp.sum(change * change, axis=1, keepdims=True) + 1e-6)
        return [
            xp.sum(unit[:, :, gap:] * unit[:, :, :-gap], axis=1, keepdims=True)
            for gap in BAND_GAPS
            if gap < self.to_quarters.shape[1]
        ]

    def _rhythm(self, swing: Array) -> list[Array]:
        """The highest autocorrelation of the onsets, in each octave of lag."""
        xp, length = namespace(swing), self.frame_count - 2
        broad = xp.matrix_transpose(matmul(swing, self.to_sixteenths))
        change = broad[:, :, 2:] - broad[:, :, :-2]
        onsets = change + xp.abs(change)
        centred = onsets - xp.sum(onsets, axis=2, keepdims=True) * (1 / length)
        echo = _autocorrelation(centred, RHYTHM_LAGS[-1])
        echo = echo / (echo[:, :, :1] + 1e-6)
        return [peak(echo[:, :, a:b], axis=2)[:, None, :] for a, b in pairwise(RHYTHM_LAGS)]


def _autocorrelation(signals: Array, lags: int) -> Array:
    """`[batch, channels, time]` to `[batch, channels, lags]`, as diagonal sums of one product."""
    xp, size, channels = namespace(signals), _CORRELATION_BLOCK, signals.shape[1]
    span, count = size + lags, -(-signals.shape[2] // size)
    blocks = frames(signals, length=span, hop=size, count=count, lead=0)
    products = matmul(xp.matrix_transpose(blocks[..., :size]), blocks)
    flat = xp.reshape(products, (-1, channels, size * span))
    # In rows that are one longer, the diagonals line up as columns.
    skewed = xp.concat([flat, flat[:, :, :size]], axis=2)
    return xp.sum(xp.reshape(skewed, (-1, channels, size, span + 1))[..., :lags], axis=2)
