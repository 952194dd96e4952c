// The latest seconds of the microphone.

const STALLED_MILLISECONDS = 1500;
const WORKLET = `registerProcessor("capture", class extends AudioWorkletProcessor {
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
});`;

export async function openMicrophone(seconds) {
  if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to HTTPS, localhost and local files.");
  // The filters for speech would remove the very background that tells the scene.
  const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio: raw }).catch(() => {
    throw new Error("The microphone cannot be used. Connect one, and allow this page to use it.");
  });
  const [track] = stream.getAudioTracks();
  const context = new AudioContext();
  await context.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(WORKLET)}`);
  const capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
  context.createMediaStreamSource(stream).connect(capture).connect(context.destination);
  const blocks = [];
  let heardAt = 0;
  capture.port.onmessage = ({ data }) => {
    heardAt = performance.now();
    if (blocks.push(data) * data.length > seconds * context.sampleRate) blocks.shift();
  };
  return {
    get hasEnded() {
      return track.readyState === "ended";
    },
    /** Null while no sound is coming in. */
    latest() {
      if (track.muted || performance.now() - heardAt > STALLED_MILLISECONDS) blocks.length = 0;
      if (!blocks.length) return null;
      const samples = new Float32Array(blocks.length * blocks[0].length);
      blocks.forEach((block, at) => samples.set(block, at * block.length));
      return { channels: [samples], sampleRate: context.sampleRate };
    },
    close() {
      track.stop();
      if (context.state !== "closed") context.close();
    },
  };
}
