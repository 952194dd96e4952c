// Step 3: a windowed sinc with the response of soxr's default quality.
// A browser's own resampler cuts off lower, inside the band that the models hear.

const PASSBAND = 0.913; // Of the lower rate's half, where the stop band begins.
const ATTENUATION_DECIBELS = 125;

export function resample(samples, from, to) {
  if (from === to) return samples;
  const output = new Float32Array(Math.round((samples.length * to) / from));
  // A constant offset must stay constant to count as silence, not ring at its edges.
  if (samples.every((value) => value === samples[0])) return output.fill(samples[0]);
  const { reach, kernelAt } = filterFor(from, to);
  const padded = new Float32Array(samples.length + 2 * reach + 1);
  padded.set(samples, reach);
  for (let at = 0; at < output.length; at++) {
    const [first, kernel] = [Math.floor((at * from) / to), kernelAt((at * from) % to)];
    let total = 0;
    for (let tap = 0; tap < kernel.length; tap++) total += kernel[tap] * padded[first + tap];
    output[at] = total;
  }
  return output;
}

/** Kaiser's design. `kernelAt(phase)` is for an output that lies `phase / to` after an input. */
function filterFor(from, to) {
  const band = Math.min(to / from, 1);
  const cutoff = (band * (1 + PASSBAND)) / 2;
  const reach = Math.ceil((ATTENUATION_DECIBELS - 8) / (2 * 2.285 * Math.PI * band * (1 - PASSBAND)));
  const beta = 0.1102 * (ATTENUATION_DECIBELS - 8.7);
  const tap = (distance) => {
    const taper = bessel(beta * Math.sqrt(Math.max(1 - (distance / reach) ** 2, 0))) / bessel(beta);
    return taper * (distance ? Math.sin(Math.PI * cutoff * distance) / (Math.PI * distance) : cutoff);
  };
  const kernels = [];
  const kernelAt = (phase) => (kernels[phase] ??= Float64Array.from({ length: 2 * reach + 1 }, (_, at) => tap(at - reach - phase / to)));
  return { reach, kernelAt };
}

/** The modified Bessel function of order 0, by its series. */
function bessel(x) {
  let [total, term] = [1, 1];
  for (let k = 1; term > 1e-12 * total; k++) total += term *= (x / (2 * k)) ** 2;
  return total;
}
