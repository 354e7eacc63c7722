// Review: the findings, worst first, one at a time.

import { isSaving, save } from "../answers.js";
import { status } from "../api.js";
import { wordField } from "../dialogs.js";
import { empty, fill, h, number, percent, speak, term } from "../dom.js";
import { button, shortcut } from "../keys.js";
import { preload, thumbnail } from "../picture.js";
import { address, go } from "../route.js";
import { questionFor } from "./choices.js";
import { fetchEvidence, findingCard } from "./finding.js";
import { Queue, keyOf } from "./queue.js";

export const review = {
  label: "Review",
  needs: "checked",
  help: "Answer the question about the picture: Y for yes, N for no. Each answer is saved at once, and the other findings are ranked anew with it.",
  show,
};

function show(root, values) {
  const { kind, word, all } = values;
  const queue = new Queue({ kind, word, flagged: !all });
  const [kinds, list, front] = [h(".chips"), h("ol.queue", { "aria-label": "Findings" }), h(".front")];
  let evidence = new Map();
  let card = null;

  const filterBy = (changes) => go("review", { ...values, ...changes });
  const onsubmit = (event) => {
    event.preventDefault();
    filterBy({ word: event.target.word.value.trim() });
  };
  const field = wordField({
    type: "search",
    name: "word",
    value: word,
    placeholder: "Only one word",
    "aria-label": "Filter by word",
    "aria-keyshortcuts": "/",
    onsearch: (event) => event.target.value || filterBy({ word: null }),
  });
  const unflagged = h("input", {
    type: "checkbox",
    checked: !!all,
    onchange: () => filterBy({ all: all ? null : 1 }),
  });
  fill(
    root,
    h(".bar", kinds, h("label.check", unflagged, "Unflagged too"), h("form", { onsubmit }, field)),
    h(".review", front, list),
    shortcut("Next finding", "J ArrowDown ArrowRight", () => moveTo(queue.at + 1)),
    shortcut("Previous finding", "K ArrowUp ArrowLeft", () => moveTo(queue.at - 1)),
  );

  async function refresh(options) {
    await queue.refresh(options);
    draw();
  }

  function moveTo(at) {
    if (isSaving()) return;
    queue.move(at);
    draw();
    if (queue.nearsEnd) refresh({ pinned: true });
  }

  function decide(finding, { verdict, text }, copies) {
    const body = {
      kind: finding.kind,
      image: finding.image,
      tag: finding.tag?.word,
      with_copies: copies > 0,
      ...verdict,
    };
    const images = body.image + (copies ? ` and ${number(copies)} more` : "");
    save("verdict", body, { text: `${text} ${images}`, memo: { finding }, then: refresh });
  }

  function draw() {
    const finding = queue.current;
    const all = Object.values(queue.counts).reduce((sum, count) => sum + count, 0);
    const chip = (name, label, count) =>
      h(
        `a.chip.${name ?? "any"}`,
        {
          href: address("review", { ...values, kind: name }),
          "data-name": label,
          "aria-current": name === kind,
        },
        label,
        " ",
        h("b", number(count)),
      );
    fill(
      kinds,
      chip(undefined, "All", all),
      Object.entries(queue.counts).map(
        ([name, count]) =>
          (count > 0 || [kind, "wrong", "missing"].includes(name)) &&
          chip(name, status.wording.kinds[name], count),
      ),
    );
    const more =
      queue.items.length < queue.total &&
      h(
        "li",
        button("More", "", () => refresh({ pinned: true, more: 100 }), { class: "quiet" }),
      );
    fill(
      list,
      queue.items.map((item, at) => entry(item, at === queue.at, () => moveTo(at))),
      more,
    );
    list.hidden = !finding;
    if (finding && card?.key === keyOf(finding)) return card.showTags(finding.tags);
    card = null;
    if (!finding) return fill(front, nothingLeft(values));

    list.children[queue.at].scrollIntoView({ block: "nearest" });
    const near = queue.items.slice(queue.at, queue.at + 3);
    evidence = new Map(near.map((item) => [keyOf(item), evidence.get(keyOf(item)) ?? fetchEvidence(item)]));
    // An image whose exclusion was undone has no evidence until the next check, so the card is drawn anew then.
    evidence.forEach((request, key) =>
      request.catch(() => evidence.delete(key) && card?.key === key && (card = null)),
    );
    near.forEach(({ image }) => preload(image));
    card = findingCard(finding, evidence.get(keyOf(finding)), {
      decide: (choice, copies) => decide(finding, choice, copies),
      skip: () => moveTo(queue.at + 1 < queue.items.length ? queue.at + 1 : 0),
      edited: refresh,
    });
    card.key = keyOf(finding);
    fill(front, card);
    speak(`${finding.image}. ${questionFor(finding)} ${finding.reason}`);
  }

  refresh();
  return {
    refresh: () => refresh(),
    reranked: () => isSaving() || refresh({ pinned: true }),
    undone: ({ finding }) => {
      if (finding) queue.restore(finding);
      return refresh({ pinned: !!finding });
    },
  };
}

const entry = ({ kind, image, tag, probability }, isCurrent, onclick) =>
  h(
    `li.${kind}`,
    h(
      "button.plain",
      { onclick, tabindex: -1, "aria-current": isCurrent },
      Object.assign(thumbnail(image), { loading: "lazy" }),
      h(
        "span.what",
        h("span.kind", status.wording.kinds[kind]),
        tag ? term({ word: tag.meaning || tag.word }) : h("bdi.term", image),
      ),
      h("span.faint", percent(probability)),
    ),
  );

function nothingLeft({ kind, word, all }) {
  const link = (text, ...place) => h("a.button", { href: address(...place) }, text);
  if (!status.hasTags && !word) {
    return empty(
      "There are no tags to check",
      "Start `bagwise open` with --tags FILE, or teach a word of your own.",
      link("Teach a concept", "teach"),
    );
  }
  return empty(
    all ? "No findings here" : kind || word ? "Nothing is flagged here" : "Nothing flagged is left",
    word
      ? `That is for the word “${word}”.`
      : status.advice || "Your answers are saved. Export writes the tags with them applied.",
    h(
      ".buttons",
      !all && link("Look at the less doubtful", "review", { kind, word, all: 1 }),
      (kind || word) && link("Show all findings", "review"),
    ),
  );
}
