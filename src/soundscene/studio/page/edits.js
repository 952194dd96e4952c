// Answers on their way to the disk, and the undoing of edits. Both outlast a reload.

import { call } from "./shared/api.js";
import { counted } from "./shared/dom.js";
import { showProblem } from "./shared/shell.js";
import { labelNames, refresh, state } from "./state.js";

const RETRY_MILLISECONDS = 1000;
const MOST_UNDONE = 500;
// The server will never take what it refused with one of these.
const FINAL_STATUSES = [400, 404, 413, 422];

/** Tells of "answers" whose labels or saving changed, of "undone" answers, and of "renamed" labels. */
export const events = new EventTarget();
const tell = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

let [outbox, done, sending] = [[], [], null];
const storageKey = () => `edits ${state.project}`;
const remember = () => sessionStorage.setItem(storageKey(), JSON.stringify({ outbox, done: done.slice(-MOST_UNDONE) }));
const post = (path, body) => call(`v1/${path}`, { json: { project: state.project, ...body } });

export const keyOf = ({ recording, start, end, is_check: isCheck }) => [recording, start, end, Boolean(isCheck)].join(" ");
export const unsaved = () => outbox.flat();
export const lastEdit = () => done.at(-1)?.text;

export function resume() {
  ({ outbox, done } = JSON.parse(sessionStorage.getItem(storageKey())) ?? { outbox, done });
  send();
}

/** Each answer is a stretch with its `labels`, and those that it had `before`. */
export function save(answers) {
  outbox.push(answers.map(({ recording, start, end, is_check, labels, before }) => ({ recording, start, end, is_check, labels, before })));
  remember();
  tell("answers", outbox.at(-1));
  send();
}

const takenBack = (answers) => answers.map((each) => ({ ...each, labels: each.before }));

function send() {
  sending ??= sendAll().finally(() => {
    sending = null;
    if (outbox.length) send();
  });
}

async function sendAll() {
  if (!outbox.length) return;
  while (outbox.length) {
    const answers = outbox[0];
    const reply = await post("answers", { answers }).catch((error) => error);
    if (reply instanceof Error && !FINAL_STATUSES.includes(reply.status)) {
      showProblem(`Not saved yet: ${counted(unsaved().length, "answer")}. Keep this tab open, and it will try again.`, "unsaved");
      showProblem(reply.status !== 401 && reply.message, "cause");
      await new Promise((wait) => setTimeout(wait, RETRY_MILLISECONDS));
      continue;
    }
    outbox.shift();
    if (reply instanceof Error) showProblem(`That answer was not saved. ${reply.message}`);
    else if (reply.revision !== null) done.push({ revision: reply.revision, answers, text: counted(answers.length, "answer") });
    remember();
    for (const topic of ["unsaved", "cause"]) showProblem(null, topic);
    tell("answers", reply instanceof Error ? takenBack(answers) : []);
  }
  refresh();
}

/** Other edits wait for the answers before them. */
async function afterAnswers(work) {
  while (sending) await sending;
  const result = await work();
  remember();
  await refresh();
  return result;
}

let undoing = Promise.resolve();
export function undo() {
  undoing = undoing.catch(() => {}).then(() => afterAnswers(async () => {
    if (!done.length) return;
    const { revision, answers, labels } = done.at(-1);
    const isUndone = revision === null || (await post("undoing", { revision })).is_undone;
    if (labels) await post("setup", { labels });
    done.pop();
    if (!isUndone) showProblem("That was changed again elsewhere, so it was left as it is.");
    else if (answers) tell("undone", takenBack(answers));
    else tell("renamed");
  }));
  return undoing;
}

/** With a `name` of null, the label is deleted. */
export const rename = (old, name) => afterAnswers(async () => {
  const labels = labelNames();
  const { revision } = await post("renaming", { old, new: name });
  done.push({ revision, labels, text: `the change of “${old}”` });
  tell("renamed");
});

export const chooseTask = (task) => afterAnswers(() => post("setup", { task }));

export function knownAs(text) {
  const wanted = text.trim().normalize();
  const names = labelNames();
  return names.find((name) => name === wanted) ?? names.find((name) => name.toLowerCase() === wanted.toLowerCase());
}

/** The label that the text means, in any letter case. A new one gets the next key. */
export async function labelFor(text) {
  if (!knownAs(text)) {
    await post("setup", { labels: [...labelNames(), text] });
    await refresh();
  }
  return knownAs(text) ?? text;
}

addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());
