// Live sound: every second, the latest window goes to the server as a WAV file.

import { call } from "./api.js";
import * as view from "./view.js";
import { $ } from "./view.js";

const SHOWN_SECONDS = 30;
const COLUMNS_A_SECOND = 20;
const HERTZ = Array.from({ length: 96 }, (_, band) => 700 * Math.expm1(((band + 1) / 96) * 2.9));

/** Start listening. Resolves to the function that stops it. */
export async function listen(model) {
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

  const blocks = [];
  capture.port.onmessage = ({ data }) => {
    blocks.push(data);
    if (blocks.length * data.length > model.window_seconds * context.sampleRate) blocks.shift();
  };

  view.showResult("Microphone", { live: true });
  view.drawAxes(HERTZ, [`${SHOWN_SECONDS} s ago`, "now"]);
  view.drawBand([], 0, 1, model);
  view.drawAnswer(["Listening…"], model.labels.map(() => 0), model);
  Object.assign($("spectrogram"), { width: SHOWN_SECONDS * COLUMNS_A_SECOND, height: HERTZ.length });

  let segments = [];
  let answered = 0;
  let isWaiting = false;
  let isStopped = false;
  async function classify() {
    if (isWaiting || !blocks.length) return;
    isWaiting = true;
    try {
      const file = asWav(blocks, context.sampleRate);
      const { label, tags, probabilities } = await call("v1/classify", { file, name: "microphone.wav" });
      if (isStopped) return;
      const [labels, now] = [tags ?? [label], context.currentTime];
      for (const name of labels) {
        const ongoing = segments.find((each) => each.label === name && each.end === answered);
        if (ongoing) ongoing.end = now;
        else segments.push({ start: answered, end: now, label: name });
      }
      answered = now;
      segments = segments.filter(({ end }) => end > now - SHOWN_SECONDS);
      for (const each of segments) each.start = Math.max(each.start, now - SHOWN_SECONDS);
      view.drawBand(segments, now - SHOWN_SECONDS, now, model);
      view.drawAnswer(labels, model.labels.map((name) => probabilities[name]), model);
      view.showProblem(null);
    } catch (error) {
      view.showProblem(error.message);
    } finally {
      isWaiting = false;
    }
  }

  const timers = [setInterval(classify, 1000), setInterval(scroll, 1000 / COLUMNS_A_SECOND, analyser)];
  return () => {
    isStopped = true;
    timers.forEach(clearInterval);
    stream.getTracks().forEach((track) => track.stop());
    context.close();
  };
}

function scroll(analyser) {
  const bins = new Uint8Array(analyser.frequencyBinCount);
  analyser.getByteFrequencyData(bins);
  const level = (hertz) => bins[Math.round((hertz * analyser.fftSize) / analyser.context.sampleRate)] ?? 0;
  const canvas = $("spectrogram");
  const pen = canvas.getContext("2d");
  pen.drawImage(canvas, -1, 0);
  pen.putImageData(view.heatImage(HERTZ.map(level), 1), canvas.width - 1, 0);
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
