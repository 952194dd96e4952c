// Label the first window of a WAV file with a soundscene model, without Python.
//
//   soundscene info scenes.onnx --json > scenes.json
//   node classify.js scenes.onnx scenes.json walk.wav
//
// onnxruntime-web does not expose a model's metadata, which is why it comes as a second file.

import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";
import wavefile from "wavefile";

const [modelPath, infoPath, audioPath] = process.argv.slice(2);
const info = JSON.parse(readFileSync(infoPath, "utf8"));
const session = await ort.InferenceSession.create(readFileSync(modelPath));

// In a browser, OfflineAudioContext.decodeAudioData does these two steps.
const wav = new wavefile.WaveFile(readFileSync(audioPath));
wav.toBitDepth("32f");
if (wav.fmt.sampleRate !== info.sample_rate) wav.toSampleRate(info.sample_rate, { method: "sinc" });

const decoded = wav.getSamples(false, Float32Array);
const [left, right = left] = Array.isArray(decoded) ? decoded : [decoded];
const channels = info.channels === 2 ? [left, right] : [left.map((value, at) => (value + right[at]) / 2)];

// A clip shorter than the window is repeated.
const samples = Math.round(info.window_seconds * info.sample_rate);
const window = Float32Array.from(
  { length: channels.length * samples },
  (_, at) => channels[Math.floor(at / samples)][(at % samples) % left.length],
);

const waveform = new ort.Tensor("float32", window, [1, channels.length, samples]);
const { probabilities, novelty } = await session.run({ waveform });
const shares = [...probabilities.data];
const isUnknown = novelty !== undefined && novelty.data[0] > info.unknown_threshold;
console.log(JSON.stringify({
  label: isUnknown ? "(unknown)" : info.labels[shares.indexOf(Math.max(...shares))],
  probabilities: Object.fromEntries(info.labels.map((label, index) => [label, shares[index]])),
}));
