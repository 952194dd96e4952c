// The labels as buttons and keys, for the grid and for a stretch of a recording.

import { labelFor } from "./edits.js";
import { dot, element, quiet } from "./shared/dom.js";
import { areTags, colour, labelNames, state } from "./state.js";

const KEYS = "1234567890";

export const noLabel = () => (areTags() ? "(none)" : "(unknown)");

/** What some labels become when one is chosen: a scene replaces them, and a tag is switched. */
export function withLabel(labels, label, isOn = !labels.includes(label)) {
  if (!areTags() || label === noLabel()) return [label];
  const others = labels.filter((each) => each !== label && each !== noLabel());
  return isOn ? [...others, label].sort() : others;
}

/** By the key's place, so that Shift and other layouts make no difference. */
export function labelOfKey(event) {
  if (event.key.toLowerCase() === "x") return noLabel();
  const digit = event.code.match(/^(?:Digit|Numpad(?=\d$))(\d)$/)?.[1];
  const isArrowOfKeypad = event.code.startsWith("Numpad") && event.key !== digit;
  return digit && !isArrowOfKeypad ? labelNames()[KEYS.indexOf(digit)] : undefined;
}

/** `onChoose` gets the label and the event. `noteOf` may add something to a label's button. */
export function drawPalette(box, chosen, onChoose, noteOf = () => null) {
  const focused = box.contains(document.activeElement) && document.activeElement.value;
  const choice = (label, key, ...children) => element(
    "button",
    { type: "button", value: label, title: label, ariaPressed: chosen.includes(label), onclick: (event) => onChoose(label, event) },
    element("kbd", {}, key),
    ...children,
  );
  box.replaceChildren(
    ...state.labels.map(({ name, answers }, number) => choice(
      name, KEYS[number], dot(colour(name)), element("span", { className: "one-line" }, name), noteOf(name), quiet(answers),
    )),
    choice(noLabel(), "X", element("span", { className: "one-line" }, "None of these")),
  );
  [...box.children].find(({ value }) => value === focused)?.focus();
}

/** `onLabel` gets a typed label and whether Shift was held. `onDone` takes the focus back. */
export function bindTyping(form, { onLabel, onDone, onError }) {
  const input = form.firstElementChild;
  let withShift = false;
  input.onkeydown = (event) => {
    withShift = event.shiftKey;
    if (event.key !== "Escape") return;
    event.preventDefault();
    input.value = "";
    onDone();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const isForGroup = withShift;
    try {
      const label = input.value.trim() && (await labelFor(input.value));
      input.value = "";
      onDone();
      if (label) onLabel(label, isForGroup);
    } catch (error) {
      onError(error.message);
    }
  };
}
