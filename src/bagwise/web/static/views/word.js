// One word: a grid of the images that carry it, or of those that seem to lack it, for deciding many at once.

import { get, status } from "../api.js";
import { counted, empty, fill, h, number, percent, term } from "../dom.js";
import { saveExclusion, saveTag } from "../edits.js";
import { Grid } from "../grid.js";
import { button } from "../keys.js";
import { address } from "../route.js";
import { showImage } from "../viewer.js";
import { review } from "./review.js";

const WORTH_A_BADGE = 0.02;
const SIDES = {
  wrong: {
    label: "Carry it",
    order: "The most doubtful come first.",
    yes: "keep",
    no: "remove",
    badge: "doubt",
  },
  missing: {
    label: "May lack it",
    order: "The likeliest come first.",
    yes: "add",
    no: "leave out",
    badge: "likely",
  },
};

export const word = {
  tab: review,
  needs: "checked",
  help: "Select images with a click, Shift and a click, or Space, then say whether they show the word. With nothing selected, a key answers for the image under the cursor.",
  show,
};

function show(root, values, place) {
  const side = values.side === "missing" ? "missing" : "wrong";
  const says = SIDES[side];
  const [heading, sides, actions, nothing] = [h("h2"), h(".chips"), h(".bar.actions"), h("div")];
  let shown = { word: values.word ?? "" };
  let counts = {};

  const grid = new Grid({
    label: `Images that ${says.label.toLowerCase()}`,
    async fetch(skip, count) {
      const reply = await get("findings", {
        word: shown.word || " ",
        kind: side,
        flagged: false,
        skip,
        count,
      });
      counts = reply.counts;
      shown = { ...shown, meaning: reply.items[0]?.tag.meaning ?? shown.meaning };
      return reply;
    },
    badge({ probability, flagged }) {
      if (flagged === "unsure") return "unsure";
      return (
        probability >= WORTH_A_BADGE &&
        h(flagged === "yes" ? "b" : "span", `${percent(probability)} ${says.badge}`)
      );
    },
    open: ({ image }) =>
      showImage(image, {
        step: (direction) => grid.move(direction)?.image,
        heat: status.drawsHeat && ((image) => get("heat", { image, word: shown.word })),
      }),
    changed: draw,
    place,
  });
  const { answered } = grid;

  function draw() {
    const images = grid.chosen.map(({ image }) => image);
    const when = (style) => ({ class: style, disabled: !images.length });
    const how = images.length > 1 ? ` (${number(images.length)})` : "";
    fill(heading, term(shown));
    fill(
      sides,
      Object.entries(SIDES).map(([name, { label }]) =>
        h(
          `a.chip.${name}`,
          {
            href: address("word", { word: shown.word, side: name }),
            "aria-current": name === side,
            "aria-keyshortcuts": name === side ? null : "G",
          },
          h("span", label),
          " ",
          h("b", number(counts[name] ?? 0)),
        ),
      ),
    );
    fill(
      actions,
      h(
        "p",
        grid.selected.length
          ? `${counted(images.length, "image")} selected. Do they show it?`
          : "Click images to select them, then say whether they show it.",
      ),
      grid.selectionButtons(),
      button(`Exclude${how}`, "X", () => saveExclusion(images, true, answered), when()),
      button(`Yes, ${says.yes}${how}`, "Y", () => saveTag(images, shown, true, answered), when("yes")),
      button(`No, ${says.no}${how}`, "N", () => saveTag(images, shown, false, answered), when("no")),
    );
    fill(nothing, !grid.total && empty("No images are left to answer here"));
  }

  fill(
    root,
    h(
      ".bar",
      h(
        "a.button.quiet",
        { href: "#review", "aria-keyshortcuts": "B", "aria-label": "Back to the findings" },
        "← Findings",
      ),
      heading,
      sides,
      h("p.faint", says.order),
    ),
    nothing,
    grid.element,
    actions,
  );
  grid.element.classList.add(side);
  grid.element.focus();
  grid.start();
  const view = {
    keepsOrder: true,
    refresh: () => grid.reload(),
    reranked() {
      view.keepsOrder = true;
      return grid.reload();
    },
    async undone() {
      const before = grid.total;
      await grid.reload();
      // A check that knew the answer has no row for it, and only the next check brings that back.
      view.keepsOrder = grid.total > before;
    },
  };
  return view;
}
