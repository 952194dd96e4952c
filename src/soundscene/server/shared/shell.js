// What surrounds both pages: the theme, the line for problems, and the token.

import { access, call } from "./api.js";
import { $, button, element } from "./dom.js";

const problems = new Map();

/** Each `topic` has its own line. With no message, that line goes. */
export function showProblem(message, topic = "action") {
  if (problems.get(topic) === (message || undefined)) return;
  if (message) problems.set(topic, message);
  else problems.delete(topic);
  const lines = [...new Set(problems.values())].map((text) => element("p", {}, text));
  const dismiss = problems.has("action") && button("Dismiss", () => showProblem(null));
  $("problem").replaceChildren(element("div", { className: "grow" }, ...lines), dismiss || "");
  $("problem").hidden = !problems.size;
}

/** For a button's handler: its failure is shown, and the last one's is cleared. */
export const attempt = (work) => async (...given) => {
  showProblem(null);
  try {
    await work(...given);
  } catch (error) {
    if (error.status !== 401) showProblem(error.message);
  }
};

function setUpTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem("theme") ?? "system";
  $("theme").onclick = () => {
    const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const isDark = dataset.theme === "system" ? prefersDark : dataset.theme === "dark";
    dataset.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", dataset.theme);
  };
}

/** URLSearchParams would turn a plus into a space. */
function inLink(link, name) {
  const found = link.match(new RegExp(`#${name}=(.+)`))?.[1];
  try {
    return found && decodeURIComponent(found);
  } catch {
    return found;
  }
}

async function takeTokenFromAddress() {
  const [token, ticket] = ["token", "ticket"].map((name) => inLink(location.hash, name));
  if (!token && !ticket) return false;
  history.replaceState(null, "", location.pathname);
  const traded = ticket && (await call("v1/token", { token: ticket }).catch(() => null));
  if (token || traded) access.store.setItem("token", token || traded.token);
  return true;
}

/** `connect` is called now and after each new token. It resolves to whether the server answered. */
export async function start(connect, store) {
  setUpTheme();
  access.store = store;
  access.onRefusal = () => { $("sign-in").hidden = false; };
  $("sign-in").onsubmit = async (event) => {
    event.preventDefault();
    const typed = $("token").value.trim();
    store.setItem("token", inLink(typed, "token") ?? typed);
    $("token-problem").textContent = (await connect()) ? "" : "That token is wrong.";
  };
  addEventListener("hashchange", async () => (await takeTokenFromAddress()) && connect());
  await takeTokenFromAddress();
  await connect();
}
