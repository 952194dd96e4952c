// Steps 4 and 5: the windows that stand for a recording, and digital silence.

const IGNORED_TAIL = 0.1;
const SILENT_RANGE = 2 ** -23;

export function* cover(channels, size) {
  const [{ length }] = channels;
  if (length < size) {
    yield channels.map((channel) => Float32Array.from({ length: size }, (_, at) => channel[at % length] ?? 0));
    return;
  }
  const from = (start) => channels.map((channel) => channel.subarray(start, start + size));
  for (let start = 0; start + size <= length; start += size) yield from(start);
  if (length % size > IGNORED_TAIL * size) yield from(length - size);
}

export function isSilent(window) {
  const range = (channel) => channel.reduce((a, b) => Math.max(a, b)) - channel.reduce((a, b) => Math.min(a, b));
  return window.every((channel) => range(channel) <= SILENT_RANGE);
}
