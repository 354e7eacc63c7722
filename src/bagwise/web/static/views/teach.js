// Teach: questions about one concept, its best matches, and when to stop.

import { hold, isSaving } from "../answers.js";
import { get, oneAtATime, status } from "../api.js";
import { empty, fill, h, number, percent, select, speak, term } from "../dom.js";
import { button } from "../keys.js";
import { framed, picture } from "../picture.js";
import { address, go } from "../route.js";
import {
  beginFromForm,
  conceptFields,
  deleteConcept,
  describeConcept,
  loadConcept,
  renameConcept,
  saveConcept,
  startConcept,
  tagMatches,
} from "./concepts.js";
import { asking, questionCard } from "./question.js";
import { saveAnswer, showAnswers } from "./teach-answers.js";
import { Batches } from "./teach-batch.js";
import { outlineOverlay } from "./teach-outline.js";

const KINDS = { mixed: "Images and regions", images: "Only images", regions: "Only regions" };
const SLOW = 150; // Milliseconds. A shorter wait for the next batch is better not shown.

export const teach = {
  label: "Teach",
  needs: "indexed",
  help: "Say whether each image, or its outlined region, shows the concept. bagwise asks what it learns most from, and says when more answers have stopped helping.",
  show,
};

function show(root, values) {
  let shown = {};
  const isInView = (name) => name?.toLowerCase() === values.concept?.toLowerCase();
  get("concepts").then(({ items }) => {
    const concept = items.find(({ word }) => isInView(word));
    const kinds = Object.hasOwn(KINDS, values.kinds) ? values.kinds : "mixed";
    const chips = items.map((each) =>
      h(
        "a.chip",
        { href: address("teach", { concept: each.word }), "aria-current": each === concept },
        term(each),
      ),
    );
    if (concept) shown = showConcept(root, concept, kinds, chips);
    else fill(root, welcome(chips));
  });
  return {
    refresh: () => shown.refresh?.(),
    undone: (memo) => shown.undone?.(memo),
    undoes: (memo) => Boolean(memo.concept) && isInView(memo.concept),
  };
}

function welcome(chips) {
  const onsubmit = (event) => {
    event.preventDefault();
    beginFromForm(Object.fromEntries(new FormData(event.target)));
  };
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
      conceptFields(),
      h(".buttons", button("Load from a file…", "", loadConcept), h("button.primary", "Start")),
    ),
    chips.length > 0 && h("section", h("h3", "Or go on with"), h(".chips", chips)),
    button("New concept", "C", () => startConcept({}), { hidden: true }),
  );
}

function showConcept(root, concept, kinds, chips) {
  const name = concept.word;
  const [front, strip, side] = [
    h(".front"),
    h("ol.batch", { "aria-label": "This batch" }),
    h("aside.progress-panel", { "aria-label": "Progress" }),
  ];
  let batches = new Batches(name, kinds);
  let description = "";
  let drawn;

  async function advance() {
    const slow = setTimeout(draw, SLOW);
    await batches
      .advance()
      .catch((error) => {
        fill(front, empty("No question could be chosen", error.message, button("Try again", "", advance)));
        throw error;
      })
      .finally(() => clearTimeout(slow));
    draw({ ended: !batches.current });
  }

  /** The open questions were chosen for what the concept was before. */
  function renew() {
    batches = new Batches(name, kinds, batches.skipped);
    advance().then(showProgress);
  }

  function answer(yes, place = {}) {
    if (!batches.current) return;
    saveAnswer(concept, batches.current, yes, place, async () => {
      batches.settle(yes ? "yes" : "no");
      await advance();
      showProgress();
    });
  }

  function skip() {
    if (document.body.ariaBusy || !batches.current) return;
    batches.settle("skipped");
    advance();
  }

  function raise(item) {
    batches.raise(item);
    draw();
  }

  function draw({ ended = false } = {}) {
    const item = batches.current;
    fill(
      strip,
      batches.batch.map((each) => batchEntry(each, each === item, () => isSaving() || raise(each))),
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
    hold();
    speak(`${item.question.image}. ${asking(concept, item)}`);
  }

  const showProgress = oneAtATime(async () => {
    if (!root.isConnected) return;
    const progress = await get("concept/progress", { name }).catch((error) => {
      if (root.isConnected) throw error; // Or else the concept was just renamed or deleted.
    });
    if (!progress) return;
    description = progress.description;
    fill(
      side,
      progressPanel(progress, name, {
        ask: (image) => isSaving() || raise({ question: { image, region: "" } }),
        listAnswers: () => showAnswers(concept, renew),
        tagAll: () => tagMatches(concept, showProgress),
      }),
    );
  });

  const actions = {
    ...(status.readsWords && {
      "Describe…": async () => (await describeConcept(concept, description)) && renew(),
    }),
    "Rename…": () => renameConcept(concept),
    "Save to a file": () => saveConcept(concept),
    "Load…": loadConcept,
    "Delete…": () => deleteConcept(concept),
  };
  const quiet = { class: "quiet" };
  fill(
    root,
    h(
      ".bar.concept-bar",
      h(
        ".chips",
        chips,
        button("New concept", "C", () => startConcept({}), quiet),
      ),
      select("Ask about", KINDS, kinds, (chosen) => go("teach", { concept: name, kinds: chosen })),
      Object.entries(actions).map(([label, act]) => button(label, "", act, quiet)),
    ),
    h(".teach", strip, front, side),
  );
  advance().then(showProgress);
  return {
    refresh: showProgress,
    undone(memo) {
      if (memo.item) raise(memo.item);
      showProgress();
    },
  };
}

function batchEntry({ question, outline, said }, isCurrent, onclick) {
  const label = `${outline ? "A region of " : ""}${question.image}${said ? `: ${said}` : ""}`;
  return h(
    `li.${said ?? "open"}`,
    h(
      "button.plain.stage",
      { onclick, "aria-label": label, "aria-current": isCurrent },
      picture(question.image, { size: "small" }, outline && outlineOverlay(outline)),
      said && h("span.badge", said),
    ),
  );
}

function progressPanel({ yes, no, matches, settled, summary, best }, name, { ask, listAnswers, tagAll }) {
  const figure = (value, label) => h("div", h("dt", label), h("dd", number(value)));
  const match = ({ image, probability, boxes }) =>
    h(
      "li",
      h(
        "button.plain",
        {
          onclick: () => ask(image),
          title: image,
          "aria-label": `Answer ${image}, ${percent(probability)} likely`,
        },
        framed(image, { boxes }),
        h("span.badge", percent(probability)),
      ),
    );
  return [
    h("dl.figures-so-far", figure(yes, "yes"), figure(no, "no"), figure(matches, "likely matches")),
    h(settled ? "p.settled" : "p.faint", summary),
    h(
      ".row",
      button("Your answers…", "A", listAnswers),
      button("Tag all matches…", "T", tagAll, { class: settled ? "primary" : null }),
    ),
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
