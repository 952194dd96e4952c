// An analysed recording: its viewer, its list of segments and its downloads.

import { confidence, drawAnswer, hideResult, showResult } from "./answer.js";
import { $, clock, colourOf, dot, download, element, isTyping, quiet } from "./shared/dom.js";
import { asLanes } from "./shared/lanes.js";
import { Viewer } from "./shared/viewer.js";

const viewer = new Viewer($("viewer"), { onMove });
let current = null;

export const lengthOf = ({ segments }) => segments.reduce((last, { end }) => Math.max(last, end), 0);
export const shown = () => current?.upload;

export function open(upload, model) {
  close();
  const { file, analysis, source } = upload;
  showResult(file.name, { live: false });
  $("damage").textContent = `This recording ${analysis.damage.slice(0, 3).join(" and ")}. The rest was used.`;
  $("damage").hidden = !analysis.damage.length;
  $("segments").replaceChildren(...analysis.segments.map((segment) => element("li", {}, element(
    "button",
    { onclick: () => playFrom(segment.start) },
    dot(colourOf(model.colours, segment.label)),
    element("span", { className: "grow" }, segment.label),
    quiet(`${clock(segment.start)} – ${clock(segment.end)}`),
    quiet(confidence(segment.label, segment.confidence)),
  ))));
  current = { upload, model, row: null };
  viewer.open(source, lengthOf(analysis));
  viewer.setLanes(asLanes(analysis.segments, model.colours, model.task === "tags"));
}

export function close() {
  viewer.close();
  current = null;
  hideResult();
}

function playFrom(time) {
  viewer.select(null);
  viewer.seek(time, { plays: true });
}

function onMove(time) {
  if (!current) return;
  const { segments, times, probabilities } = current.upload.analysis;
  const at = Math.min(time + 1e-3, viewer.seconds - 1e-3);
  const heard = segments.filter(({ start, end }) => start <= at && at < end);
  const latest = heard.at(-1) ?? segments[0];
  // The windows at a segment's edge hear its neighbour too, so those further inside speak for it.
  const margin = Math.min(current.model.window_seconds, latest.end - latest.start) / 2;
  const inside = Math.min(Math.max(at, latest.start + margin), latest.end - margin);
  const nearest = times.findIndex((centre, next) => inside <= (centre + (times[next + 1] ?? Infinity)) / 2);
  drawAnswer(heard.map(({ label }) => label), probabilities[nearest], current.model);
  markRow($("segments").children[segments.indexOf(latest)].firstChild);
}

function markRow(row) {
  if (current.row === row) return;
  if (current.row) current.row.ariaCurrent = null;
  Object.assign(current, { row }).row.ariaCurrent = true;
  // Only the list scrolls, and never the page.
  const list = $("segments");
  const top = row.offsetTop - list.scrollTop;
  if (top < 0 || top > list.clientHeight - row.offsetHeight) list.scrollTop = row.offsetTop - list.clientHeight / 3;
}

// On a segment, the space bar pauses as it does elsewhere. Enter starts the segment.
addEventListener("keydown", (event) => {
  const isOnRow = event.target === document.body || event.target.closest("#segments, #uploads li > :first-child");
  if (event.key !== " " || !current || !isOnRow || isTyping(event)) return;
  event.preventDefault();
  viewer.toggle();
});
addEventListener("keyup", (event) => event.key === " " && event.target.closest("#segments") && event.preventDefault());

for (const button of $("downloads").children) {
  button.onclick = () => {
    const { analysis, file } = current.upload;
    download(analysis.downloads[button.dataset.format], file.name.replace(/\.[^.]*$/, "") + button.dataset.suffix);
  };
}
