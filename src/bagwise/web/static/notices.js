// The red band that says what went wrong. It stays until that is mended or dismissed.

import { fill, h } from "./dom.js";

const LASTING = ["server", "provisional"]; // They cannot be dismissed while they hold.
const band = document.getElementById("trouble");
const troubles = new Map();

/** Show `message` in place of the last one on this `topic`; without a message, take that away. */
export function trouble(topic, message) {
  if ((troubles.get(topic) ?? "") === (message ?? "")) return;
  if (message) troubles.set(topic, message);
  else troubles.delete(topic);
  // An open dialog covers the page, so the band moves into it.
  moveBand();
  fill(
    band,
    [...troubles].map(([name, text]) =>
      h(
        `p.${name}`,
        h("span", text),
        !LASTING.includes(name) &&
          h("button.quiet", { type: "button", onclick: () => trouble(name) }, "Dismiss"),
      ),
    ),
  );
}

export function moveBand() {
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  if (dialog) dialog.prepend(band);
  else document.getElementById("top").after(band);
}
