// One image at full size, with zoom, contrast, and its tags to edit.

import { undo, undoButton } from "./answers.js";
import { get, oneAtATime } from "./api.js";
import { editableCaption } from "./caption.js";
import { askWord, dialog } from "./dialogs.js";
import { clamp, fill, h, term } from "./dom.js";
import { saveCaption, saveExclusion, saveTag } from "./edits.js";
import { button, shortcut } from "./keys.js";
import { boxOverlay, heatOverlay, picture } from "./picture.js";
import { asLayer, go } from "./route.js";
import { startConcept } from "./views/concepts.js";

const MOST_ZOOM = 40;
const NEUTRAL = { contrast: 0, brightness: 0, inverted: false };
/** Kept from image to image, since a scanner's pictures all need the same. */
const look = { ...NEUTRAL, hot: false };

/**
 * `step(±1)` gives a neighbour's name, `heat(image)` a heat map with its boxes, and `overlay(image)` what else to
 * draw on it. A `reference` image cannot be edited.
 */
export function showImage(image, { reference = false, step, heat, overlay } = {}) {
  const stage = h(".stage.zoomable", { onwheel, onpointerdown, onpointermove, ondblclick: actualSize });
  const [name, side, level] = [h("h2"), h(".about"), h("output")];
  let frame, view;

  function show(next) {
    if (!next) return;
    image = next;
    fill(name, h("bdi", image));
    fill(stage, (frame = picture(image, { size: "full", reference }, overlay?.(image))));
    frame.firstChild.addEventListener("load", () => place(view));
    place({ zoom: 1, x: 0, y: 0 });
    adjust({});
    if (!reference) describe();
    if (heat) drawHeat(frame);
  }

  function place({ zoom, x, y }) {
    const room = (size) => (size * zoom) / 2;
    view = {
      zoom,
      x: clamp(x, -room(frame.offsetWidth), room(frame.offsetWidth)),
      y: clamp(y, -room(frame.offsetHeight), room(frame.offsetHeight)),
    };
    frame.style.transform = `translate(${view.x}px, ${view.y}px) scale(${zoom})`;
    frame.style.setProperty("--zoom", zoom);
    const scale = (zoom * frame.offsetWidth) / frame.firstChild.naturalWidth;
    level.textContent = Number.isFinite(scale) ? `${Math.round(100 * scale)}%` : "";
  }

  /** The point (x, y), counted from the stage's middle, stays where it is. */
  function zoomBy(factor, x = 0, y = 0) {
    const by = clamp(view.zoom * factor, 0.1, MOST_ZOOM) / view.zoom;
    place({ zoom: view.zoom * by, x: x + (view.x - x) * by, y: y + (view.y - y) * by });
  }

  function actualSize() {
    place({ zoom: view.zoom === 1 ? frame.firstChild.naturalWidth / frame.offsetWidth : 1, x: 0, y: 0 });
  }

  function onwheel(event) {
    event.preventDefault();
    const { left, top, width, height } = stage.getBoundingClientRect();
    zoomBy(Math.exp(-event.deltaY / 400), event.clientX - left - width / 2, event.clientY - top - height / 2);
  }

  function onpointerdown(event) {
    stage.setPointerCapture(event.pointerId);
  }

  function onpointermove(event) {
    if (stage.hasPointerCapture(event.pointerId)) pan(event.movementX, event.movementY);
  }

  const pan = (x, y) => place({ ...view, x: view.x + x, y: view.y + y });

  function adjust(changes) {
    Object.assign(look, changes);
    frame.firstChild.style.filter = `invert(${+look.inverted}) brightness(${2 ** look.brightness}) contrast(${2 ** look.contrast})`;
    frame.classList.toggle("cool", !look.hot);
    for (const [quality, input] of Object.entries(sliders)) input.value = look[quality];
  }

  /** A box that the caller has drawn is the one to look at, so the map's own are left out. */
  const drawHeat = oneAtATime(async (own) => {
    const map = await heat(image);
    if (!own.querySelector(".box:not(.other)")) own.append(...map.boxes.map((box) => boxOverlay(box)));
    own.firstChild.after(heatOverlay(map.heat));
  });

  async function describe() {
    const asked = image;
    const { tags, captions, objects, excluded } = await get("image", { image });
    if (asked !== image) return;
    frame.querySelectorAll(".box.other").forEach((box) => box.remove());
    frame.append(
      ...objects.map(({ box, word }) => Object.assign(boxOverlay(box, "other"), { textContent: word })),
    );
    const caption = (text) =>
      editableCaption([text, "", ""], (typed) => saveCaption(image, text, typed, { then: edited }));
    const add = async () => {
      const word = await askWord("Add a tag", "Add");
      if (word) saveTag([image], { word }, true, edited);
    };
    const remove = (tag) =>
      h(
        "button.remove",
        { "aria-label": `Remove ${tag.word}`, onclick: () => saveTag([image], tag, false, edited) },
        "×",
      );
    const isOwn = (memo) => memo.image === image;
    fill(
      side,
      h("h3", excluded ? "Excluded from checks and exports" : "Tags"),
      captions.map(caption),
      h(
        "ul.tags",
        tags.map((tag) => h("li", term(tag), remove(tag))),
      ),
      button("Add a tag…", "T", add),
      button(excluded ? "Take it back" : "Exclude", "X", () => saveExclusion([image], !excluded, edited)),
      button("Find similar images", "F", () => go("browse", { by: "similar", query: image })),
      button("Teach from this example…", "G", () => startConcept({ example: image })),
      undoButton(() => undo(edited, isOwn), isOwn),
    );
  }

  function edited() {
    document.dispatchEvent(new Event("edited"));
    return describe();
  }

  const follow = () => reference || describe();

  const slider = (quality) =>
    h("input", {
      type: "range",
      min: -2,
      max: 3,
      step: 0.05,
      oninput: (event) => adjust({ [quality]: +event.target.value }),
    });
  const sliders = { contrast: slider("contrast"), brightness: slider("brightness") };
  const sideways = (direction) => () =>
    step && view.zoom === 1 ? show(step(direction)) : pan(-80 * direction, 0);
  const element = dialog(
    ".viewer",
    "Image at full size",
    h(
      ".body",
      stage,
      h(
        "aside",
        h(
          "header",
          name,
          button("Close", "Escape Z", () => element.close(), { class: "quiet" }),
        ),
        side,
        h("h3", "Zoom ", level),
        h(
          ".row",
          button("In", "Plus =", () => zoomBy(1.5), { class: "repeats" }),
          button("Out", "-", () => zoomBy(1 / 1.5), { class: "repeats" }),
          button("1:1", "0", actualSize),
        ),
        h("label.slider", "Contrast", sliders.contrast),
        h("label.slider", "Brightness", sliders.brightness),
        h(
          ".row",
          button("Invert", "I", () => adjust({ inverted: !look.inverted })),
          button("Reset", "R", () => adjust(NEUTRAL)),
        ),
        heat && button("Heat map", "H", () => adjust({ hot: !look.hot })),
        h(
          "p.faint",
          `Scroll to zoom, drag or use the arrows to move.${step ? " Unzoomed, ← and → go to the next image." : ""}`,
        ),
        shortcut("Left", "ArrowLeft", sideways(-1)),
        shortcut("Right", "ArrowRight", sideways(1)),
        shortcut("Up", "ArrowUp", () => pan(0, 80)),
        shortcut("Down", "ArrowDown", () => pan(0, -80)),
      ),
    ),
  );
  document.addEventListener("refreshed", follow);
  element.addEventListener("close", () => document.removeEventListener("refreshed", follow));
  asLayer(element);
  show(image);
}
