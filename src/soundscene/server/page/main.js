// The page's controls: the token, the theme, uploads and the microphone.

import { call, setToken } from "./api.js";
import { listen } from "./microphone.js";
import * as player from "./player.js";
import * as view from "./view.js";
import { $, element } from "./view.js";

let model = null;
let stopListening = null;
let queue = Promise.resolve();

async function connect() {
  try {
    model = await call("v1/model");
  } catch (error) {
    $("sign-in").hidden = error.status !== 401;
    $("about").textContent = "Not connected";
    view.showProblem(error.status !== 401 ? error.message : $("token").value && "That token is wrong.");
    return;
  }
  view.showProblem(null);
  $("sign-in").hidden = true;
  $("drop").hidden = $("known").hidden = false;
  $("about").textContent =
    `${model.system} model · ${model.labels.length} ${model.task} · hears ${model.window_seconds} s at a time`;
  if (model.task === "tags") {
    $("question").textContent = "What can be heard?";
    $("vocabulary").textContent = "Tags that this model knows";
  }
  if (model.system === "everyday") $("about").append(" · not calibrated for your place");
  $("labels").replaceChildren(
    ...model.labels.map((label) => element("li", {}, view.dot(model.colours[label]), label)),
  );
}

function mainLabels({ segments }) {
  const seconds = new Map();
  for (const { label, start, end } of segments) seconds.set(label, (seconds.get(label) ?? 0) + end - start);
  const ranked = [...seconds.keys()].sort((a, b) => seconds.get(b) - seconds.get(a));
  return ranked.slice(0, 2).join(", ") + (ranked.length > 2 ? ` and ${ranked.length - 2} more` : "");
}

function add(files) {
  let isShown = false;
  for (const file of files) {
    const status = element("span", { className: "quiet" }, "Waiting…");
    const progress = element("progress", { value: 0, ariaLabel: `Progress of ${file.name}` });
    const button = element("button", { disabled: true }, element("b", {}, file.name), status, progress);
    $("uploads").append(element("li", {}, button));
    const onProgress = (share) => {
      status.textContent = share < 1 ? `Uploading, ${view.percent(share)}` : "Listening…";
      if (share < 1) progress.value = share;
      else progress.removeAttribute("value");
    };
    queue = queue.then(async () => {
      try {
        const limit = model.limits.upload_bytes;
        if (file.size > limit) throw new Error(`It is over the limit of ${limit / 2 ** 20} MB.`);
        const analysis = await call("v1/analysis", { file, onProgress });
        status.textContent = `${view.clock(view.lastEnd(analysis.segments))} · ${mainLabels(analysis)}`;
        button.disabled = false;
        button.onclick = () => {
          setListening(null);
          view.markCurrent($("uploads"), button);
          player.open(file, analysis, model);
        };
        if (!isShown) button.click();
        isShown = true;
      } catch (error) {
        status.textContent = error.message;
        status.classList.add("failed");
        status.role = "alert";
      }
      progress.remove();
    });
  }
}

function setListening(stop) {
  stopListening?.();
  stopListening = stop;
  $("microphone").ariaPressed = Boolean(stop);
  $("microphone").textContent = stop ? "Stop listening" : "Use the microphone";
}

$("microphone").onclick = async () => {
  if (stopListening) return setListening(null);
  try {
    setListening(await listen(model));
    player.close();
    view.markCurrent($("uploads"), null);
  } catch (error) {
    view.showProblem(error.message);
  }
};

$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  add([...$("files").files]);
  $("files").value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && model) add([...event.dataTransfer.files]);
  });
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setToken($("token").value.trim());
  connect();
};

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("theme") ?? "system";
$("theme").onclick = () => {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = dataset.theme === "system" ? prefersDark : dataset.theme === "dark";
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
};

const token = new URLSearchParams(location.hash.slice(1)).get("token");
if (token) {
  setToken(token);
  history.replaceState(null, "", location.pathname);
}
connect();
