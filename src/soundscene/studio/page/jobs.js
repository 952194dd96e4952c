// Long work: its progress, its end, and the button that cancels it.

import { asSentence, call } from "./shared/api.js";
import { $, button, counted, element, percent, quiet } from "./shared/dom.js";
import { attempt } from "./shared/shell.js";
import { onState, refresh, state } from "./state.js";

const NAMES = { index: "Indexing", guesses: "Ready-made guesses", results: "Making the results" };
const rows = new Map();
const dismissed = new Set();

const order = (method) => attempt(async (kind) => {
  await call(`v1/jobs/${kind}`, { method });
  dismissed.delete(kind);
  await refresh();
});
export const startJob = order("POST");
const cancelJob = order("DELETE");

function runningRow(kind) {
  const [words, bar] = [quiet(), element("progress", { className: "grow", ariaLabel: NAMES[kind] })];
  const row = element("div", { className: "job row" }, element("b", {}, NAMES[kind]), bar, words, button("Cancel", () => cancelJob(kind)));
  row.update = ({ step, share, left }) => {
    words.textContent = [step !== NAMES[kind] && step, share && percent(share), left].filter(Boolean).join(" · ");
    if (share) bar.value = share;
    else bar.removeAttribute("value");
  };
  return row;
}

function endedRow(kind, { state: end, error, messages, message_count: count }) {
  const words = { done: `done, with ${counted(count ?? 0, "warning")}`, cancelled: "cancelled", failed: asSentence(error ?? "") }[end];
  const more = count > messages.length && element("li", {}, "The terminal has the rest.");
  const list = element("ul", {}, ...messages.map((message) => element("li", {}, asSentence(message))), more);
  const dismiss = () => {
    dismissed.add(kind);
    draw();
  };
  return element(
    "div",
    { className: "job row", role: "status" },
    element("p", { className: `grow wide ${end}` }, element("b", {}, `${NAMES[kind]}: `), words),
    end !== "done" && button(kind === "index" && end === "cancelled" ? "Go on" : "Try again", () => startJob(kind)),
    button("Dismiss", dismiss),
    count > 0 && element("details", { className: "quiet" }, element("summary", {}, "Show the warnings"), list),
  );
}

/** A row stays while its job runs, so that its button keeps the focus. */
function draw() {
  for (const [kind, job] of Object.entries(state.jobs)) {
    if (job.state === "running") dismissed.delete(kind);
    const isShown = !dismissed.has(kind) && (job.state !== "done" || job.messages.length > 0);
    if (rows.get(kind)?.state !== job.state || !isShown) {
      rows.get(kind)?.row.remove();
      rows.delete(kind);
    }
    if (isShown && !rows.has(kind)) {
      rows.set(kind, { state: job.state, row: job.state === "running" ? runningRow(kind) : endedRow(kind, job) });
      $("jobs").append(rows.get(kind).row);
    }
    rows.get(kind)?.row.update?.(job);
  }
}

onState(draw);
