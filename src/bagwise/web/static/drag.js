// Dragging on a picture, in shares of its width and height.

import { clamp } from "./dom.js";

const LEAST_DRAG = 8; // Pixels. A hand that clicks moves a little.

export const boxBetween = ([x0, y0], [x1, y1]) => [
  Math.min(x0, x1),
  Math.min(y0, y1),
  Math.max(x0, x1),
  Math.max(y0, y1),
];

/**
 * `moved(from, to)` follows the pointer, and `ended(from, to)` is told of its release; `to` is null for a click.
 * Escape cancels. `stopped()` comes last, however the drag has ended.
 */
export function onDrag(frame, { moved, ended, stopped }) {
  const shares = ({ clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  };
  frame.addEventListener("pointerdown", (start) => {
    if (start.button !== 0) return;
    const listening = new AbortController();
    const on = (target, type, listener) =>
      target.addEventListener(type, listener, { capture: true, signal: listening.signal });
    const from = shares(start);
    const to = (now) =>
      Math.hypot(now.clientX - start.clientX, now.clientY - start.clientY) < LEAST_DRAG ? null : shares(now);
    const stop = () => {
      listening.abort();
      stopped?.();
    };
    frame.setPointerCapture(start.pointerId);
    on(frame, "pointermove", (now) => to(now) && moved(from, to(now)));
    on(frame, "pointerup", (now) => {
      ended(from, to(now));
      stop();
    });
    on(frame, "lostpointercapture", stop);
    on(document, "keydown", (event) => {
      if (event.key !== "Escape") return;
      event.preventDefault();
      stop();
    });
  });
}
