// Step 2: the mix-down, with its two repairs for channels that cancel or are dropped.

const SPANS_A_SECOND = 4;
const LEAST_KEPT_SHARE = 0.4;
const LEAST_POWER = 1e-11;
const LEFT = new Set(["BL", "SL", "FLC", "TFL", "TBL", "WL", "DL", "SDL", "TSL"]);
const RIGHT = new Set(["BR", "SR", "FRC", "TFR", "TBR", "WR", "DR", "SDR", "TSR"]);
const STEREO_SHARES = { FL: [1, 0], FR: [0, 1], LFE: [0, 0], LFE2: [0, 0] };

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** To at most `most` channels, which is 1 or 2. */
export function mixDown(channels, sampleRate, layout, most) {
  if (channels.length === 1) return channels;
  const plain = plainWeights(channels.length, layout, most);
  const isDropped = channels.map((_, channel) => plain.every((weights) => !weights[channel]));
  const [{ length }] = channels;
  const mixed = plain.map(() => new Float32Array(length));
  const size = Math.floor(sampleRate / SPANS_A_SECOND);
  let repair;
  for (let start = 0; start < length; start += size) {
    const span = channels.map((channel) => channel.subarray(start, start + size));
    if (!repair || span[0].length === size) repair = findRepair(span, isDropped);
    plain.forEach((weights, output) => span.forEach((samples, channel) => {
      const weight = repair.isAdded[channel] ? 1 : repair.signs[channel] * weights[channel];
      for (let at = 0; at < samples.length; at++) mixed[output][start + at] += weight * samples[at];
    }));
  }
  return mixed;
}

/** For each output, the weight of each channel. */
function plainWeights(count, layout, most) {
  const places = count === 2 ? ["FL", "FR"] : layout;
  if (!places.includes("FL") || !places.includes("FR")) return [Array(count).fill(1 / count)];
  const shares = places.map((place) => STEREO_SHARES[place] ?? [RIGHT, LEFT].map((other) => (other.has(place) ? 0 : Math.SQRT1_2)));
  const [left, right] = [0, 1].map((side) => shares.map((own) => own[side] / sum(shares.map((each) => each[side]))));
  return most === 2 ? [left, right] : [left.map((weight, channel) => (weight + right[channel]) / 2)];
}

function findRepair(span, isDropped) {
  const covariance = covarianceOf(span);
  const powers = covariance.map((row, channel) => row[channel]);
  const keptPower = sum(powers.filter((_, channel) => !isDropped[channel]));
  // Channels whose turn has not come have the sign 0, so they take no part.
  const signs = span.map(() => 0);
  let powerOfSum = 0;
  for (const channel of [...span.keys()].filter((each) => !isDropped[each])) {
    const products = signs.map((sign, other) => sign * covariance[channel][other]);
    const cancelsOne = products.some((product, other) => cancel(powers[other] + powers[channel], product));
    signs[channel] = cancelsOne || cancel(powerOfSum + powers[channel], sum(products)) ? -1 : 1;
    powerOfSum += powers[channel] + 2 * signs[channel] * sum(products);
  }
  return { signs, isAdded: powers.map((power, channel) => isDropped[channel] && power > Math.max(keptPower, LEAST_POWER)) };
}

const cancel = (powerApart, covariance) => powerApart > LEAST_POWER && powerApart + 2 * covariance < LEAST_KEPT_SHARE * powerApart;

function covarianceOf(span) {
  const means = span.map((samples) => sum(samples) / samples.length);
  return span.map((one, i) => span.map((other, j) => {
    let total = 0;
    for (let at = 0; at < one.length; at++) total += (one[at] - means[i]) * (other[at] - means[j]);
    return total / one.length;
  }));
}
