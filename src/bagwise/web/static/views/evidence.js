// The evidence below a finding: a heat map of its word, and rows of examples.

import { get, oneAtATime, post, status } from "../api.js";
import { fill, h, tagList } from "../dom.js";
import { keyCap } from "../keys.js";
import { boxOverlay, framed, heatOverlay, picture } from "../picture.js";
import { showImage } from "../viewer.js";
import { kindOf } from "./choices.js";

const HEAT_DELAY = 200; // A heat map costs the server a look at the image, which is wasted on one that is skipped.
const ONE_ROW = 4; // More examples stand in two rows.
const kept = { heatOnPicture: false };

export const fetchEvidence = ({ record }) => post("evidence", { finding: record });

/** How to fetch the heat map of a finding's word on an image, if it has one. */
export function heatOf(finding) {
  const word = finding.phrase || (!finding.isCaption && finding.tag?.word);
  const hasHeat = status.drawsHeat && word && !["box", "pattern"].includes(kindOf(finding).target);
  return hasHeat ? (image) => get("heat", { image, word }) : null;
}

export function example({ image, reference, box, crop, tags }) {
  const zoom = () => showImage(image, { reference, overlay: () => box && boxOverlay(box) });
  const marked = tags?.toSorted((a, b) => b.marked - a.marked);
  return h(
    "figure.example",
    h(
      "button.plain",
      { "aria-label": `Zoom ${image}`, title: image, onclick: zoom },
      framed(image, { reference, box, crop }),
    ),
    tags && h("figcaption", tagList(marked, `no ${status.terms.tag}s`)),
  );
}

export const strip = ({ heading, examples, is_suggested }) =>
  h(
    examples.length > ONE_ROW ? "section.many" : "section",
    is_suggested && { class: "suggested" },
    h("h3", heading, examples[0].reference && h("i", " in the reference")),
    examples.map(example),
  );

const drawHeat = oneAtATime(async (finding, panel, draw) => {
  if (panel.isConnected) draw(await heatOf(finding)(finding.image).catch(() => ({})));
});

/** A small heat map beside the examples; H lays it over the large picture as well. */
export function heatPanel(finding, subject) {
  const [small, caption] = [picture(finding.image, { size: "small" }), h("figcaption", "Looking…")];
  const toggle = (on) => subject.classList.toggle("cool", !(kept.heatOnPicture = on));
  const control = {
    "aria-label": "Lay the heat map over the picture",
    "aria-keyshortcuts": "H",
    onclick: () => toggle(!kept.heatOnPicture),
  };
  const panel = h(
    "section.heat-panel",
    h("h3", "Heat map ", keyCap("H")),
    h("figure.example", h("button.plain.stage", control, small), caption),
  );
  const draw = ({ heat }) => {
    if (!heat) return fill(caption, "No heat map for this image.");
    for (const frame of [small, subject]) frame.firstChild.after(heatOverlay(heat));
    fill(caption, "It glows where the word shows.");
  };
  toggle(kept.heatOnPicture);
  setTimeout(() => drawHeat(finding, panel, draw), HEAT_DELAY);
  return panel;
}
