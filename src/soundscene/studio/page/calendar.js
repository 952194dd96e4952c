// One recorder's days as rows, and the times of day as columns, coloured by what is heard.

import { colourOf, counted, element, percent, quiet } from "./shared/dom.js";

const pad = (number) => String(number).padStart(2, "0");

export class Calendar {
  data = null;
  chosen = null;

  /** `onOpen` gets a recording's id, and a time in it. */
  constructor(name, onOpen) {
    this.onOpen = onOpen;
    this.facts = quiet();
    this.canvas = element("canvas");
    this.cursor = element("span", { className: "cursor", hidden: true });
    this.days = element("div", { className: "days quiet", ariaHidden: true });
    this.words = element("p", { className: "quiet one-line words", ariaLive: "polite" });
    const ariaLabel = `Days and times of ${name}. Arrow keys move, and Enter opens the recording.`;
    this.field = element("div", { className: "field", tabIndex: 0, role: "application", ariaLabel }, this.canvas, this.cursor);
    const hours = [0, 3, 6, 9, 12, 15, 18, 21].map((hour) => element("span", {}, `${pad(hour)}:00`));
    const ruler = element("div", { className: "hours quiet", ariaHidden: true }, ...hours);
    this.element = element("div", { className: "calendar" }, element("h3", {}, name, " ", this.facts), this.days, this.field, ruler, this.words);
    this.field.onpointermove = (event) => this.#point(this.#cellAt(event));
    this.field.onpointerleave = this.field.onblur = () => this.#point(null);
    this.field.onclick = (event) => this.#open(this.#cellAt(event));
    this.field.onfocus = () => this.cell || this.#point(this.data?.cells[0]);
    this.field.onkeydown = (event) => this.#onKey(event);
  }

  /** With a `chosen` name, each cell shows only how much of that is heard. */
  draw({ data = this.data, chosen = this.chosen }) {
    if (!Object.assign(this, { data, chosen }).data) return;
    const { days, slots, cells, names, colours } = data;
    const [wide, high] = [1152 / slots, Math.round(Math.max(Math.min(300 / days.length, 72), 3))];
    const pen = Object.assign(this.canvas, { width: 1152, height: high * days.length }).getContext("2d");
    this.canvas.style.height = `${this.canvas.height}px`;
    for (const { day, slot, heard } of cells) {
      const [left, top, room] = [slot * wide, day * high, high - (high > 6)];
      Object.assign(pen, { globalAlpha: 0.2, fillStyle: "#8c8c8c" }).fillRect(left, top, wide - 1, room);
      const total = chosen ? 1 : heard.reduce((sum, [, share]) => sum + share, 0);
      let floor = top + room;
      for (const [name, share] of heard.filter(([number]) => !chosen || names[number] === chosen)) {
        // In a thin row, a strength is easier to see than a height.
        const isFaded = chosen && high < 20;
        const height = isFaded ? room : (room * share) / total;
        Object.assign(pen, { globalAlpha: isFaded ? 0.25 + 0.75 * share : 1, fillStyle: colourOf(colours, names[name]) });
        pen.fillRect(left, (floor -= height), wide - 1, height);
      }
    }
    const every = Math.ceil(17 / high);
    const named = days.flatMap((day, row) => (row % every ? [] : [element("span", { style: { top: `${(row + 0.5) * high}px` } }, day)]));
    this.days.replaceChildren(...named);
    this.facts.textContent = counted(days.length, "day");
  }

  #cellAt({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const day = Math.floor(((clientY - top) / height) * this.data?.days.length);
    const slot = ((clientX - left) / width) * this.data?.slots - 0.5;
    return this.#nearest(day, slot);
  }

  #nearest(day, slot) {
    const own = this.data?.cells.filter((cell) => cell.day === day) ?? [];
    return own.sort((a, b) => Math.abs(a.slot - slot) - Math.abs(b.slot - slot))[0];
  }

  #point(cell) {
    this.cell = cell;
    this.cursor.hidden = !cell;
    this.words.textContent = "";
    if (!cell) return;
    const { days, slots, names } = this.data;
    const [width, height, minutes] = [100 / slots, 100 / days.length, (cell.slot * 1440) / slots];
    Object.assign(this.cursor.style, { left: `${cell.slot * width}%`, top: `${cell.day * height}%`, width: `${width}%`, height: `${height}%` });
    const heard = cell.heard.toSorted((a, b) => b[1] - a[1]).map(([name, share]) => `${names[name]} ${percent(share)}`);
    this.words.textContent = `${days[cell.day]} ${pad(Math.floor(minutes / 60))}:${pad(minutes % 60)} · ${heard.join(", ")}`;
  }

  #open(cell) {
    if (!cell) return;
    const chosen = cell.heard.find(([name]) => this.data.names[name] === this.chosen);
    const [, , recording, start] = chosen ?? cell.heard.toSorted((a, b) => b[1] - a[1])[0];
    this.onOpen(recording, start);
  }

  #onKey(event) {
    const cells = this.data?.cells ?? [];
    const cell = cells.find(({ day, slot }) => day === this.cell?.day && slot === this.cell?.slot) ?? cells[0];
    const [along, down] = [{ ArrowLeft: -1, ArrowRight: 1 }[event.key], { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!cell) return;
    if (along) this.#point(cells[cells.indexOf(cell) + along] ?? cell);
    else if (down) this.#point(this.#nearest(cell.day + down, cell.slot) ?? cell);
    else if (event.key === "Enter") this.#open(cell);
    else return;
    event.preventDefault();
  }
}
