// Step 1 in a browser: from a File to the audio that `classify` takes.

import { ALL_FORMATS, BlobSource, Input } from "mediabunny";

// A browser holds the whole decoded recording in memory.
export const LONGEST_MINUTES = 20;
// The order in which Web Audio gives these numbers of channels.
const LAYOUTS = { 6: ["FL", "FR", "FC", "LFE", "BL", "BR"], 8: ["FL", "FR", "FC", "LFE", "BL", "BR", "SL", "SR"] };

export async function decode(file) {
  const unreadable = () => {
    throw new Error("This is not audio that the browser can decode. Export it as WAV.");
  };
  const input = new Input({ source: new BlobSource(file), formats: ALL_FORMATS });
  const track = (await input.getPrimaryAudioTrack().catch(unreadable)) ?? unreadable();
  if ((await track.computeDuration()) > 60 * LONGEST_MINUTES) {
    throw new Error(`It lasts over ${LONGEST_MINUTES} minutes. Cut it, or use "soundscene timeline".`);
  }
  // At the file's own rate, the browser does not resample.
  const context = new OfflineAudioContext(1, 1, track.sampleRate);
  const buffer = await context.decodeAudioData(await file.arrayBuffer()).catch(unreadable);
  const channels = Array.from({ length: buffer.numberOfChannels }, (_, at) => buffer.getChannelData(at));
  return { channels, sampleRate: buffer.sampleRate, layout: LAYOUTS[channels.length] };
}
