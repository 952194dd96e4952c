// Label WAV files in Node.js, with a line of JSON for each: node classify.js scenes.onnx walk.wav

import { readFileSync } from "node:fs";
import wavefile from "wavefile";
import { loadModel } from "./src/soundscene.js";

// The places that the bits of a WAV's channel mask stand for.
const PLACES = "FL FR FC LFE BL BR FLC FRC BC SL SR TC TFL TFC TFR TBL TBC TBR".split(" ");

const [modelPath, ...files] = process.argv.slice(2);
const model = await loadModel(readFileSync(modelPath));
for (const file of files) {
  const wav = new wavefile.WaveFile(readFileSync(file));
  const layout = PLACES.filter((_, bit) => (wav.fmt.dwChannelMask >> bit) & 1);
  wav.toBitDepth("32f");
  const channels = [wav.getSamples(false, Float32Array)].flat();
  console.log(JSON.stringify({ file, ...(await model.classify({ channels, sampleRate: wav.fmt.sampleRate, layout })) }));
}
