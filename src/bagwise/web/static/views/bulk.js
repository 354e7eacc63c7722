// Deciding many findings at once, in a grid: those of one word or class, or those that a pattern sums up.

import { get, status } from "../api.js";
import { askWord } from "../dialogs.js";
import { empty, fill, h, number, percent, quoted, term } from "../dom.js";
import { saveExclusion, saveVerdict } from "../edits.js";
import { Grid } from "../grid.js";
import { button } from "../keys.js";
import { boxOverlay } from "../picture.js";
import { address, lastAddress } from "../route.js";
import { showImage } from "../viewer.js";
import { answering, hue, kindOf, replacing } from "./choices.js";
import { heatOf } from "./evidence.js";
import { review } from "./review.js";

const WORTH_A_BADGE = 0.02; // Below this, a badge on every tile would hide those that matter.
const SIDES = {
  wrong: "Carry it",
  missing: "May lack it",
  "wrong box": "Its boxes",
  "missing box": "May lack a box",
};
const shared = {
  tab: review,
  needs: "checked",
  help: "Select images with a click, Shift and a click, or Space, then say whether they show the word. With nothing selected, a key answers for the image under the cursor.",
};

export const word = {
  ...shared,
  show(root, values, place) {
    const usual = status.hasBoxes ? "wrong box" : "wrong";
    const side = Object.hasOwn(SIDES, values.side) ? values.side : usual;
    const chips = ({ word, counts }) => {
      const offered = Object.keys(SIDES).filter((name) => status.hasBoxes || !name.endsWith("box"));
      const next = offered[(offered.indexOf(side) + 1) % offered.length];
      return offered.map((name) =>
        h(
          `a.chip.${hue(name)}`,
          {
            href: address("word", { word: word.word, side: name }),
            "aria-current": name === side,
            "aria-keyshortcuts": name === next ? "G" : null,
          },
          h("span", SIDES[name]),
          " ",
          h("b", number(counts[name])),
        ),
      );
    };
    return showGrid(root, place, {
      colour: hue(side),
      fetch: (skip, count) =>
        get("findings", { word: values.word || " ", kind: side, flagged: false, skip, count }),
      heading: (reply) => [
        h("h2", term(reply.word)),
        h(".chips", chips(reply)),
        h("p.faint", `The ${status.kinds[side].yesConfirms ? "likeliest" : "most doubtful"} come first.`),
      ],
    });
  },
};

export const pattern = {
  ...shared,
  show: (root, { word, meant }, place) =>
    showGrid(root, place, {
      colour: "wrong",
      fetch: (skip, count) => get("pattern", { word: word || " ", meant, skip, count }),
      heading: (reply) => [
        h("h2", term(reply.word), reply.meant && [h("i", " given for "), term(reply.meant)]),
        h(".chips", h("a.chip", { href: address("word", { word }) }, "All that carry it")),
        h("p.faint", "Unselect those that do show it, then answer for the rest."),
      ],
    }),
};

/** A reply's first `likely` items start out selected, and R replaces their word with the one that was `meant`. */
function showGrid(root, place, { colour, fetch, heading }) {
  const [bar, actions, nothing] = [h(".bar"), h(".bar.actions"), h("div")];
  let reply = null;

  const grid = new Grid({
    label: "Images",
    fetch: async (skip, count) => (reply = await fetch(skip, count)),
    badge({ probability, flagged, score }) {
      if (flagged === "unsure") return "unsure";
      const text = `${percent(probability)} ${score[1]}`;
      return probability >= WORTH_A_BADGE && h(flagged === "yes" ? "b" : "span", text);
    },
    open: (finding) =>
      showImage(finding.image, {
        step: (direction) => grid.move(direction)?.image,
        heat: heatOf(finding),
        overlay: () => grid.current.box && boxOverlay(grid.current.box),
      }),
    changed: draw,
    place,
  });

  const decide = (findings, choice) => saveVerdict(findings, choice, { then: grid.answered });

  async function replace(findings) {
    const word = await askWord(`Replace ${quoted(reply.word)} with`, "Replace");
    if (word) decide(findings, replacing(findings[0], { word }));
  }

  function choices(findings) {
    const [first, images] = [findings[0], findings.map(({ image }) => image)];
    const { yes, no, replaceable } = kindOf(first);
    const many = (label) =>
      findings.length > 1 ? `${label.replace(" it", "")} (${number(findings.length)})` : label;
    return [
      button(many("Exclude"), "X", () => saveExclusion([...new Set(images)], true, grid.answered)),
      replaceable && button("Replace with…", "W", () => replace(findings)),
      reply.meant &&
        button(
          many(`Replace with ${quoted(reply.meant)}`),
          "R",
          () => decide(findings, replacing(first, reply.meant)),
          {
            class: "primary",
          },
        ),
      button(many(yes), "Y", () => decide(findings, answering(first, true)), { class: "yes" }),
      button(many(no), "N", () => decide(findings, answering(first, false)), { class: "no" }),
    ];
  }

  function draw() {
    if (!reply) return;
    const [findings, selected] = [grid.chosen, grid.selected.length];
    const back = {
      href: lastAddress("review"),
      "aria-keyshortcuts": "B",
      "aria-label": "Back to the findings",
    };
    fill(bar, h("a.button.quiet", back, "← Findings"), heading(reply));
    fill(
      actions,
      h("p", selected ? `${number(selected)} selected. Do they show it?` : "Click to select, then answer."),
      grid.selectionButtons(),
      findings.length > 0 && choices(findings),
    );
    fill(nothing, !grid.total && empty("Nothing is left to answer here"));
  }

  fill(root, bar, nothing, grid.element, actions);
  grid.element.classList.add(colour);
  grid.element.focus();
  grid.start().then(
    () => reply.likely && grid.select(0, reply.likely - 1),
    (error) => fill(nothing, empty("That cannot be shown", error.message)),
  );
  const view = {
    keepsOrder: true,
    refresh: () => grid.reload(),
    reranked() {
      view.keepsOrder ||= !status.behind;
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
