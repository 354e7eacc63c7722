// One question of a lesson. On a whole image, a click or a dragged box is a yes that also says where.

import { clamp, h, quoted } from "../dom.js";
import { button, shortcut } from "../keys.js";
import { boxOverlay, picture, regionOverlay } from "../picture.js";
import { showImage } from "../viewer.js";

const LEAST_DRAG = 8; // Pixels. A hand that clicks moves a little.
const DOUBLE_CLICK = 350; // Milliseconds. The second click of two must not answer the next question.

export const asking = (concept, { mask }) =>
  mask
    ? `Is the outlined part ${quoted(concept)}, or part of it?`
    : `Does this image show ${quoted(concept)}?`;

/** `answer(yes, { point } | { box })` saves an answer. */
export function questionCard(concept, item, { answer, skip }) {
  const {
    question: { image, at_random },
    mask,
  } = item;
  const frame = picture(image, {}, mask && regionOverlay(mask));
  if (!mask) letPoint(frame, (place) => answer(true, place));
  const hint = mask
    ? "Yes if the outline holds it, or is a part of it. H hides the outline."
    : "To say yes and where, click it or drag a box around it.";
  return h(
    "article.question",
    h(
      "header",
      h("p.kind", mask ? "Region" : "Whole image", at_random && h("i", " · drawn at random, as a test")),
      h("h2", asking(concept, item)),
    ),
    h(".stage", frame),
    h("p.faint.hint", h("bdi", image), h("span", hint)),
    h(
      ".answers",
      button("Yes", "Y", () => answer(true), { class: "yes" }),
      button("No", "N", () => answer(false), { class: "no" }),
      button("Skip", "S", skip),
      button("Zoom", "Z", () => showImage(image)),
    ),
    mask && shortcut("Hide or show the outline", "H", () => frame.classList.toggle("bare")),
  );
}

function letPoint(frame, pointed) {
  const shownAt = performance.now();
  let start = null;
  let outline = null;
  const shares = ({ clientX, clientY }) => {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return [clamp((clientX - left) / width, 0, 1), clamp((clientY - top) / height, 0, 1)];
  };
  const boxTo = (end) => {
    if (Math.hypot(end.clientX - start.clientX, end.clientY - start.clientY) < LEAST_DRAG) return null;
    const [[x0, y0], [x1, y1]] = [shares(start), shares(end)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  };
  frame.classList.add("pointable");
  frame.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || performance.now() - shownAt < DOUBLE_CLICK) return;
    start = event;
    frame.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", (event) => {
    if (!start) return;
    outline?.remove();
    if (boxTo(event)) frame.append((outline = boxOverlay(boxTo(event))));
  });
  frame.addEventListener(
    "pointerup",
    (event) => start && pointed(boxTo(event) ? { box: boxTo(event) } : { point: shares(start) }),
  );
  frame.addEventListener("lostpointercapture", () => {
    start = null;
    outline?.remove();
  });
}
