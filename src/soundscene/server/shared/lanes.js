// What is drawn under a spectrogram: its segments, its times, and the whole recording in small.

import { clock, colourOf, element } from "./dom.js";

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300];
const TICK_PIXELS = 80;
const MOST_TAG_LANES = 12;

/** Scenes share one lane. Each tag has its own, for the tags that are heard most. */
export function asLanes(segments, colours, areTags) {
  const coloured = segments.map((each) => ({ ...each, colour: colourOf(colours, each.label) }));
  if (!areTags) return [{ name: "", segments: coloured }];
  const seconds = (own) => own.reduce((sum, { start, end }) => sum + end - start, 0);
  return [...Map.groupBy(coloured.filter(({ label }) => label !== "(none)"), ({ label }) => label)]
    .sort(([, a], [, b]) => seconds(b) - seconds(a))
    .slice(0, MOST_TAG_LANES)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, own]) => ({ name, segments: own }));
}

/** The style that puts a stretch in its place, in a box that shows `from` to `to`. */
export function placed(start, end, from, to) {
  return { left: `${(100 * (start - from)) / (to - from)}%`, width: `${(100 * (end - start)) / (to - from)}%` };
}

/** A lane with an `onPick` has segments that can be clicked. */
export function drawLanes(box, lanes, from, to) {
  box.replaceChildren(...lanes.map(({ name, segments, onPick }) => {
    const blocks = segments.filter(({ start, end }) => end > from && start < to).map((segment) => {
      const [start, end] = [Math.max(segment.start, from), Math.min(segment.end, to)];
      const style = { ...placed(start, end, from, to), background: segment.colour };
      const text = segment.label !== name && (end - start) / (to - from) > 0.04 && segment.label;
      const picking = onPick ? { type: "button", ariaLabel: segment.label, onclick: () => onPick(segment) } : {};
      return element(onPick ? "button" : "span", { style, title: segment.label, ...picking }, text);
    });
    // A lane's name must not hide the segments that have names of their own.
    const title = name && element("b", {}, name);
    return element("div", { className: name ? "lane named" : "lane" }, ...(onPick ? [title, ...blocks] : [...blocks, title]));
  }));
}

export function drawRuler(box, from, to) {
  const step = TICK_SECONDS.find((each) => (each / (to - from)) * box.clientWidth >= TICK_PIXELS) ?? 600;
  const ticks = [];
  for (let count = Math.ceil(from / step); count * step < to - 0.6 * step; count++) {
    const { left } = placed(count * step, to, from, to);
    ticks.push(element("span", { style: { left } }, clock(count * step, step < 1 ? 1 : 0)));
  }
  box.replaceChildren(...ticks);
}

export function drawWhole(canvas, lanes, seconds) {
  const pen = Object.assign(canvas, { width: 2000, height: Math.max(lanes.length, 1) }).getContext("2d");
  lanes.forEach(({ segments }, row) => {
    for (const { start, end, colour } of segments) {
      pen.fillStyle = colour;
      pen.fillRect((start / seconds) * canvas.width, row, Math.max(((end - start) / seconds) * canvas.width, 1), 1);
    }
  });
}
