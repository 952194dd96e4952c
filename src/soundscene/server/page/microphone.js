// Live sound: every second, the latest window goes to the server as a WAV file.

import { drawAnswer, drawWords, showResult } from "./answer.js";
import { call } from "./shared/api.js";
import { $ } from "./shared/dom.js";
import { asLanes, drawLanes } from "./shared/lanes.js";
import { heatImage, hertzMarks } from "./shared/picture.js";

const SHOWN_SECONDS = 30;
const COLUMNS_A_SECOND = 20;
const STALLED_MILLISECONDS = 1500;
const HERTZ = Array.from({ length: 96 }, (_, band) => 700 * Math.expm1(((band + 1) / 96) * 2.9));

async function openMicrophone() {
  if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to localhost and HTTPS.");
  // The filters for speech would remove the very background that tells the scene.
  const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio: raw }).catch(() => {
    throw new Error("The microphone cannot be used. Connect one, and allow this page to use it.");
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("capture.js");
  const capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  const analyser = new AnalyserNode(context, { smoothingTimeConstant: 0, minDecibels: -115, maxDecibels: -35 });
  context.createMediaStreamSource(stream).connect(analyser).connect(capture).connect(context.destination);
  return { track: stream.getAudioTracks()[0], context, capture, analyser };
}

/** Start listening. Resolves to the function that stops it. */
export async function listen(model, { onStart, onEnd }) {
  const { track, context, capture, analyser } = await openMicrophone();
  const blocks = [];
  let [heardAt, answered, segments] = [performance.now(), 0, []];
  let [isWaiting, isStopped] = [false, false];
  capture.port.onmessage = ({ data }) => {
    heardAt = performance.now();
    blocks.push(data);
    if (blocks.length * data.length > model.window_seconds * context.sampleRate) blocks.shift();
  };

  onStart();
  showResult("Microphone", { live: true });
  $("hertz").replaceChildren(...hertzMarks(HERTZ));
  $("band").replaceChildren();
  drawWords("Listening…");
  Object.assign($("waterfall"), { width: SHOWN_SECONDS * COLUMNS_A_SECOND, height: HERTZ.length });

  function show({ label, tags, probabilities }) {
    const [labels, now] = [tags ?? [label], context.currentTime];
    for (const name of labels) {
      const ongoing = segments.find((each) => each.label === name && each.end === answered);
      if (ongoing) ongoing.end = now;
      else segments.push({ start: Math.max(answered, now - model.window_seconds), end: now, label: name });
    }
    answered = now;
    segments = segments.filter(({ end }) => end > now - SHOWN_SECONDS);
    drawLanes($("band"), asLanes(segments, model.colours, Boolean(tags)), now - SHOWN_SECONDS, now);
    drawAnswer(labels, model.labels.map((name) => probabilities[name]), model);
  }

  const isStalled = () => track.muted || performance.now() - heardAt > STALLED_MILLISECONDS;
  async function classify() {
    if (track.readyState === "ended") return stop("The microphone was unplugged, or taken away from this page.");
    if (isStalled()) {
      blocks.length = 0;
      return drawWords("No sound is coming in", "The microphone is muted or has stalled.");
    }
    if (isWaiting || !blocks.length) return;
    isWaiting = true;
    const file = new File([asWav(blocks, context.sampleRate)], "microphone.wav");
    const reply = await call("v1/classify", { file }).catch((error) => error);
    isWaiting = false;
    if (isStopped || isStalled()) return;
    if (reply instanceof Error) drawWords("No answer", reply.message);
    else show(reply);
  }

  const timers = [setInterval(classify, 1000), setInterval(scroll, 1000 / COLUMNS_A_SECOND, analyser)];
  function stop(reason) {
    if (isStopped) return;
    isStopped = true;
    timers.forEach(clearInterval);
    track.stop();
    context.close();
    drawWords("Not listening", reason);
    onEnd();
  }
  track.onended = classify;
  return stop;
}

function scroll(analyser) {
  const bins = new Uint8Array(analyser.frequencyBinCount);
  analyser.getByteFrequencyData(bins);
  const level = (hertz) => bins[Math.round((hertz * analyser.fftSize) / analyser.context.sampleRate)] ?? 0;
  const canvas = $("waterfall");
  const pen = canvas.getContext("2d");
  pen.drawImage(canvas, -1, 0);
  pen.putImageData(heatImage({ levels: HERTZ.map(level), columns: 1 }), canvas.width - 1, 0);
}

function asWav(blocks, rate) {
  const bytes = blocks.reduce((total, block) => total + block.byteLength, 0);
  const [FLOAT, CHANNELS] = [3, 1];
  return new Blob([
    "RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", Uint32Array.of(16),
    Uint16Array.of(FLOAT, CHANNELS), Uint32Array.of(rate, 4 * rate), Uint16Array.of(4, 32),
    "data", Uint32Array.of(bytes), ...blocks,
  ]);
}
