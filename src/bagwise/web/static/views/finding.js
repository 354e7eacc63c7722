// One finding: the picture, the question, the choices and the evidence.

import { get, oneAtATime, status } from "../api.js";
import { askWord } from "../dialogs.js";
import { capital, fill, h, number, percent, quoted, tagList } from "../dom.js";
import { saveTag } from "../edits.js";
import { button, keyCap } from "../keys.js";
import { boxOverlay, heatOverlay, picture, thumbnail } from "../picture.js";
import { go } from "../route.js";
import { showImage } from "../viewer.js";
import { choicesFor, questionFor, replacing } from "./choices.js";

const HEAT_DELAY = 200; // A heat map costs the server a look at the image, which is wasted on one that is skipped.
const kept = { heatOnPicture: false };

export const fetchEvidence = ({ kind, image, tag, twin }) =>
  get("evidence", { kind, image, tag: tag?.word, twin: twin?.image });

const fetchHeat = (image, word) => get("heat", { image, word });

const drawHeat = oneAtATime(async ({ image, tag }, card, draw) => {
  if (card.isConnected) draw(await fetchHeat(image, tag.word).catch(() => ({})));
});

/** `evidence` is a promise. `decide(choice)` saves a choice, and `edited()` is told of an added tag. */
export function findingCard(finding, evidence, { decide, skip, edited }) {
  const { kind, image, tag, twin } = finding;
  const subject = picture(image);
  const hasHeat = tag && status.drawsHeat;
  const [figures, tags, copies, strip] = [h(".figures"), h("dd"), h(".copies"), h(".evidence")];
  const cover = h("input", {
    type: "checkbox",
    "aria-keyshortcuts": "C",
    "aria-label": "Answer for the near-copies too",
  });
  let copyCount = 0;
  const choose = (choice) => decide(choice, cover.checked ? copyCount : 0);
  const zoom = () => showImage(image, { heat: hasHeat && (() => fetchHeat(image, tag.word)) });
  const twinTags = [h("div"), h("div")];
  fill(
    figures,
    figure(subject, image, zoom, twin ? twinTags[0] : copies),
    twin && twinFigure(twin, twinTags[1]),
  );

  async function type(replaces) {
    const word = await askWord(
      replaces ? `Replace ${quoted(tag)} with` : "Add a tag",
      replaces ? "Replace" : "Add",
    );
    if (word && replaces) choose(replacing(tag, { word }));
    else if (word) saveTag([image], { word }, true, edited);
  }

  const [[, yes], [, no], ...rest] = choicesFor(finding).map((choice) => [
    choice.key,
    button(choice.label, choice.key, () => choose(choice), { class: choice.style, title: choice.label }),
  ]);
  const others = Object.fromEntries(rest);
  const card = h(
    `article.finding.${kind}`,
    { "aria-label": status.wording.kinds[kind] },
    figures,
    h(
      ".verdict",
      h("header", h("p.kind", status.wording.kinds[kind]), chance(finding)),
      h("h2", questionFor(finding)),
      h(".facts", h("p", finding.reason), !twin && h("dl", h("dt", capital(status.wording.tagged)), tags)),
      h(".answers", others.R && h(".wide", others.R), yes, no),
      h(
        ".others",
        button("Skip", "S", skip),
        button("Zoom", "Z", zoom),
        button("Add a tag…", "T", () => type(false)),
        others.X,
        tag && button("This word's grid", "G", () => go("word", { word: tag.word, side: kind })),
        kind === "wrong" && button("Replace with…", "W", () => type(true)),
      ),
    ),
    strip,
  );
  const marking = (all, isMarked) =>
    tagList(
      all.map((each) => ({ ...each, marked: isMarked(each.word) })),
      status.wording.untagged,
    );
  const notIn = (all) => (word) => !all.some((each) => each.word === word);
  card.showTags = (now) => {
    if (!twin)
      return fill(
        tags,
        marking(now, (word) => word === tag?.word),
      );
    evidence.then(
      ({ lookalikes: [{ tags: theirs }] }) => {
        fill(twinTags[0], marking(now, notIn(theirs)));
        fill(twinTags[1], marking(theirs, notIn(now)));
      },
      () => {},
    );
  };
  card.showTags(finding.tags);

  evidence.then(
    ({ lookalikes, carriers, copies: group, place }) => {
      if (place) subject.append(boxOverlay(place));
      if (twin) return;
      if ((copyCount = group.count)) {
        fill(
          copies,
          h(
            "label.check",
            cover,
            `Answer for its ${copyCount === 1 ? "near-copy" : `${number(copyCount)} near-copies`} too`,
            keyCap("C"),
          ),
          group.first.map((copy) => example({ image: copy })),
        );
      }
      const { images, word } = status.wording;
      fill(
        strip,
        hasHeat && heatPanel(finding, card, subject),
        examples(`The most similar ${images}`, lookalikes),
        examples(`${capital(images)} that do carry this ${word}`, carriers),
      );
    },
    (error) => fill(strip, h("p.faint", `No evidence to show yet. ${error.message}`)),
  );
  return card;
}

const figure = (frame, name, onclick, more) =>
  h("figure", h(".stage", { onclick }, frame), h("figcaption", h("bdi.name", name), more));

const twinFigure = ({ image, reference }, tags) =>
  figure(
    picture(image, { reference }),
    reference ? `${image}, in the reference` : image,
    () => showImage(image, { reference }),
    tags,
  );

function chance({ kind, probability, flagged }) {
  const [before, after] = {
    unusual: ["odder than ", ""],
    duplicate: ["", " alike"],
    missing: ["", " likely"],
  }[kind] ?? ["", " likely wrong"];
  return h(
    "p.chance",
    before,
    h("b", percent(probability)),
    after,
    flagged !== "yes" && h("i", flagged === "no" ? "not flagged" : "unsure"),
  );
}

const example = ({ image, reference, tags }) =>
  h(
    "figure.example",
    h(
      "button.plain",
      { "aria-label": `Zoom ${image}`, title: image, onclick: () => showImage(image, { reference }) },
      thumbnail(image, { reference }),
    ),
    tags &&
      h(
        "figcaption",
        tagList(
          tags.toSorted((a, b) => b.marked - a.marked),
          status.wording.untagged,
        ),
      ),
  );

const examples = (heading, shown) =>
  shown.length > 0 &&
  h("section", h("h3", heading, shown[0].reference && h("i", " in the reference")), shown.map(example));

/** A small heat map beside the examples; H lays it over the large picture as well. */
function heatPanel(finding, card, subject) {
  const [small, caption] = [picture(finding.image, { size: "small" }), h("figcaption", "Looking…")];
  const toggle = (on) => subject.classList.toggle("cool", !(kept.heatOnPicture = on));
  toggle(kept.heatOnPicture);
  setTimeout(
    () =>
      drawHeat(finding, card, ({ heat, boxes }) => {
        if (!heat) return fill(caption, "No heat map for this image.");
        for (const frame of [small, subject]) frame.firstChild.after(heatOverlay(heat));
        if (finding.kind === "missing" && !subject.querySelector(".box"))
          subject.append(...boxes.map(boxOverlay));
        fill(caption, boxes.length ? "Seen where it glows." : "Not clearly seen.");
      }),
    HEAT_DELAY,
  );
  const control = {
    "aria-label": "Lay the heat map over the picture",
    "aria-keyshortcuts": "H",
    onclick: () => toggle(!kept.heatOnPicture),
  };
  return h(
    "section.heat-panel",
    h("h3", "Heat map ", keyCap("H")),
    h("figure.example", h("button.plain.stage", control, small), caption),
  );
}
