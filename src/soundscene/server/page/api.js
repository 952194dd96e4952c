// Calls to the server. Each rejects with an error whose message is fit to show.

export const setToken = (token) => sessionStorage.setItem("token", token);

export function call(path, { file, name, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    // Unlike fetch, this reports how much of an upload has gone.
    const request = new XMLHttpRequest();
    request.open(file ? "POST" : "GET", path);
    request.responseType = "json";
    const token = sessionStorage.getItem("token");
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onerror = () => reject(new Error("The server cannot be reached. Is it still running?"));
    request.onload = () => {
      if (request.status === 200) return resolve(request.response);
      const message = request.response?.detail ?? `The server answered ${request.status}.`;
      reject(Object.assign(new Error(message), { status: request.status }));
    };
    const body = new FormData();
    if (file) body.append("file", file, name ?? file.name);
    request.send(file ? body : null);
  });
}
