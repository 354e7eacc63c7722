// One question about a concept. On a whole image, a click or a dragged box is a yes that also says where.

import { h, quoted } from "../dom.js";
import { boxBetween, onDrag } from "../drag.js";
import { button, shortcut } from "../keys.js";
import { boxOverlay, picture } from "../picture.js";
import { showImage } from "../viewer.js";
import { outlineOverlay } from "./teach-outline.js";

export const asking = (concept, { outline }) =>
  outline
    ? `Is the outlined part ${quoted(concept)}, or part of it?`
    : `Does this image show ${quoted(concept)}?`;

/** `answer(yes, { point } | { box })` saves an answer. */
export function questionCard(concept, item, { answer, skip }) {
  const {
    question: { image, at_random },
    outline,
  } = item;
  const overlay = () => outline && outlineOverlay(outline);
  const frame = picture(image, {}, overlay());
  if (!outline) letPoint(frame, (place) => answer(true, place));
  const hint = outline
    ? "Yes if the outline holds it, or is a part of it. H hides the outline."
    : "To say yes and where, click it or drag a box around it.";
  return h(
    "article.question",
    h(
      "header",
      h("p.kind", outline ? "Region" : "Whole image", at_random && h("i", " · drawn at random, as a test")),
      h("h2", asking(concept, item)),
    ),
    h(".stage", frame),
    h("p.faint.hint", h("bdi", image), h("span", hint)),
    h(
      ".answers",
      button("Yes", "Y", () => answer(true), { class: "yes" }),
      button("No", "N", () => answer(false), { class: "no" }),
      button("Skip", "S", skip),
      button("Zoom", "Z", () => showImage(image, { overlay })),
    ),
    outline && shortcut("Hide or show the outline", "H", () => frame.classList.toggle("bare")),
  );
}

/** Calls `pointed({ point } | { box })` after a click or a drag on the picture. */
export function letPoint(frame, pointed) {
  let drawn;
  frame.classList.add("pointable");
  onDrag(frame, {
    moved(from, to) {
      drawn?.remove();
      frame.append((drawn = boxOverlay(boxBetween(from, to))));
    },
    ended: (from, to) => pointed(to ? { box: boxBetween(from, to) } : { point: from }),
    stopped: () => drawn?.remove(),
  });
}
