// A recording of any length: a spectrogram that zooms, a play head, a gain and a selection.

import { button, clamp, clock, element } from "./dom.js";
import { drawLanes, drawRuler, drawWhole, placed } from "./lanes.js";
import { hertzMarks, loadPicture, paint } from "./picture.js";
import { MOST_GAIN, fittingGain, loadSound, play } from "./sound.js";
import { bindControls } from "./viewer-controls.js";

const NARROWEST_SECONDS = 0.5;
const WIDEST_SECONDS = 600;
const FIRST_SECONDS = 60;
const COLUMNS = 1000;

const box = (className, ...children) => element("div", { className }, ...children);

/** `onMove` gets the time of the play head, and `onSelect` a stretch or null. */
export class Viewer {
  source = null;
  playback = null;

  constructor(root, { onMove = () => {}, onSelect = () => {} } = {}) {
    Object.assign(this, { onMove, onSelect });
    const parts = (this.parts = {
      play: button("Play", () => this.toggle(), { className: "primary" }),
      clock: element("output", { className: "clock quiet grow", ariaLive: "off" }),
      wider: button("−", () => this.zoom(2), { ariaLabel: "Zoom out", title: "Zoom out (−)" }),
      closer: button("+", () => this.zoom(0.5), { ariaLabel: "Zoom in", title: "Zoom in (+)" }),
      gain: element("input", { type: "range", min: 0, max: MOST_GAIN, value: 0, oninput: () => this.#useGain() }),
      decibels: element("span", { className: "decibels" }),
      canvas: element("canvas"),
      whole: element("canvas"),
      note: element("p", { className: "note", role: "status" }),
      ...Object.fromEntries(["hertz", "selection", "head", "lanes", "ruler", "window"].map((name) => [name, box(name)])),
    });
    parts.stage = box("stage", parts.canvas, parts.hertz, parts.selection, parts.head, parts.note);
    const help = "Play head. Arrows move it, with Shift they select, plus and minus zoom, and the space bar plays.";
    Object.assign(parts.stage, { role: "slider", tabIndex: 0, ariaLabel: help, ariaValueMin: 0 });
    parts.map = Object.assign(box("map", parts.whole, parts.window), { title: "The whole recording" });
    const gain = element("label", { className: "gain quiet" }, "Gain", parts.gain, parts.decibels);
    const bar = box("row", parts.play, parts.clock, gain, box("pair", parts.wider, parts.closer));
    root.append(box("viewer", bar, parts.stage, parts.lanes, parts.ruler, parts.map));
    bindControls(this);
    new ResizeObserver(() => this.source && drawRuler(parts.ruler, this.from, this.to)).observe(parts.stage);
  }

  open(source, seconds, { at = 0, selection = null } = {}) {
    this.close();
    Object.assign(this, { source, seconds, lanes: [], picture: null, from: 0, to: 0, fitting: null });
    Object.assign(this.parts.canvas, { width: 1, height: 1 });
    this.parts.stage.ariaValueMax = seconds;
    const span = seconds <= 2 * FIRST_SECONDS ? seconds : FIRST_SECONDS;
    this.time = at;
    this.selection = null;
    this.show(at - span / 4, span, { wait: 0 });
    this.setLanes([]);
    this.select(selection);
    this.moveHead(at);
    loadSound(source, at, seconds).then(({ peak }) => {
      if (this.source !== source) return;
      this.parts.gain.value = this.fitting = fittingGain(peak);
      this.#useGain();
    }, () => {});
  }

  close() {
    this.playback?.stop();
    this.source = null;
  }

  get span() {
    return this.to - this.from;
  }

  setLanes(lanes) {
    this.lanes = lanes;
    drawWhole(this.parts.whole, lanes, this.seconds);
    this.#draw();
  }

  /** The old picture moves at once. The new one is fetched when the view has come to rest. */
  show(from, span, { wait = 70 } = {}) {
    span = clamp(span, Math.min(NARROWEST_SECONDS, this.seconds), Math.min(WIDEST_SECONDS, this.seconds));
    from = clamp(from, 0, this.seconds - span);
    if (from === this.from && span === this.span) return;
    Object.assign(this, { from, to: from + span });
    this.parts.stage.ariaBusy = true;
    this.#draw();
    clearTimeout(this.timer);
    if (wait) this.timer = setTimeout(() => this.#fetch(), wait);
    else this.#fetch();
  }

  zoom(factor, around = clamp(this.time, this.from, this.to)) {
    const span = clamp(this.span * factor, NARROWEST_SECONDS, WIDEST_SECONDS);
    this.show(around - ((around - this.from) * span) / this.span, span);
  }

  select(stretch) {
    this.selection = stretch;
    this.#draw();
    this.onSelect(stretch);
  }

  moveHead(time) {
    const { head, clock: shown, stage } = this.parts;
    this.time = clamp(time, 0, this.seconds);
    head.style.left = placed(this.time, this.time, this.from, this.to).left;
    shown.value = `${clock(this.time)} / ${clock(this.seconds)}`;
    Object.assign(stage, { ariaValueNow: this.time.toFixed(2), ariaValueText: clock(this.time) });
    this.onMove(this.time);
  }

  seek(time, { plays = Boolean(this.playback) } = {}) {
    this.playback?.stop();
    this.moveHead(time);
    if (this.time < this.from || this.time > this.to) this.show(this.time - this.span / 4, this.span);
    if (plays) this.#play(this.seconds);
  }

  /** A selection is played from its start to its end. */
  toggle() {
    if (this.playback) return this.playback.stop();
    const isAtEnd = this.time > this.seconds - 0.05;
    this.seek(this.selection?.start ?? (isAtEnd ? 0 : this.time));
    this.#play(this.selection?.end ?? this.seconds);
  }

  #play(end) {
    const gain = this.fitting === null ? undefined : this.parts.gain.valueAsNumber;
    const onEnd = (error) => {
      this.moveHead(playback.time);
      this.playback = null;
      this.parts.play.textContent = "Play";
      if (error) this.parts.note.textContent = error.message;
    };
    const playback = (this.playback = play(this.source, this.time, end, { gain, onEnd }));
    this.parts.play.textContent = "Pause";
    const follow = () => {
      if (this.playback !== playback) return;
      // The view turns a page only when the head runs out of it, so one can look elsewhere.
      const wasInside = this.time <= this.to;
      this.moveHead(playback.time);
      if (wasInside && this.time > this.to) this.show(this.to, this.span, { wait: 0 });
      requestAnimationFrame(follow);
    };
    follow();
  }

  async #fetch() {
    const { source, from, to, parts } = this;
    if (!source) return;
    const found = await loadPicture(source, from, to, COLUMNS).catch((error) => error);
    if (this.source !== source || this.from !== from || this.to !== to) return;
    parts.stage.ariaBusy = false;
    parts.note.textContent = found.message ?? "";
    if (found instanceof Error) return;
    this.picture = found;
    parts.hertz.replaceChildren(...hertzMarks(found.hertz));
    this.#useGain();
    this.#draw();
  }

  /** A picture already fits its own loudness, so only a gain beyond the fitting one changes it. */
  #useGain() {
    const decibels = this.parts.gain.valueAsNumber;
    this.parts.decibels.textContent = `+${decibels} dB`;
    if (this.playback) this.playback.gain = decibels;
    if (this.picture) paint(this.parts.canvas, this.picture, (decibels - (this.fitting ?? decibels)) / 2);
  }

  #draw() {
    const { parts, from, to, picture, selection, seconds } = this;
    if (picture) Object.assign(parts.canvas.style, placed(picture.start, picture.end, from, to));
    if (selection) Object.assign(parts.selection.style, placed(selection.start, selection.end, from, to));
    parts.selection.hidden = !selection;
    parts.head.style.left = placed(this.time, this.time, from, to).left;
    Object.assign(parts.window.style, placed(from, to, 0, seconds));
    parts.map.hidden = this.span > seconds - 1e-6;
    drawLanes(parts.lanes, this.lanes, from, to);
    drawRuler(parts.ruler, from, to);
  }
}
