// Words: how often each is used and how well it can be judged; merging, ignoring and teaching them.

import { save } from "../answers.js";
import { get } from "../api.js";
import { askWord } from "../dialogs.js";
import { clamp, empty, fill, h, number, percent, quoted, speak, term } from "../dom.js";
import { button } from "../keys.js";
import { Pager, searchField } from "../pager.js";
import { address, go, note } from "../route.js";
import { startConcept } from "./concepts.js";

const LISTS = {
  all: "All",
  unjudged: "Cannot be judged",
  spellings: "Other spellings",
  aside: "Ignored and merged",
};
const COLUMNS = { word: "Word", count: "Tags", flagged: "Flagged", separation: "How well it can be judged" };
const NOTHING = {
  all: "No word is in use",
  unjudged: "Every word can be judged",
  spellings: "No two words look like spellings of one",
  aside: "No word is ignored or merged",
};

export const words = {
  label: "Words",
  needs: "checked",
  help: "Merge spellings of one word, and ignore words that cannot be seen, such as years. Where bagwise cannot judge a word, a few dozen answers teach it.",
  show,
};

function show(root, values, place) {
  const view = { only: "all", order: "flagged", query: "", ...values };
  const [chips, sheet, controls] = [h(".chips"), h(".rows.words"), h(".bar.actions")];
  const pager = new Pager({
    noun: "word",
    fetch: (part) => get(view.only === "aside" ? "words/aside" : "words", { ...view, ...part }),
    keyOf: ({ word }) => word,
    draw,
    place,
  });
  const load = () => pager.load();

  function change(changes) {
    note("words", Object.assign(view, changes));
    pager.load(0);
  }

  async function merge(item) {
    const into = await askWord(`Merge ${quoted(item)} into`, "Merge", {
      value: item.variant ?? "",
      hint: "Checks and exports will use that spelling in its place.",
    });
    const text = ({ words: [taken] }) => `Merged ${quoted(item)} into ${quoted(taken)}`;
    if (into) save("merge", { word: item.word, into }, { text, then: load });
  }

  function actionsOn(item) {
    const { word } = item;
    const ignore = (ignored) =>
      save(
        "ignore",
        { word, ignored },
        { text: `${ignored ? "Ignoring" : "Judging"} ${quoted(item)}`, then: load },
      );
    const unmerge = () =>
      save("merge", { word }, { text: `${quoted(item)} is its own word again`, then: load });
    if (view.only === "aside") return [["Take back", "X", item.into ? unmerge : () => ignore(false)]];
    return [
      ["Grid", "G", () => go("word", { word })],
      ["Merge…", "M", () => merge(item), item.variant],
      ["Ignore", "I", () => ignore(true)],
      ["Teach this word", "T", () => startConcept({ name: word }), !item.judged],
    ];
  }

  function row(item) {
    const isCurrent = item === pager.current;
    const actions = actionsOn(item).map(([label, key, act, urged]) =>
      button(label, isCurrent && key, act, {
        class: urged ? "quiet urged" : "quiet",
        tabindex: isCurrent ? 0 : -1,
      }),
    );
    const cells = view.only === "aside" ? asideCells(item) : wordCells(item);
    return pager.row(item, cells, h("td.row-actions", actions));
  }

  function draw() {
    fill(
      chips,
      Object.entries(LISTS).map(([only, label]) =>
        h("button.chip", { "aria-current": only === view.only, onclick: () => change({ only }) }, label),
      ),
    );
    const sortable = ([order, label]) =>
      h(
        `th.${order}`,
        {
          scope: "col",
          "aria-sort": order !== view.order ? null : order === "word" ? "ascending" : "descending",
        },
        h("button.plain", { onclick: () => change({ order }) }, label),
      );
    const headings =
      view.only === "aside"
        ? [h("th", "Word"), h("th", "What became of it")]
        : Object.entries(COLUMNS).map(sortable);
    fill(
      sheet,
      pager.items.length
        ? h(
            "table",
            h("thead", h("tr", headings, h("th.row-actions", h("span.unseen", "Actions")))),
            h("tbody", pager.items.map(row)),
          )
        : empty(view.query ? "No word matches" : NOTHING[view.only]),
    );
    sheet.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    fill(controls, pager.controls());
    speak(pager.current?.word ?? "");
  }

  const search = searchField("Find a word", view.query, (query) => change({ query }));
  fill(root, h(".bar", chips, search), sheet, controls);
  load();
  return { refresh: load, reranked: load };
}

function wordCells(item) {
  const { word, count, flagged, separation, judged, variant } = item;
  const link = (place, ...text) => h("a", { href: place, tabindex: -1 }, text);
  const grade = !judged ? "cannot be judged" : separation >= 0.9 ? "well" : "fairly";
  const meter = h(
    "span.meter",
    { title: `A true tag outscores a false one ${percent(separation)} of the time` },
    h("span", { style: { width: `${clamp(200 * separation - 100, 3, 100)}%` } }),
  );
  return [
    h(
      "th",
      { scope: "row" },
      link(address("word", { word }), term(item)),
      variant && h("span.faint", " like ", h("bdi", variant)),
    ),
    h("td.count", link(address("browse", { by: "tag", query: word }), number(count))),
    h(
      "td.flagged",
      flagged ? link(address("review", { word, kind: "wrong" }), number(flagged)) : h("span.faint", "0"),
    ),
    h(judged ? "td.judged" : "td", meter, grade, judged && h("span.faint", ` ${percent(separation)}`)),
  ];
}

const asideCells = (item) => [
  h("th", { scope: "row" }, term(item)),
  h("td", item.into ? ["Merged into ", h("bdi", item.into)] : "Ignored: not judged, but kept in exports"),
];
