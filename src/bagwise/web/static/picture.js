// Pictures, and what is drawn over them: a box or a heat map.

import { pictureUrl } from "./api.js";
import { clamp, h } from "./dom.js";

const HEAT_SIDE = 160;

export const thumbnail = (image, { reference, alt = "" } = {}) =>
  h("img.thumbnail", { src: pictureUrl(image, { reference }), alt, draggable: "false" });

export const preload = (image) => (new Image().src = pictureUrl(image, { size: "large" }));

/** A frame with exactly the image's shape, so that overlays may be placed in shares. Put it in a `.stage`. */
export function picture(image, { size = "large", reference, crop } = {}, ...overlays) {
  const img = h("img", { src: pictureUrl(image, { size, reference, crop }), alt: image, draggable: "false" });
  const frame = h(".picture", img, overlays);
  const shape = () => {
    frame.style.setProperty("--ratio", img.naturalWidth / img.naturalHeight || 1);
    frame.classList.add("loaded");
  };
  if (img.complete) shape();
  else for (const type of ["load", "error"]) img.addEventListener(type, shape);
  return frame;
}

/** A small picture that fills its parent: the whole image with its `boxes`, or the `crop` around one `box`. */
export function framed(image, { reference, boxes = [], box, crop } = {}) {
  const overlays = (crop ? [within(crop, box)] : boxes).map((each) => boxOverlay(each));
  return h(".stage.framed", picture(image, { size: "small", reference, crop }, overlays));
}

/** Its `role` gives it a colour. */
export function boxOverlay([left, top, right, bottom], role) {
  const share = (value) => `${100 * Math.max(value, 0)}%`;
  const style = { left: `${100 * left}%`, top: `${100 * top}%` };
  return h(typeof role === "string" ? `.box.${role}` : ".box", {
    style: { ...style, width: share(right - left), height: share(bottom - top) },
  });
}

/** A box in shares of a crop. */
export const within = (crop, box) =>
  box.map((value, side) => (value - crop[side % 2]) / (crop[2 + (side % 2)] - crop[side % 2]));

/** The map is never stretched: where nothing glows, the word was not seen. */
export function heatOverlay(heat) {
  const canvas = h("canvas.heat", { width: HEAT_SIDE, height: HEAT_SIDE, "aria-hidden": true });
  const pixels = new ImageData(HEAT_SIDE, HEAT_SIDE);
  const between = (values, at, read) => {
    const place = clamp(((at + 0.5) / HEAT_SIDE) * values.length - 0.5, 0, values.length - 1);
    const [low, share] = [Math.floor(place), place % 1];
    return read(values[low]) * (1 - share) + read(values[Math.ceil(place)]) * share;
  };
  for (let y = 0; y < HEAT_SIDE; y++) {
    for (let x = 0; x < HEAT_SIDE; x++) {
      const value = between(heat, y, (row) => between(row, x, (cell) => cell));
      const glow = clamp((value - 0.15) / 0.55, 0, 1);
      pixels.data.set(
        [15 + 240 * glow, 18 + 170 * glow ** 2, 45 - 25 * glow, 150 - 25 * glow],
        4 * (y * HEAT_SIDE + x),
      );
    }
  }
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
