// Spectrograms: fetching them, and giving them their colours.

import { clamp, element, percent, remembering } from "./dom.js";

const HEAT = [[5, 3, 13], [70, 16, 110], [180, 54, 122], [251, 136, 97], [252, 253, 191]];
// The server's bytes span 70 dB, up to the loudest part.
const STEPS_A_DECIBEL = 255 / 70;
// This share of a picture is taken for its background. The colours span at least so many decibels.
const BACKGROUND_SHARE = 0.15;
const LEAST_RANGE = 30;
// Outdoors, wind and distant engines below this would outshine everything else.
const RUMBLE_HERTZ = 300;

const remembered = remembering(200);

const COLOURS = Uint32Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (HEAT.length - 1);
  const [from, to] = HEAT.slice(Math.floor(place));
  const mixed = from.map((value, channel) => value + (to[channel] - value) * (place % 1));
  return new Uint32Array(Uint8Array.of(...mixed, 255).buffer)[0];
});

export function loadPicture(source, start, end, columns) {
  const path = `picture?start=${start.toFixed(3)}&end=${end.toFixed(3)}&columns=${columns}`;
  return remembered(source.key + path, async () => unpacked(await source.get(path)));
}

export function unpacked({ pixels, ...picture }) {
  const [text, counts] = [atob(pixels), new Uint32Array(256)];
  const levels = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) levels[at] = text.charCodeAt(at);
  const judged = levels.subarray(picture.columns * Math.max(picture.hertz.findIndex((hertz) => hertz > RUMBLE_HERTZ), 0));
  for (const level of judged) counts[level]++;
  const levelAt = (share) => {
    let left = share * (judged.length - counts[0]);
    return counts.findIndex((count, level) => level > 0 && (left -= count) <= 0);
  };
  return { ...picture, levels, floor: levelAt(BACKGROUND_SHARE), ceiling: levelAt(0.9995) };
}

/** `levels` are bytes, row after row from the lowest band. `brighter` is in decibels. */
export function heatImage({ levels, columns, floor = 0, ceiling = 255 }, brighter = 0) {
  const range = Math.max(ceiling - floor, LEAST_RANGE * STEPS_A_DECIBEL);
  const shade = (level) => Math.round((255 * (level + brighter * STEPS_A_DECIBEL - floor)) / range);
  const colours = COLOURS.map((_, level) => COLOURS[level && clamp(shade(level), 0, 255)]);
  const image = new ImageData(columns, levels.length / columns);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < image.height; row++) {
    const [from, to] = [row * columns, (image.height - 1 - row) * columns];
    for (let column = 0; column < columns; column++) pixels[to + column] = colours[levels[from + column]];
  }
  return image;
}

export function paint(canvas, picture, brighter) {
  const image = heatImage(picture, brighter);
  Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
}

export function hertzMarks(hertz) {
  return [500, 2000, 5000, 10_000].filter((mark) => mark < 0.85 * hertz.at(-1)).map((mark) => {
    const bottom = percent(hertz.findIndex((centre) => centre >= mark) / hertz.length);
    return element("span", { style: { bottom } }, `${mark / 1000} kHz`);
  });
}
