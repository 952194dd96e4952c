// Label: what the keys and buttons do to the grid.

import * as edits from "./edits.js";
import * as excerpts from "./grid.js";
import { grid } from "./grid.js";
import { startJob } from "./jobs.js";
import { learning, qualityMark, updateLearning } from "./learn.js";
import { bindTyping, drawPalette, labelOfKey, withLabel } from "./palette.js";
import { openRecording } from "./recording.js";
import { $, button, counted, element, isTyping } from "./shared/dom.js";
import { attempt, showProblem } from "./shared/shell.js";
import { hintFor } from "./sources.js";
import { areTags, isRunning, state } from "./state.js";

let wish = { source: sessionStorage.getItem("source") ?? "suggested" };
let [isBegun, plays] = [false, false];

/** Go to the grid, and fill it from another source. */
export function labelFrom(wanted) {
  [wish, isBegun, plays] = [wanted, false, true];
  if (Object.keys(wanted).length === 1) sessionStorage.setItem("source", wanted.source);
  if (location.hash === "#label") show();
  else location.hash = "label";
}

export const findSimilar = ({ recording, name, start, end }) => labelFrom({ source: "search", like: { recording, name, start, end } });

export function show() {
  if (wish.source === "guesses" && (!state.has_guesses || isRunning("guesses"))) offerGuesses();
  else if (!isBegun) excerpts.begin(wish, { plays });
  isBegun ||= wish.source !== "guesses" || (state.has_guesses && !isRunning("guesses"));
  excerpts.redraw();
  drawControls();
  updateLearning().then(drawControls);
}

export const enter = () => excerpts.focus(grid.card, { plays: false });

function offerGuesses() {
  if (isRunning("guesses")) return excerpts.showInstead(element("p", {}, "The ready-made tags are listening to a sample of your recordings…"));
  const source = state.has_yamnet ? "" : " They need YAMNet, a model of 4 MB by Google, which is downloaded once. No audio leaves this computer.";
  excerpts.showInstead(
    element("h2", {}, "Start from ready-made guesses"),
    element("p", {}, `The ready-made tags know birds, rain, traffic, speech and more, with no training.${source}`),
    button(state.has_yamnet ? "Listen to a sample" : "Download it, and listen to a sample", () => startJob("guesses"), { className: "primary" }),
  );
}

function drawControls() {
  const [card, waiting] = [grid.card, edits.unsaved().length];
  const hasModel = Boolean(card?.excerpt.guess.length);
  $("source-hint").textContent = hintFor(wish, { areTags: areTags(), hasModel });
  for (const each of $("sources").querySelectorAll("button")) each.ariaPressed = each.dataset.source === wish.source;
  for (const each of $("tasks").children) each.ariaPressed = each.dataset.task === state.task;
  drawPalette($("palette"), card?.labels ?? [], (label, event) => give(label, event.shiftKey), (name) => qualityMark(learning, name));
  $("accept").replaceChildren(card && isToAccept(card) ? "Accept " : "Next ", element("kbd", {}, "Enter"));
  $("accept").disabled = !card;
  $("undo").disabled = !edits.lastEdit() && !waiting;
  const totals = [counted(state.answers ?? 0, "answer"), state.checks && counted(state.checks, "check")].filter(Boolean);
  $("saving").textContent = waiting ? `Saving ${counted(waiting, "answer")}…` : `${totals.join(" and ")} saved in labels.csv`;
}

/** The excerpt itself or, for its group, also those that have no answer of their own. */
function targets(isForGroup) {
  const { card } = grid;
  const all = isForGroup || $("whole-group").checked;
  const chosen = all ? card.group.filter((each) => each === card || !each.labels.length || each.isByGroup) : [card];
  for (const each of chosen) each.isByGroup = all;
  return chosen;
}

function answer(cards, labelsOf) {
  showProblem(null);
  if (cards.length) edits.save(cards.map((card) => ({ ...card.excerpt, labels: labelsOf(card), before: card.labels })));
}

function give(label, isForGroup) {
  if (!grid.card) return;
  const [cards, isOn] = [targets(isForGroup), !grid.card.labels.includes(label)];
  answer(cards, (card) => withLabel(card.labels, label, isOn));
  // An excerpt may have more tags to come.
  if (areTags() && label !== "(none)") excerpts.focus(grid.card, { plays: false });
  else excerpts.advance(cards.at(-1));
}

/** In a review, the guess stands against the old answer. */
const isToAccept = ({ labels, excerpt }) => excerpt.guess.length > 0 && labels.join() === excerpt.labels.join();

function accept(isForGroup) {
  const cards = targets(isForGroup);
  answer(cards.filter(isToAccept), (card) => card.excerpt.guess);
  excerpts.advance(cards.at(-1));
}

const openInContext = () => openRecording(grid.card.excerpt, { at: grid.card.start, selection: grid.card });
const undo = attempt(edits.undo);

const KEYS = {
  ArrowLeft: () => excerpts.step(-1),
  ArrowRight: () => excerpts.step(1),
  ArrowUp: () => excerpts.stepRow(-1),
  ArrowDown: () => excerpts.stepRow(1),
  PageUp: () => excerpts.turn(-1),
  PageDown: () => excerpts.turn(1),
  Enter: (event) => accept(event.shiftKey),
  " ": () => grid.card.element.click(),
  Delete: (event) => answer(targets(event.shiftKey), () => []),
  Backspace: (event) => KEYS.Delete(event),
  n: () => $("typing").firstElementChild.focus(),
  f: () => findSimilar(grid.card.excerpt),
  o: openInContext,
};

addEventListener("keydown", (event) => {
  if ($("label-view").hidden || document.querySelector("dialog[open]") || isTyping(event) || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isCommand = event.ctrlKey || event.metaKey;
  const isOnControl = ["Enter", " "].includes(key) && event.target.closest("button:not(.excerpt), a, summary, input");
  const label = labelOfKey(event);
  if (key === (isCommand ? "z" : "u")) undo();
  else if (isCommand || isOnControl || !grid.card || !(label || KEYS[key])) return;
  // A key that is held down must not answer for excerpts that nobody has heard.
  else if (event.repeat && !key.startsWith("Arrow"));
  else if (label) give(label, event.shiftKey);
  else KEYS[key](event);
  event.preventDefault();
});
addEventListener("keyup", (event) => event.key === " " && event.target.matches(".excerpt") && event.preventDefault());

grid.onFocus = drawControls;
bindTyping($("typing"), {
  onLabel: give,
  onDone: () => {
    document.activeElement.blur();
    enter();
  },
  onError: showProblem,
});
for (const each of $("sources").querySelectorAll("button")) {
  each.onclick = () => (each.dataset.source === "clip" ? $("clip").click() : labelFrom({ source: each.dataset.source }));
}
$("clip").onchange = () => {
  if ($("clip").files.length) labelFrom({ source: "clip", file: $("clip").files[0] });
  $("clip").value = "";
};
for (const each of $("tasks").children) {
  each.onclick = attempt(async () => {
    await edits.chooseTask(each.dataset.task);
    enter();
  });
}
$("accept").onclick = (event) => accept(event.shiftKey);
$("undo").onclick = undo;
$("whole-group").onchange = enter;
$("back").onclick = () => excerpts.turn(-1);
$("forward").onclick = () => excerpts.turn(1);
$("similar").onclick = KEYS.f;
$("open").onclick = openInContext;
// The loaded pages have the old names in their guesses.
edits.events.addEventListener("renamed", () => {
  [wish, isBegun, plays] = [wish.label ? { source: "suggested" } : wish, false, false];
  if (!$("label-view").hidden) show();
});
