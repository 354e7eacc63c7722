// Review: the findings, worst first, one at a time.

import { hold, isSaving } from "../answers.js";
import { post, status } from "../api.js";
import { wordField } from "../dialogs.js";
import { empty, fill, h, number, percent, quoted, speak, term } from "../dom.js";
import { button, shortcut } from "../keys.js";
import { preload, thumbnail } from "../picture.js";
import { address, go, link } from "../route.js";
import { hue, kindOf, questionFor } from "./choices.js";
import { fetchEvidence } from "./evidence.js";
import { FindingCard } from "./finding.js";
import { Queue } from "./queue.js";

const NO_EVIDENCE = { outlines: [], others: [], strips: [], copies: { count: 0 } };
const FETCHED_AHEAD = 3; // Findings whose evidence is ready before the person comes to them.

export const review = {
  label: "Review",
  needs: "checked",
  help: "Answer the question about the picture: Y for yes, N for no. Each answer is saved at once, and the other findings are ranked anew with it.",
  show,
};

function show(root, values, place) {
  const { kind, word, consignment, all } = values;
  const queue = (place.queue ??= new Queue({ kind, word, consignment, flagged: !all }));
  const [kinds, list, front] = [h(".chips"), h("ol.queue", { "aria-label": "Findings" }), h(".front")];
  let evidence = new Map();
  let card = null;

  fill(
    root,
    h(".bar", kinds, filters(values)),
    h(".review", front, list),
    shortcut("Next finding", "J ArrowDown ArrowRight", () => moveTo(queue.at + 1)),
    shortcut("Previous finding", "K ArrowUp ArrowLeft", () => moveTo(queue.at - 1)),
  );

  async function refresh(options) {
    await queue.refresh(options);
    await draw();
  }

  /** Someone else has answered. The finding in front stays, and says so if it was theirs. */
  async function follow() {
    const shown = card;
    await refresh({ pinned: true });
    if (card && card === shown) card.update(await post("settled", { finding: card.finding.record }));
  }

  async function moveTo(at) {
    if (isSaving()) return;
    queue.move(at);
    await draw();
    if (queue.nearsEnd) refresh({ pinned: true });
  }

  function draw() {
    const chip = (name, label, count) =>
      h(
        `a.chip.${hue(name ?? "any")}`,
        {
          href: address("review", { ...values, kind: name }),
          "data-name": label,
          "aria-current": name === kind,
        },
        label,
        " ",
        h("b", number(count)),
      );
    const counts = Object.entries(queue.counts);
    const total = counts.reduce((sum, [, count]) => sum + count, 0);
    fill(
      kinds,
      chip(undefined, "All", total),
      counts.map(
        ([name, count]) => (count > 0 || name === kind) && chip(name, status.kinds[name].title, count),
      ),
    );
    const fetchMore = () => refresh({ pinned: true, more: 100 });
    fill(
      list,
      queue.items.map((item, at) => entry(item, at === queue.at, () => moveTo(at))),
      queue.items.length < queue.total && h("li", button("More", "", fetchMore, { class: "quiet" })),
    );
    list.hidden = !queue.current;
    return drawFront(queue.current);
  }

  async function drawFront(finding) {
    if (finding && card?.finding.key === finding.key && !card.evidence.failure)
      return card.update({ tags: finding.tags });
    card = null;
    front.inert = !!finding; // Until its evidence has come, the card in front is the last finding's.
    if (!finding) return fill(front, nothingLeft(values, queue.word));

    list.children[queue.at].scrollIntoView({ block: "nearest" });
    const near = queue.items.slice(queue.at, queue.at + FETCHED_AHEAD);
    // An image whose exclusion was undone has no evidence until the next check, so a failure is not kept.
    const failed = (key) => (error) => {
      evidence.delete(key);
      return { ...NO_EVIDENCE, failure: error.message };
    };
    const fetched = (item) => evidence.get(item.key) ?? fetchEvidence(item).catch(failed(item.key));
    evidence = new Map(near.map((item) => [item.key, fetched(item)]));
    near.forEach(({ image }) => image && preload(image));
    const own = await evidence.get(finding.key);
    if (queue.current?.key !== finding.key) return;
    card = new FindingCard(finding, own, {
      skip: () => moveTo(queue.at + 1 < queue.items.length ? queue.at + 1 : 0),
      answered: () => refresh(),
      edited: () => refresh(),
    });
    fill(front, card.element);
    front.inert = false;
    hold();
    speak(`${finding.image}. ${questionFor(finding)} ${finding.reason}`);
  }

  refresh().catch((error) =>
    fill(front, empty("That cannot be shown", error.message, link("Show all findings", "review"))),
  );
  return {
    refresh: follow,
    reranked: () => isSaving() || refresh({ pinned: true }),
    undone: ({ finding }) => {
      if (finding) queue.restore(finding);
      return refresh({ pinned: !!finding });
    },
  };
}

function filters(values) {
  const { word, consignment, all } = values;
  const filterBy = (changes) => go("review", { ...values, ...changes });
  const onsubmit = (event) => {
    event.preventDefault();
    filterBy({ word: event.target.word.value.trim() });
  };
  const field = wordField({
    type: "search",
    name: "word",
    value: word,
    placeholder: `Only one ${status.terms.word}`,
    "aria-label": "Filter by word",
    "aria-keyshortcuts": "/",
    onsearch: (event) => event.target.value || filterBy({ word: null }),
  });
  const unflagged = h("input", {
    type: "checkbox",
    checked: !!all,
    onchange: () => filterBy({ all: all ? null : 1 }),
  });
  return [
    consignment &&
      button(`Only ${consignment} ×`, "", () => filterBy({ consignment: null }), { title: "Show all" }),
    h("label.check", unflagged, "Unflagged too"),
    h("form", { onsubmit }, field),
  ];
}

function entry(finding, isCurrent, onclick) {
  const { kind, image, consignment, tag, phrase, probability } = finding;
  const what = phrase || tag?.meaning || tag?.word || consignment || image || "The tag file";
  return h(
    `li.${hue(kind)}`,
    h(
      "button.plain",
      { onclick, tabindex: -1, "aria-current": isCurrent },
      image ? Object.assign(thumbnail(image), { loading: "lazy" }) : h("span.many-images", "⇄"),
      h("span.what", h("span.kind", kindOf(finding).title), term({ word: what })),
      h("span.faint", percent(probability)),
    ),
  );
}

function nothingLeft(values, word) {
  const { kind, consignment, all } = values;
  const isFiltered = kind || word || consignment;
  return empty(
    all ? "No findings here" : isFiltered ? "Nothing is flagged here" : "Nothing flagged is left",
    word
      ? `That is for ${quoted(word)}.`
      : status.advice || "Your answers are saved. Export writes the tags with them applied.",
    !isFiltered && status.remarks,
    h(
      ".buttons",
      !all && link("Look at the less doubtful", "review", { ...values, all: 1 }),
      consignment && link("Back to the consignments", "consignments"),
      isFiltered && link("Show all findings", "review"),
      !status.hasTags && link("What to do next", "start"),
    ),
  );
}
