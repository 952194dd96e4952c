// Drawing. Labels and file names only ever become text nodes.

export const $ = (id) => document.getElementById(id);

const MOST_BARS = 12;
const HEAT = [[5, 3, 13], [70, 16, 110], [180, 54, 122], [251, 136, 97], [252, 253, 191]];

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

export const dot = (colour) => element("span", { className: "dot", style: { background: colour } });
export const percent = (share) => `${Math.round(100 * share)}%`;

/** That of (unknown), (silence) or (none) is of a label that was not given, so none is shown. */
export const confidence = (label, share) =>
  ["(unknown)", "(silence)", "(none)"].includes(label) ? "" : percent(share);

export const lastEnd = (segments) => segments.reduce((last, { end }) => Math.max(last, end), 0);

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const pad = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export function showProblem(message) {
  $("problem").textContent = message ?? "";
  $("problem").hidden = !message;
}

export function markCurrent(list, chosen) {
  for (const button of list.querySelectorAll("button")) button.ariaCurrent = button === chosen;
}

/** Bytes of loudness, row after row from the lowest band, as an image. */
export function heatImage(levels, columns) {
  const rows = levels.length / columns;
  const image = new ImageData(columns, rows);
  levels.forEach((level, index) => {
    const place = (level / 256) * (HEAT.length - 1);
    const [from, to] = HEAT.slice(Math.floor(place));
    const colour = from.map((value, channel) => value + (to[channel] - value) * (place % 1));
    const row = rows - 1 - Math.floor(index / columns);
    image.data.set([...colour, 255], 4 * (row * columns + (index % columns)));
  });
  return image;
}

export function drawAxes(hertz, timeLabels) {
  const marks = [500, 2000, 8000].filter((mark) => mark < hertz.at(-1));
  $("hertz").replaceChildren(...marks.map((mark) => {
    const bottom = percent(hertz.findIndex((centre) => centre >= mark) / hertz.length);
    return element("span", { style: { bottom } }, `${mark / 1000} kHz`);
  }));
  $("ruler").replaceChildren(...timeLabels.map((text) => element("span", {}, text)));
}

/** Scenes share one lane, and each tag has its own. */
export function drawBand(segments, from, to, model) {
  const share = (seconds) => (100 * seconds) / (to - from);
  const lanes = Map.groupBy(
    segments.filter(({ label }) => label !== "(none)"),
    ({ label }) => (model.task === "tags" ? label : ""),
  );
  const block = ({ start, end, label }) => {
    const [left, width] = [share(start - from), share(end - start)];
    const style = { left: `${left}%`, width: `${width}%`, background: model.colours[label] };
    return element("span", { style, title: label }, width > 4 && model.task !== "tags" ? label : "");
  };
  const names = [...lanes.keys()].sort();
  $("band").classList.toggle("tags", model.task === "tags");
  $("band").replaceChildren(...names.map((name) => element("div", {}, ...lanes.get(name).map(block), element("b", {}, name))));
}

/** The leading labels keep the model's order, so that the eye can follow each bar. */
export function drawAnswer(labels, probabilities, model) {
  const label = labels.join(", ") || "(none)";
  if ($("label").textContent !== label) $("label").textContent = label;
  const shown = [...probabilities.keys()]
    .sort((a, b) => probabilities[b] - probabilities[a])
    .slice(0, MOST_BARS)
    .sort((a, b) => a - b);
  const bars = $("bars");
  while (bars.children.length < shown.length) {
    const track = element("span", { className: "track" }, element("i"));
    bars.append(element("div", {}, element("span"), track, element("span")));
  }
  shown.forEach((index, row) => {
    const [name, track, value] = bars.children[row].children;
    name.textContent = model.labels[index];
    value.textContent = confidence(model.task === "tags" ? "" : label, probabilities[index]);
    track.firstChild.style.width = value.textContent || 0;
    track.firstChild.style.background = model.colours[model.labels[index]];
  });
}

export function showResult(title, { live }) {
  $("result").hidden = false;
  $("known").hidden = true;
  $("title").textContent = title;
  $("moment").textContent = live ? "Now" : "At the play head";
  $("stage").inert = live;
  for (const id of ["play", "downloads", "listing", "head", "clock"]) $(id).hidden = live;
}
