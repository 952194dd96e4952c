// Calls to the server. Each rejects with an error whose message is fit to show.

export const access = { store: sessionStorage, onRefusal: () => {} };

/** A header holds bytes, and the server compares those of the token in UTF-8. */
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text.replace(/[\0\r\n]/g, "")));

export function authorization(token = access.store.getItem("token")) {
  return token ? { Authorization: `Bearer ${asBytes(token)}` } : {};
}

export const asSentence = (text) => text.replace(/^[a-z](?![\w-]*\.\w)/, (letter) => letter.toUpperCase());

/** Resolves to the reply's JSON or, with another `type`, to the request. */
export function call(path, { method, json, file, onProgress, signal, token, type = "json" } = {}) {
  return new Promise((resolve, reject) => {
    // Unlike fetch, this reports how much of an upload has gone.
    const request = new XMLHttpRequest();
    request.open(method ?? (file || json ? "POST" : "GET"), path);
    request.responseType = type;
    for (const header of Object.entries(authorization(token))) request.setRequestHeader(...header);
    if (json) request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal?.addEventListener("abort", () => request.abort());
    request.onabort = () => reject(signal.reason);
    request.onerror = () => reject(new Error("The server cannot be reached. Is it still running?"));
    request.onload = async () => {
      const { status, response } = request;
      if (status < 300) return resolve(type === "json" ? response : request);
      if (status === 401) access.onRefusal();
      const body = type === "json" ? response : await new Response(response).json().catch(() => null);
      const message = status === 401 ? "The server needs its token." : body?.detail ?? `The server answered ${status}.`;
      reject(Object.assign(new Error(asSentence(message)), { status }));
    };
    const form = new FormData();
    if (file) form.append("file", file);
    request.send(file ? form : json && JSON.stringify(json));
  });
}

/** Where a recording's sound and pictures come from. */
export function sourceOf(recording) {
  const folder = `v1/recordings/${encodeURIComponent(recording)}`;
  return { key: recording, get: (path, options) => call(`${folder}/${path}`, options) };
}
