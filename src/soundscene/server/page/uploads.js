// The list of recordings. They are sent one at a time, and each can be cancelled or removed.

import * as result from "./result.js";
import { authorization, call, sourceOf } from "./shared/api.js";
import { $, button, clock, counted, element, percent, quiet } from "./shared/dom.js";

const uploads = new Set();
let queue = Promise.resolve();

/** The files of a drop, and the recordings anywhere in its folders. */
export async function droppedFiles({ items }, extensions) {
  const isRecording = (name) => extensions.includes(name.slice(name.lastIndexOf(".")).toLowerCase());
  async function within(folder) {
    const [reader, entries, files] = [folder.createReader(), [], []];
    // A folder is read in helpings, until one is empty.
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...some);
    for (const entry of entries.filter(({ name }) => !name.startsWith(".")).sort((a, b) => a.name.localeCompare(b.name))) {
      if (entry.isDirectory) files.push(...(await within(entry)));
      else if (isRecording(entry.name)) files.push(await new Promise((...ends) => entry.file(...ends)));
    }
    return files;
  }
  const found = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? within(entry) : item.getAsFile();
  });
  return (await Promise.all(found)).flat();
}

function mainLabels({ segments }) {
  const seconds = new Map();
  for (const { label, start, end } of segments) seconds.set(label, (seconds.get(label) ?? 0) + end - start);
  if (seconds.size > 1) seconds.delete("(none)");
  const ranked = [...seconds.keys()].sort((a, b) => seconds.get(b) - seconds.get(a));
  return ranked.slice(0, 2).join(", ") + (ranked.length > 2 ? ` and ${ranked.length - 2} more` : "");
}

class Upload {
  #stop = new AbortController();
  #again = null;

  constructor(file, onChoose) {
    this.file = file;
    this.status = quiet("Waiting…");
    this.progress = element("progress", { value: 0, ariaLabel: `Progress of ${file.name}` });
    this.button = element("button", { disabled: true, onclick: () => onChoose(this) }, element("b", {}, file.name), this.status, this.progress);
    this.row = element("li", {}, this.button, button("×", () => this.remove(), { ariaLabel: `Remove ${file.name}`, title: "Remove" }));
    this.source = { key: String(Math.random()), get: (...request) => this.#get(...request) };
  }

  async analyse(model) {
    try {
      const limit = model.limits.upload_bytes;
      if (this.file.size > limit) throw new Error(`It is over the limit of ${limit / 2 ** 20} MB.`);
      await this.#send((share) => {
        this.status.textContent = share < 1 ? `Uploading, ${percent(share)}` : "Listening…";
        if (share < 1) this.progress.value = share;
        else this.progress.removeAttribute("value");
      });
      this.status.textContent = `${clock(result.lengthOf(this.analysis))} · ${mainLabels(this.analysis)}`;
      this.button.disabled = false;
    } catch (error) {
      Object.assign(this.status, { textContent: error.message, role: "alert" }).classList.add("failed");
    }
    this.progress.remove();
    this.isDone = true;
  }

  async #send(onProgress) {
    this.#stop.signal.throwIfAborted();
    // A browser changes some letters of a name in an upload, so the name also goes by itself.
    const query = new URLSearchParams({ keep: true, name: this.file.name });
    this.analysis = await call(`v1/analysis?${query}`, { file: this.file, onProgress, signal: this.#stop.signal });
  }

  /** The server keeps only so many, and only for a while. */
  async #get(path, options) {
    const { recording } = this.analysis;
    try {
      return await sourceOf(recording).get(path, options);
    } catch (error) {
      if (error.status !== 404) throw error;
      if (recording === this.analysis.recording) await (this.#again ??= this.#send().finally(() => { this.#again = null; }));
      return sourceOf(this.analysis.recording).get(path, options);
    }
  }

  forget() {
    if (!this.analysis) return;
    // Unlike other requests, this one outlives the page.
    fetch(`v1/recordings/${this.analysis.recording}`, { method: "DELETE", keepalive: true, headers: authorization() }).catch(() => {});
  }

  remove() {
    this.#stop.abort();
    this.forget();
    if (result.shown() === this) result.close();
    this.row.remove();
    uploads.delete(this);
    count();
  }
}

function count() {
  const waiting = [...uploads].filter(({ isDone }) => !isDone).length;
  $("queue").hidden = !uploads.size;
  $("tally").textContent = counted(uploads.size, "recording") + (waiting ? `, ${waiting} to go` : "");
}

export function markChosen(chosen) {
  for (const upload of uploads) upload.button.ariaCurrent = upload === chosen;
}

/** A finished one opens by itself only while nothing else is shown. */
export function add(files, model, onChoose) {
  for (const file of files) {
    const upload = new Upload(file, onChoose);
    uploads.add(upload);
    $("uploads").append(upload.row);
    queue = queue.then(async () => {
      await upload.analyse(model);
      if (upload.analysis && uploads.has(upload) && $("result").hidden) onChoose(upload);
      count();
    });
  }
  count();
}

$("clear").onclick = () => uploads.forEach((upload) => upload.remove());
addEventListener("pagehide", () => uploads.forEach((upload) => upload.forget()));
