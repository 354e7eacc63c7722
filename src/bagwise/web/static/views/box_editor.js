// Moving or resizing one box by a drag, in any picture that shows it.

import { clamp } from "../dom.js";
import { boxBetween, onDrag } from "../drag.js";
import { boxOverlay, within } from "../picture.js";

const GRIP = 10; // Pixels on either side of an edge in which a drag takes that edge along.
const LEAST_SIDE = 0.002; // Of the image's side: a pixel or two.
const WHOLE = [0, 0, 1, 1];

export class BoxEditor {
  #frames = [];

  /** `changed()` is told when a drag has given `box` new corners. */
  constructor(box, changed) {
    Object.assign(this, { box, changed });
  }

  /** `frame` shows the part `crop` of the image. */
  attach(frame, crop = WHOLE) {
    const shown = { frame, crop, outline: frame.appendChild(boxOverlay(within(crop, this.box), "editable")) };
    const inImage = (point) => point.map((share, axis) => crop[axis] + share * (crop[axis + 2] - crop[axis]));
    const dragged = (from, to) => {
      const pixel = [frame.clientWidth, frame.clientHeight].map(
        (size, axis) => (crop[axis + 2] - crop[axis]) / size,
      );
      return draggedBox(this.box, inImage(from), inImage(to), pixel);
    };
    this.#frames.push(shown);
    frame.classList.add("pointable");
    onDrag(frame, {
      moved: (from, to) => this.#draw(dragged(from, to)),
      ended: (from, to) => {
        const box = to && dragged(from, to);
        if (!box || box[2] - box[0] < LEAST_SIDE || box[3] - box[1] < LEAST_SIDE) return;
        this.box = box;
        this.changed();
      },
      stopped: () => this.#draw(this.box),
    });
  }

  #draw(box) {
    for (const shown of this.#frames) {
      const outline = boxOverlay(within(shown.crop, box), "editable");
      shown.outline.replaceWith(outline);
      shown.outline = outline;
    }
  }
}

/** From an edge or a corner a drag resizes the box, from inside it moves it, and from outside it draws it anew. */
function draggedBox(box, from, to, pixel) {
  const grips = pixel.map((size, axis) => Math.min(GRIP * size, (box[axis + 2] - box[axis]) / 3));
  const isOutside = from.some(
    (at, axis) => at < box[axis] - GRIP * pixel[axis] || at > box[axis + 2] + GRIP * pixel[axis],
  );
  if (isOutside) return boxBetween(from, to);
  const held = box.map((edge, side) => (side < 2 ? 1 : -1) * (from[side % 2] - edge) < grips[side % 2]);
  const steps = to.map((at, axis) => at - from[axis]);
  if (!held.includes(true))
    return box.map((edge, side) =>
      clamp(edge + clamp(steps[side % 2], -box[side % 2], 1 - box[(side % 2) + 2]), 0, 1),
    );
  const edges = box.map((edge, side) => clamp(edge + held[side] * steps[side % 2], 0, 1));
  return boxBetween(edges.slice(0, 2), edges.slice(2));
}
