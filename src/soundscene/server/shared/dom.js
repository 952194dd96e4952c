// Small helpers for both pages. Labels and file names only ever become text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  for (const [name, value] of Object.entries(style ?? {})) made.style.setProperty(name, value);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const button = (text, onclick, more = {}) => element("button", { type: "button", onclick, ...more }, text);
export const quiet = (...children) => element("span", { className: "quiet" }, ...children);
export const dot = (colour) => element("span", { className: "dot", style: { background: colour } });
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const clamp = (value, least, most) => Math.max(Math.min(value, most), least);

/** A label may be called "constructor", so only the table's own keys count. */
export const colourOf = (colours, label) => (Object.hasOwn(colours, label) ? colours[label] : "#8c8c8c");

export function clock(seconds, decimals = 0) {
  const whole = Math.floor(seconds + 1e-6);
  const pad = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const fraction = decimals ? clamp(seconds - whole, 0, 1 - 10 ** -decimals).toFixed(decimals).slice(1) : "";
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}${fraction}`;
}

/** Keys belong to a field that is being typed in. */
export const isTyping = (event) => event.target.matches("input:not([type=range], [type=checkbox]), select, textarea");

export function download(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Remembers the latest `most` results of `load`, by the key that it is called with. */
export function remembering(most) {
  const kept = new Map();
  return (key, load) => {
    const result = kept.get(key) ?? load();
    kept.delete(key);
    kept.set(key, result);
    if (kept.size > most) kept.delete(kept.keys().next().value);
    result.catch(() => kept.delete(key));
    return result;
  };
}
