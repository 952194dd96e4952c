// What the pointer, the wheel and the keys do to a viewer.

import { clamp } from "./dom.js";

const DRAG_PIXELS = 5;
const LONGEST_STEP_SECONDS = 5;
const SHORTEST_SELECTION_SECONDS = 0.05;

const shareAt = (event, part) => {
  const { left, width } = part.getBoundingClientRect();
  return clamp((event.clientX - left) / width, 0, 1);
};

function between(one, other) {
  const [start, end] = [Math.min(one, other), Math.max(one, other)].map((time) => Math.round(100 * time) / 100);
  return end - start >= SHORTEST_SELECTION_SECONDS ? { start, end } : null;
}

/** `onDrag` gets each move, and `onEnd` whether there was one. */
function dragging(part, first, onDrag, onEnd = () => {}) {
  let hasMoved = false;
  part.setPointerCapture(first.pointerId);
  part.onpointermove = (event) => {
    hasMoved ||= Math.abs(event.clientX - first.clientX) > DRAG_PIXELS;
    if (hasMoved) onDrag(event);
  };
  part.onpointerup = () => onEnd(hasMoved);
  part.onlostpointercapture = () => { part.onpointermove = part.onpointerup = null; };
}

export function bindControls(viewer) {
  const { stage, map } = viewer.parts;
  const timeAt = (event) => viewer.from + shareAt(event, stage) * viewer.span;

  stage.onpointerdown = (first) => {
    if (first.button) return;
    const pressed = timeAt(first);
    dragging(stage, first, (event) => viewer.select(between(pressed, timeAt(event))), (hasMoved) => {
      if (!hasMoved) viewer.select(null);
      viewer.seek(viewer.selection?.start ?? pressed, { plays: false });
      viewer.toggle();
    });
  };

  map.onpointerdown = (first) => {
    const centre = (event) => viewer.show(shareAt(event, map) * viewer.seconds - viewer.span / 2, viewer.span);
    centre(first);
    dragging(map, first, centre, () => {
      viewer.select(null);
      viewer.seek(viewer.from);
    });
  };

  // The plain wheel is left to scroll the page. A pinch comes with the control key.
  stage.addEventListener("wheel", (event) => {
    const sideways = event.deltaX || (event.shiftKey && event.deltaY);
    if (event.ctrlKey || event.metaKey) viewer.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeAt(event));
    else if (Math.abs(sideways) >= Math.abs(event.deltaY)) viewer.show(viewer.from + (sideways / stage.clientWidth) * viewer.span, viewer.span);
    else return;
    event.preventDefault();
  }, { passive: false });

  stage.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { time, span, seconds, selection } = viewer;
    const step = Math.min(span / 30, LONGEST_STEP_SECONDS);
    const moves = { ArrowLeft: -step, ArrowRight: step, PageUp: -span, PageDown: span, Home: -seconds, End: seconds };
    const zooms = { "+": 0.5, "=": 0.5, ArrowUp: 0.5, "-": 2, ArrowDown: 2 };
    if (event.key in moves) {
      const anchor = selection ? (time <= selection.start + 0.01 ? selection.end : selection.start) : time;
      viewer.seek(time + moves[event.key], event.shiftKey ? { plays: false } : {});
      viewer.select(event.shiftKey ? between(anchor, viewer.time) : null);
    } else if (event.key in zooms) viewer.zoom(zooms[event.key]);
    else if (event.key === " ") viewer.toggle();
    else return;
    event.preventDefault();
  };
}
