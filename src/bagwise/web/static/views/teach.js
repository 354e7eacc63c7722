// Teach: questions about one concept, its best matches, and how far it has come.

import { announce, dropUndos, isSaving, save } from "../answers.js";
import { get, oneAtATime, post, status } from "../api.js";
import { askForm } from "../dialogs.js";
import { empty, fill, h, number, percent, quoted, select, speak, term } from "../dom.js";
import { download } from "../export.js";
import { button } from "../keys.js";
import { picture, regionOverlay, thumbnail } from "../picture.js";
import { address, go } from "../route.js";
import { beginFromForm, conceptFields, descriptionField, startConcept } from "./concepts.js";
import { Lesson } from "./lesson.js";
import { asking, questionCard } from "./question.js";

const KINDS = { mixed: "Images and regions", images: "Only images", regions: "Only regions" };

export const teach = {
  label: "Teach",
  needs: "indexed",
  help: "Say whether each image, or its outlined region, shows the concept. bagwise asks what it learns most from, and says when more answers have stopped helping.",
  show,
};

function show(root, values) {
  let shown = {};
  get("concepts").then(({ items }) => {
    const concept = items.find(({ word }) => word.toLowerCase() === values.concept?.toLowerCase());
    const kinds = Object.hasOwn(KINDS, values.kinds) ? values.kinds : "mixed";
    const chips = items.map((each) =>
      h(
        "a.chip",
        { href: address("teach", { concept: each.word }), "aria-current": each === concept },
        term(each),
      ),
    );
    if (concept) shown = showLesson(root, concept, kinds, chips);
    else fill(root, welcome(chips));
  });
  return { refresh: () => shown.refresh?.(), undone: (memo) => shown.undone?.(memo) };
}

function welcome(chips) {
  const onsubmit = (event) => {
    event.preventDefault();
    beginFromForm(Object.fromEntries(new FormData(event.target)));
  };
  const fields = conceptFields();
  return h(
    ".welcome",
    h(
      "form.card",
      { onsubmit },
      h("h2", "Teach a concept"),
      h(
        "p.faint",
        "Name something to find. bagwise asks about a few images and regions, and learns to find it in all the rest. To start from an example, zoom into one under Browse.",
      ),
      fields,
      h(".buttons", h("button.primary", "Start")),
    ),
    chips.length > 0 && h("section", h("h3", "Or go on with"), h(".chips", chips)),
    button("New concept", "C", () => startConcept({}), { hidden: true }),
  );
}

function showLesson(root, concept, kinds, chips) {
  const name = concept.word;
  const lesson = new Lesson(name, kinds);
  const [front, strip, side] = [
    h(".front"),
    h("ol.batch", { "aria-label": "This batch" }),
    h("aside.progress-panel", { "aria-label": "Progress" }),
  ];
  let description = "";
  let drawn;

  async function advance() {
    const slow = setTimeout(draw, 150);
    await lesson
      .advance()
      .catch((error) => {
        fill(front, empty("No question could be chosen", error.message, button("Try again", "", advance)));
        throw error;
      })
      .finally(() => clearTimeout(slow));
    draw({ ended: !lesson.current });
  }

  function answer(yes, place = {}) {
    if (!lesson.current) return;
    const { question, mask } = lesson.current;
    const text = `${quoted(concept)} is ${yes ? "" : "not "}in ${mask ? "that region of " : ""}${question.image}`;
    const then = async () => {
      lesson.settle(yes ? "yes" : "no");
      await advance();
      showProgress();
    };
    save(
      "concept/answer",
      { name, question, yes, ...place },
      { text, memo: { concept: name, item: { question, mask } }, then },
    );
  }

  function skip() {
    if (isSaving() || !lesson.current) return;
    lesson.settle("skipped");
    advance();
  }

  function raise(item) {
    lesson.raise(item);
    draw();
  }

  function draw({ ended = false } = {}) {
    const item = lesson.current;
    fill(
      strip,
      lesson.batch.map((each) => batchEntry(each, each === item, () => isSaving() || raise(each))),
    );
    if (item && item === drawn) return;
    drawn = item;
    if (!item)
      return fill(
        front,
        ended
          ? empty("No questions are left", "Reload the page to be asked the skipped ones again.")
          : empty("Choosing questions…"),
      );
    fill(front, questionCard(concept, item, { answer, skip }));
    speak(`${item.question.image}. ${asking(concept, item)}`);
  }

  const showProgress = oneAtATime(async () => {
    if (!root.isConnected) return;
    const progress = await get("concept/progress", { name });
    description = progress.description;
    fill(
      side,
      progressPanel(progress, name, (image) => isSaving() || raise({ question: { image, region: "" } })),
    );
  });

  async function describe() {
    const values = await askForm(`Describe ${quoted(concept)}`, "Save", descriptionField(description));
    if (!values) return;
    await post("concept/start", { name, description: values.description || name });
    announce("Saved", `Described ${quoted(concept)} anew`);
    await showProgress();
  }

  async function forget() {
    if (
      !(await askForm(
        `Delete ${quoted(concept)}?`,
        "Delete",
        h("p", "Its answers go with it, and this cannot be undone. Tags stay as they are."),
      ))
    )
      return;
    await post("concept/forget", { name });
    dropUndos((memo) => memo.concept === name);
    announce("Deleted", quoted(concept));
    go("teach");
  }

  const saveFile = async () => download((await post("concept/save", { name })).files[0], `${name}.concept`);
  const quiet = { class: "quiet" };
  fill(
    root,
    h(
      ".bar",
      h(
        ".chips",
        chips,
        button("New concept", "C", () => startConcept({}), quiet),
      ),
      select("Ask about", KINDS, kinds, (chosen) => go("teach", { concept: name, kinds: chosen })),
      status.readsWords && button("Describe…", "", describe, quiet),
      button("Save to a file", "", saveFile, quiet),
      button("Delete…", "", forget, quiet),
    ),
    h(".teach", strip, front, side),
  );
  advance().then(showProgress);
  return {
    refresh: showProgress,
    undone(memo) {
      if (memo.concept === name) raise(memo.item);
      showProgress();
    },
  };
}

function batchEntry({ question, mask, said }, isCurrent, onclick) {
  const label = `${mask ? "A region of " : ""}${question.image}${said ? `: ${said}` : ""}`;
  return h(
    `li.${said ?? "open"}`,
    h(
      "button.plain.stage",
      { onclick, "aria-label": label, "aria-current": isCurrent },
      picture(question.image, { size: "small" }, mask && regionOverlay(mask)),
      said && h("span.badge", said),
    ),
  );
}

function progressPanel({ yes, no, matches, settled, summary, best }, name, ask) {
  const figure = (value, label) => h("div", h("dt", label), h("dd", number(value)));
  const match = ({ image, probability }) =>
    h(
      "li",
      h(
        "button.plain",
        {
          onclick: () => ask(image),
          title: image,
          "aria-label": `Answer ${image}, ${percent(probability)} likely`,
        },
        thumbnail(image),
        h("span.badge", percent(probability)),
      ),
    );
  return [
    h("dl.figures-so-far", figure(yes, "yes"), figure(no, "no"), figure(matches, "likely matches")),
    h(settled ? "p.settled" : "p.faint", summary),
    h(
      "header",
      h("h3", "Best unanswered matches"),
      h(
        "a",
        {
          href: address("browse", { by: "concept", query: name }),
          "aria-keyshortcuts": "G",
          "aria-label": "See all matches",
        },
        "See all",
      ),
    ),
    h("ul.matches", best.map(match)),
  ];
}
