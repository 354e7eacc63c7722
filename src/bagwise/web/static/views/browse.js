// Browse: every image, or those found by a phrase, a tag, an image or a concept.

import { get, status } from "../api.js";
import { askWord, wordField } from "../dialogs.js";
import { counted, empty, fill, h, number, percent, select } from "../dom.js";
import { saveExclusion, saveTag } from "../edits.js";
import { Grid } from "../grid.js";
import { button } from "../keys.js";
import { thumbnail } from "../picture.js";
import { address, go } from "../route.js";
import { showImage } from "../viewer.js";

export const browse = {
  label: "Browse",
  needs: "indexed",
  help: "Search by what a picture shows, by a tag, or by a file's name. Double-click an image to zoom. Select several to tag or exclude them together.",
  show,
};

const COUNTS = {
  all: (total) => counted(total, "image"),
  phrase: (total, query) => `The ${number(total)} nearest to “${query}”`,
  similar: (total, query) => `The ${number(total)} most like ${query}`,
  tag: (total, query) => `${counted(total, "image")} tagged “${query}”`,
  name: (total, query) => `${counted(total, "image")} with “${query}” in the name`,
  concept: (total, query) => `The ${number(total)} likeliest to show “${query}”`,
  excluded: (total) => `${counted(total, "image")} excluded`,
};

function show(root, { by, query = "" }, place) {
  if (!Object.hasOwn(COUNTS, by) || (!query && by !== "excluded")) by = "all";
  const [found, actions, nothing] = [
    h("p.found", { role: "status" }, "Searching…"),
    h(".bar.actions"),
    h("div"),
  ];
  const grid = new Grid({
    label: "Images",
    fetch: (skip, count) => get("images", { by, query, skip, count }),
    badge: ({ probability }) => probability !== undefined && percent(probability),
    open: ({ image }) =>
      showImage(image, {
        step: (direction) => grid.move(direction)?.image,
        heat: by === "concept" && ((image) => get("concept/heat", { name: query, image })),
      }),
    changed: draw,
    place,
  });

  async function addTag(images) {
    const word = await askWord(`Add a tag to ${counted(images.length, "image")}`, "Add", {
      value: by === "concept" ? query : "",
    });
    if (word) saveTag(images, { word }, true, grid.answered);
  }

  function draw() {
    const images = grid.chosen.map(({ image }) => image);
    const when = { disabled: !images.length };
    const takesBack = grid.selected.length ? by === "excluded" : grid.current?.excluded;
    const count = COUNTS[by](grid.total, query);
    if (found.textContent !== count) fill(found, by === "similar" && thumbnail(query), h("bdi", count));
    fill(
      actions,
      h(
        "p",
        grid.selected.length
          ? `${counted(images.length, "image")} selected`
          : h("bdi.faint", grid.current?.image),
      ),
      grid.selectionButtons(),
      button("Zoom", "Z", () => grid.open(grid.current), when),
      button("Find similar", "F", () => go("browse", { by: "similar", query: grid.current.image }), when),
      button("Add a tag…", "T", () => addTag(images), when),
      button(
        takesBack ? "Take back" : "Exclude",
        "X",
        () => saveExclusion(images, !takesBack, grid.answered),
        when,
      ),
    );
    fill(nothing, !grid.total && empty(by === "excluded" ? "No image is excluded" : "No image matches"));
  }

  const chip = (name, label) =>
    h("a.chip", { href: address("browse", { by: name }), "aria-current": by === name }, label);
  fill(
    root,
    h(".bar", searchForm(by, query), found, h(".chips", chip("all", "All"), chip("excluded", "Excluded"))),
    nothing,
    grid.element,
    actions,
  );
  grid.element.focus();
  const failed = (error) => {
    fill(found);
    fill(nothing, empty("That cannot be shown", error.message));
  };
  grid.start().catch(failed);
  return { refresh: () => grid.reload().catch(failed) };
}

function searchForm(by, query) {
  const ways = { ...(status.readsWords && { phrase: "Phrase" }), tag: "Tag", name: "File name" };
  const hints = {
    phrase: "What it shows, such as “a red boat”",
    tag: "One of your tags",
    name: "Any part of it",
  };
  const [input, list] = wordField({
    type: "search",
    value: by in ways ? query : "",
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
  });
  const adapt = (chosen) => {
    input.placeholder = hints[chosen];
    input.setAttribute("list", chosen === "tag" ? list.id : "");
  };
  const way = select("Search by", ways, by, adapt);
  adapt(way.value);
  const onsubmit = (event) => {
    event.preventDefault();
    go("browse", { by: way.value, query: input.value.trim() });
  };
  return h("form.search", { role: "search", onsubmit }, way, input, list);
}
