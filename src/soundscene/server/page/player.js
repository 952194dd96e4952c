// An analysed recording: its picture, its play head and its downloads.

import * as view from "./view.js";
import { $, element } from "./view.js";

const audio = $("player");
let current = null;

export function open(file, analysis, model) {
  close();
  const { segments, spectrogram } = analysis;
  current = { file, analysis, model, time: 0, seconds: view.lastEnd(segments) };
  audio.src = URL.createObjectURL(file);
  view.showResult(file.name, { live: false });
  view.showProblem(analysis.damage.length ? `“${file.name}” ${analysis.damage[0]}.` : null);

  const levels = Uint8Array.from(atob(spectrogram.pixels), (letter) => letter.charCodeAt(0));
  const image = view.heatImage(levels, spectrogram.columns);
  const canvas = Object.assign($("spectrogram"), { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const marks = current.seconds < 8 ? [0, 1] : [0, 0.25, 0.5, 0.75, 1];
  view.drawAxes(spectrogram.hertz, marks.map((share) => view.clock(share * current.seconds)));
  view.drawBand(segments, 0, current.seconds, model);
  $("segments").replaceChildren(...segments.map((segment) => element("li", {}, element(
    "button",
    { onclick: () => seek(segment.start, { play: true }) },
    view.dot(model.colours[segment.label]),
    element("span", { className: "grow" }, segment.label),
    element("span", { className: "quiet" }, `${view.clock(segment.start)} – ${view.clock(segment.end)}`),
    element("span", { className: "quiet" }, view.confidence(segment.label, segment.confidence)),
  ))));
  $("stage").ariaValueMax = current.seconds;
  moveHead(0);
}

export function close() {
  audio.pause();
  URL.revokeObjectURL(audio.src);
  $("play").textContent = "Play";
  current = null;
}

function moveHead(time) {
  const { analysis: { segments, times, probabilities }, seconds, model } = current;
  current.time = time;
  const segment = Math.max(segments.findLastIndex(({ start }) => start <= time + 1e-3), 0);
  const nearest = times.findIndex((centre, at) => time <= (centre + (times[at + 1] ?? Infinity)) / 2);
  const at = Math.min(time + 1e-3, seconds - 1e-3);
  const labels = segments.filter(({ start, end }) => start <= at && at < end).map(({ label }) => label);
  view.drawAnswer(labels, probabilities[nearest], model);
  if (current.segment !== segment) {
    view.markCurrent($("segments"), $("segments").children[segment].firstChild);
    current.segment = segment;
  }
  $("head").style.left = `${(100 * time) / seconds}%`;
  $("clock").value = `${view.clock(time)} / ${view.clock(seconds)}`;
  $("stage").ariaValueNow = time.toFixed(1);
  $("stage").ariaValueText = `${view.clock(time)}, ${labels.join(", ")}`;
}

function start() {
  audio.play().catch((error) => {
    if (error.name !== "NotSupportedError") return;
    view.showProblem("This browser cannot play that format. The labels are not affected.");
  });
}

function seek(time, { play }) {
  moveHead(Math.min(Math.max(time, 0), current.seconds));
  audio.currentTime = current.time;
  if (play) start();
}

function follow() {
  if (!current || audio.paused) return;
  moveHead(Math.min(audio.currentTime, current.seconds));
  requestAnimationFrame(follow);
}

audio.onplaying = follow;
audio.onplay = audio.onpause = () => { $("play").textContent = audio.paused ? "Play" : "Pause"; };
$("play").onclick = () => (audio.paused ? start() : audio.pause());

$("stage").onclick = (event) => {
  const { left, width } = $("stage").getBoundingClientRect();
  seek(((event.clientX - left) / width) * current.seconds, { play: true });
};

$("stage").onkeydown = (event) => {
  const { time, seconds } = current;
  const step = Math.max(seconds / 100, 1);
  const target = { ArrowLeft: time - step, ArrowRight: time + step, Home: 0, End: seconds }[event.key];
  if (target !== undefined) seek(target, { play: false });
  else if (event.key === " " || event.key === "Enter") $("play").click();
  else return;
  event.preventDefault();
};

for (const button of $("downloads").children) {
  button.onclick = () => {
    const { format, suffix } = button.dataset;
    const href = URL.createObjectURL(new Blob([current.analysis.downloads[format]]));
    element("a", { href, download: current.file.name.replace(/\.[^.]*$/, "") + suffix }).click();
    URL.revokeObjectURL(href);
  };
}
