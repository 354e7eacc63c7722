// The overlay that lists the keys of the view in front.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { button, keyCap, shortcuts } from "./keys.js";

const IN_A_GRID = [
  { keys: ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"], label: "Move; with Shift, select" },
  { keys: ["Space"], label: "Select the image" },
  { keys: ["Enter"], label: "Zoom" },
];

export function showHelp(advice) {
  const all = shortcuts();
  const own = all.filter(({ control }) => control.closest("main"));
  const everywhere = [
    ...all.filter((each) => !own.includes(each)),
    { keys: ["Escape"], label: "Close a dialog, or leave a field" },
  ];
  const list = (heading, entries) =>
    entries.length > 0 &&
    h(
      "section",
      h("h3", heading),
      h(
        "dl",
        entries.map(({ keys, label }) => [
          h("dt", keys.map(keyCap), h("span.unseen", keys.join(" or "))),
          h("dd", label),
        ]),
      ),
    );
  const element = dialog(
    ".help",
    "Keys",
    h(
      "header",
      h("h2", "Keys"),
      button("Close", "Escape ?", () => element.close(), { class: "quiet" }),
    ),
    h("p", advice),
    h(
      ".columns",
      list("Here", own),
      h(
        "div",
        list("Everywhere", everywhere),
        list("In the grid", document.querySelector(".grid") ? IN_A_GRID : []),
      ),
    ),
  );
}
