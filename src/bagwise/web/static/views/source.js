// Source: where the tags come from and how they are read, the remembered options, and what is left out.

import { get, post, status } from "../api.js";
import { counted, fill, h, number, select } from "../dom.js";
import { button } from "../keys.js";
import { go, link } from "../route.js";

const AUTOMATIC = { "": "Work it out" };
const SEPARATORS = {
  ";": "Semicolon",
  ",": "Comma",
  "|": "Bar",
  space: "Space",
  none: "None: one tag a cell",
};

let tried = null; // The last choice, which is offered again if the source could not be read with it.

export const source = {
  label: "Source",
  needs: "project",
  help: "Choose the tag file and how to read it. The project remembers your choice, for the commands too.",
  show(root) {
    const draw = () =>
      fill(root, h(".panels", remarksPanel(), sourcePanel(), optionsPanel(), unreadablePanel()));
    draw();
    return { failed: draw };
  },
};

export const start = {
  tab: source,
  needs: "indexed",
  help: "There are no tags to check yet. Teach a word, search the pictures, or choose a tag file.",
  show(root) {
    const step = (label, text, ...place) => h("li", link(label, ...place), h("p.faint", text));
    const steps = h(
      "ul.steps",
      step("Teach a concept", "Answer a few questions, and bagwise finds it in all the images.", "teach"),
      step("Search the images", "By a phrase, or by another image. Select several to tag them.", "browse"),
      step("Find copies and odd images", "These need no tags.", "review"),
      step("Choose a tag file", "If the folder has one that was not recognised.", "source"),
    );
    const count = () => `${counted(status.images, "image")}, and no tags yet`;
    const heading = h("h2", count());
    fill(root, h(".panels", h("section.card", heading, steps), unreadablePanel()));
    return { refresh: () => fill(heading, count()) };
  },
};

/** Reading the folder takes a while, and the page's frame shows how far it is. */
async function reload(path, body) {
  await post(path, body);
  Object.assign(status, { indexed: false, checked: false, error: "" });
  document.dispatchEvent(new Event("outdated"));
}

export function sourcePanel() {
  const panel = h("form.card", { onsubmit });
  const how = h(".how");

  async function onsubmit(event) {
    event.preventDefault();
    await reload("source", (tried = Object.fromEntries(new FormData(panel))));
    go("");
  }

  const field = (label, name, options, chosen, change = () => {}) =>
    h("label.field", label, Object.assign(select(label, options, chosen ?? "", change), { name }));

  async function offerColumns(source, options = {}) {
    const { columns } = await get("source/columns", { source }).catch(() => ({ columns: [] }));
    const names = { ...AUTOMATIC, ...Object.fromEntries(columns.map((name) => [name, name])) };
    fill(
      how,
      columns.length > 0 && [
        field("The column of image names", "image_column", names, options.image_column),
        field("The column of tags", "tag_column", names, options.tag_column),
      ],
      /\((table|text)\)$/.test(source) &&
        field("Between two tags", "separator", { ...AUTOMATIC, ...SEPARATORS }, options.separator),
    );
  }

  get("source").then(
    async ({ summary, warnings, sources, chosen, options }) => {
      if (status.error && tried) [chosen, options] = [tried.source, tried];
      const names = Object.fromEntries(sources.map((name) => [name, name]));
      chosen ??= sources.toSorted((a, b) => a.length - b.length)[0]; // A copy's name is the longer one.
      if (sources.length) await offerColumns(chosen, options);
      const error = status.error?.replace(/Choose one with --tags:.*/s, "Choose one below.");
      const none =
        "Put a tag file into the folder and press Rescan, or start `bagwise open` with --tags FILE.";
      fill(
        panel,
        h("h2", "Where the tags come from"),
        error ? h("p.failed", error) : h("p", summary),
        warnings.map((warning) => h("p.faint", warning)),
        sources.length
          ? [field("Tag source", "source", names, chosen, offerColumns), how]
          : h("p.faint", none),
        sources.length > 0 && h(".buttons", h("button.primary", "Read it")),
      );
    },
    () => panel.remove(),
  );
  return panel;
}

export function optionsPanel() {
  const forget = (option) =>
    button("Forget", "", () => reload("forget", { option }), { "aria-label": `Forget ${option}` });
  return (
    status.options.length > 0 &&
    h(
      "section.card",
      h("h2", "Remembered options"),
      h("p.faint", "They are in force here and in every command, until they are forgotten."),
      h(
        "ul.options",
        status.options.map(([option, text]) => h("li", h("code", text), forget(option))),
      ),
    )
  );
}

function remarksPanel() {
  const remarks = status.remarks.map((remark) => h("li", remark));
  return (
    status.summary &&
    h("section.card", h("h2", "The last check"), h("p", status.summary), h("ul.remarks.faint", remarks))
  );
}

function unreadablePanel() {
  if (!status.unreadable) return null;
  const list = h("ul.unreadable");
  const more = button("More", "", fetchMore, { class: "quiet" });

  async function fetchMore() {
    const { items, total } = await get("unreadable", { skip: list.childElementCount });
    list.append(...items.map(({ image, cause }) => h("li", h("b", h("bdi", image)), ": ", cause)));
    more.hidden = list.childElementCount >= total;
  }

  fetchMore();
  const heading = `${number(status.unreadable)} ${status.unreadable === 1 ? "image is" : "images are"} left out`;
  return h("section.card", h("h2", heading), list, more);
}
