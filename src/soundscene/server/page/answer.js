// The answer for one moment: its label, and the probabilities behind it.

import { $, colourOf, element, percent } from "./shared/dom.js";

const MOST_BARS = 12;
const EXPLANATIONS = new Map([
  ["(unknown)", "This sound is unlike those that the model was taught, or the model is not sure enough."],
  ["(silence)", "The signal is flat here, so there is nothing to judge."],
  ["(none)", "No tag is heard clearly enough here."],
]);

/** That of (unknown), (silence) or (none) is of a label that was not given, so none is shown. */
export const confidence = (label, share) => (EXPLANATIONS.has(label) ? "" : percent(share));

export function showResult(title, { live }) {
  $("result").hidden = false;
  $("known").hidden = $("damage").hidden = true;
  $("title").textContent = $("title").title = title;
  $("moment").textContent = live ? "Now" : "At the play head";
  $("live").hidden = !live;
  for (const id of ["viewer", "downloads", "listing"]) $(id).hidden = live;
}

export function hideResult() {
  $("result").hidden = true;
  $("known").hidden = false;
}

export function drawWords(label, explanation = "") {
  if ($("label").textContent !== label) $("label").textContent = label;
  $("explanation").textContent = explanation;
  $("bars").hidden = true;
}

/** The leading labels keep the model's order, so that the eye can follow each bar. */
export function drawAnswer(labels, probabilities, model) {
  const label = labels.join(", ") || "(none)";
  drawWords(label, EXPLANATIONS.get(label));
  const bars = $("bars");
  bars.hidden = model.task !== "tags" && EXPLANATIONS.has(label);
  const shown = [...probabilities.keys()]
    .sort((a, b) => probabilities[b] - probabilities[a])
    .slice(0, MOST_BARS)
    .sort((a, b) => a - b);
  while (bars.children.length < shown.length) {
    const track = element("span", { className: "track" }, element("i"));
    bars.append(element("div", {}, element("span", { className: "one-line" }), track, element("span")));
  }
  shown.forEach((index, row) => {
    const [name, track, value] = bars.children[row].children;
    name.textContent = model.labels[index];
    track.firstChild.style.width = value.textContent = percent(probabilities[index]);
    track.firstChild.style.background = colourOf(model.colours, model.labels[index]);
  });
}
