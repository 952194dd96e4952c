// The page: choose a model, then label files or the microphone. build.js sets PACKED_MODEL.

import { env } from "#runtime";
import runtime from "onnxruntime-web/ort-wasm-simd-threaded.wasm";
import { decode } from "../src/decoding.js";
import { loadModel } from "../src/soundscene.js";
import { openMicrophone } from "./microphone.js";

const BARS = 5;
const MEANINGS = new Map([
  ["(unknown)", "This sound is unlike those that the model was taught."],
  ["(silence)", "The recording holds only digital silence."],
  ["(none)", "No tag reaches its threshold."],
]);

Object.assign(env.wasm, { wasmBinary: runtime, numThreads: 1 });
let [model, microphone] = [null, null];

const $ = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const quiet = (text) => element("p", { className: "quiet" }, text);
const failed = (error) => element("p", { className: "failed", role: "alert" }, error.message);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function drawn({ label, tags, probabilities }) {
  const heading = element("h2", {}, tags?.length ? tags.join(", ") : label);
  if (MEANINGS.has(label)) return [heading, quiet(MEANINGS.get(label))];
  const ranked = Object.entries(probabilities).sort(([, a], [, b]) => b - a).slice(0, Math.max(BARS, tags?.length ?? 0));
  const bar = ([name, value]) => element("label", {}, name, element("progress", { value }), element("output", {}, `${Math.round(100 * value)}%`));
  return [heading, ...ranked.map(bar)];
}

async function useModel(bytes) {
  microphone?.close();
  $("about").textContent = "Opening the model…";
  model = await loadModel(bytes).catch((error) => $("about").replaceChildren(failed(error)));
  $("choose-files").disabled = $("listen").disabled = !model;
  if (model) $("about").textContent = `This ${model.system} model knows ${model.labels.join(", ")}.`;
}

async function labelFile(file) {
  const card = element("article", { ariaBusy: true }, quiet(file.name), element("progress"));
  $("results").prepend(card);
  const parts = await decode(file).then(model.classify).then(drawn, (error) => [failed(error)]);
  card.replaceChildren(quiet(file.name), ...parts);
  card.ariaBusy = false;
}

async function listen() {
  const show = (...parts) => $("live").replaceChildren(quiet("Microphone"), ...parts);
  const { classify, windowSeconds } = model;
  [$("live").hidden, $("listen").disabled] = [false, true];
  try {
    microphone = await openMicrophone(windowSeconds);
    Object.assign($("listen"), { disabled: false, textContent: "Stop listening" });
    show(quiet("Listening…"));
    for (await pause(1000); !microphone.hasEnded; await pause(1000)) {
      const audio = microphone.latest();
      show(...(audio ? drawn(await classify(audio)) : [quiet("No sound is coming in.")]));
    }
    show(quiet("Not listening."));
  } catch (error) {
    show(failed(error));
  }
  microphone?.close();
  microphone = null;
  Object.assign($("listen"), { disabled: !model, textContent: "Use the microphone" });
}

/** The input is emptied, so that the same file can be chosen again. */
function whenChosen(input, use) {
  input.onchange = async () => {
    const files = [...input.files];
    input.value = "";
    for (const file of files) await use(file);
  };
}

whenChosen($("model"), async (file) => useModel(new Uint8Array(await file.arrayBuffer())));
whenChosen($("files"), labelFile);
$("choose-model").onclick = () => $("model").click();
$("choose-files").onclick = () => $("files").click();
$("listen").onclick = () => (microphone ? microphone.close() : listen());
const packed = atob(PACKED_MODEL);
if (packed) useModel(Uint8Array.from(packed, (letter) => letter.charCodeAt(0)));
