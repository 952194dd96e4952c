// Explore: the archive by recorder and time, and as a list.

import { Calendar } from "./calendar.js";
import { startJob } from "./jobs.js";
import { labelFrom } from "./label.js";
import { openRecording } from "./recording.js";
import { call } from "./shared/api.js";
import { $, clock, colourOf, dot, element, quiet } from "./shared/dom.js";
import { attempt, showProblem } from "./shared/shell.js";
import { isRunning, keptCurrent, state, timeOf } from "./state.js";

const LISTED = 40;
const calendars = new Map();
const visible = new Set();
let [listing, chosen, skip] = [null, null, 0];

const version = () => `${state.archive.version} ${state.version}`;
const onError = (error) => error.status && error.status !== 401 && showProblem(error.message);
const open = attempt(openRecording);

// With many recorders, only those in sight are worked out.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) visible[isIntersecting ? "add" : "delete"](target.update);
  visible.forEach((update) => update());
}, { rootMargin: "200px" });

export function show() {
  for (const { name } of state.archive.recorders.filter(({ name, first }) => first && !calendars.has(name))) {
    const calendar = new Calendar(name, (recording, at) => open({ recording }, { at }));
    calendar.element.update = keptCurrent(version, async () => {
      calendar.draw({ data: await call(`v1/calendar?${new URLSearchParams({ recorder: name })}`), chosen });
    }, onError);
    calendars.set(name, calendar);
    $("calendars").append(calendar.element);
    watcher.observe(calendar.element);
  }
  visible.forEach((update) => update());
  $("rescan").disabled = isRunning("index");
  updateList();
}

const updateList = keptCurrent(() => `${version()} ${skip} ${$("filter").value}`, async () => {
  listing = await call(`v1/recordings?${new URLSearchParams({ text: $("filter").value.trim(), skip })}`);
  if (!listing.names.includes(chosen)) chosen = null;
  drawLegend();
  drawList();
}, onError);

function choose(name) {
  chosen = chosen === name ? null : name;
  for (const calendar of calendars.values()) calendar.draw({ chosen });
  drawLegend();
  drawList();
  $("legend").children[listing.names.indexOf(name)].focus();
}

function drawLegend() {
  const { names, colours, are_clusters: areClusters } = listing;
  const hasTimes = calendars.size ? "Click a time to hear it, or a colour to see it alone." : "No recording has a time, so there is no calendar.";
  $("heard-title").textContent = areClusters ? "Kinds of sound" : "What the model hears";
  $("heard-hint").textContent = `${areClusters ? "Similar sounds share a colour. They have no names until you give them some. " : ""}${hasTimes}`;
  $("legend").replaceChildren(...names.map((name) => element(
    "button", { ariaPressed: name === chosen, onclick: () => choose(name) }, dot(colourOf(colours, name)), element("span", { className: "one-line" }, name),
  )));
  const isLabel = chosen && !chosen.startsWith("(");
  const wish = areClusters ? { source: "clusters", cluster: names.indexOf(chosen) } : { source: "more", label: chosen };
  $("label-these").textContent = isLabel ? `Label ${areClusters ? "" : "more "}“${chosen}”` : state.answers ? "Go on labelling" : "Start labelling";
  $("label-these").hidden = false;
  $("label-these").onclick = () => labelFrom(isLabel ? wish : { source: "suggested" });
}

function drawList() {
  const { count, names, colours, recordings } = listing;
  const focused = [...$("recordings").querySelectorAll("button")].indexOf(document.activeElement);
  $("found").textContent = count > LISTED ? `${skip + 1} to ${skip + recordings.length} of ${count.toLocaleString("en")}` : count;
  $("recordings").replaceChildren(...recordings.map((recording) => {
    const shade = (name) => (!chosen || names[name] === chosen ? colourOf(colours, names[name]) : "transparent");
    const width = 100 / recording.strip.length;
    const stops = recording.strip.map((name, at) => `${shade(name)} ${at * width}% ${(at + 1) * width}%`);
    return element("li", {}, element(
      "button",
      { onclick: () => open(recording) },
      element("span", { className: "one-line", title: recording.name }, recording.name),
      element("span", { className: "quiet one-line" }, [recording.recorder, timeOf(recording).slice(0, 16)].filter(Boolean).join(" · ")),
      quiet(clock(recording.seconds)),
      element("span", { className: "strip", style: { "background-image": `linear-gradient(to right, ${stops})` } }),
    ));
  }));
  if (!count) $("recordings").append(element("li", { className: "quiet" }, "No recording has that in its name, its recorder or its date."));
  $("recordings").querySelectorAll("button")[focused]?.focus();
  $("paging").hidden = count <= LISTED;
  [$("earlier").disabled, $("later").disabled] = [skip === 0, skip + LISTED >= count];
}

function listFrom(first) {
  skip = first;
  updateList();
}

$("filter").oninput = () => listFrom(0);
$("earlier").onclick = () => listFrom(Math.max(skip - LISTED, 0));
$("later").onclick = () => listFrom(skip + LISTED);
$("rescan").onclick = () => startJob("index");
