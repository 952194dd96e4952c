// The page's controls: uploads and the microphone.

import { listen } from "./microphone.js";
import * as result from "./result.js";
import { call } from "./shared/api.js";
import { $, colourOf, dot, element } from "./shared/dom.js";
import { attempt, showProblem, start } from "./shared/shell.js";
import * as uploads from "./uploads.js";

let model = null;
let stopListening = null;

async function connect() {
  try {
    model = await call("v1/model");
  } catch (error) {
    $("about").textContent = "Not connected";
    showProblem(error.status !== 401 && error.message);
    return false;
  }
  showProblem(null);
  $("sign-in").hidden = true;
  $("drop").hidden = false;
  $("known").hidden = !$("result").hidden;
  $("about").textContent =
    `${model.system} model · ${model.labels.length} ${model.task} · hears ${model.window_seconds} s at a time`;
  if (model.task === "tags") {
    $("question").textContent = "What can be heard?";
    $("vocabulary").textContent = "Tags that this model knows";
  }
  if (model.system === "everyday") $("about").append(" · not calibrated for your place");
  $("labels").replaceChildren(...model.labels.map((label) => element("li", {}, dot(colourOf(model.colours, label)), label)));
  return true;
}

function choose(upload) {
  stopListening?.();
  uploads.markChosen(upload);
  result.open(upload, model);
}

function showListening(stop) {
  stopListening = stop;
  $("microphone").ariaPressed = Boolean(stop);
  $("microphone").textContent = stop ? "Stop listening" : "Use the microphone";
}

$("microphone").onclick = attempt(async () => {
  if (stopListening) return stopListening();
  $("microphone").disabled = true;
  const onStart = () => {
    result.close();
    uploads.markChosen(null);
  };
  const listening = listen(model, { onStart, onEnd: () => showListening(null) });
  showListening(await listening.finally(() => { $("microphone").disabled = false; }));
});

$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  uploads.add([...$("files").files], model, choose);
  $("files").value = "";
};

const addDropped = attempt(async (dropped) => {
  const files = await uploads.droppedFiles(dropped, model.extensions);
  if (!files.length) throw new Error("There is no recording in what was dropped.");
  uploads.add(files, model, choose);
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && model) addDropped(event.dataTransfer);
  });
}

start(connect, sessionStorage);
