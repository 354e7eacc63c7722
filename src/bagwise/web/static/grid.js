// A grid of any length. It fetches and draws only the rows that are in view.

import { clamp, fill, h, tagList } from "./dom.js";
import { thumbnail } from "./picture.js";

const PAGE = 60;
const PAGES_KEPT = 40;
const TILE = { width: 180, height: 176 };
const TALLEST = 8_000_000; // Browsers cannot lay out much more; past it, a scrolled pixel stands for several.

export class Grid {
  /** The names of the selected images. */
  selected = new Set();
  total = 0;
  #pages = new Map();
  #tiles = new Map();
  #cursor = 0;
  #anchor = 0;
  #version = 0;

  /** `fetch(skip, count)` gives `{ items, total }`, `badge(item)` a corner's text, `changed()` is told of selections. */
  constructor({ label, fetch, badge = () => null, open, changed }) {
    Object.assign(this, { fetch, badge, open, changed });
    this.sheet = h(".sheet", { role: "presentation" });
    this.element = h(
      ".grid",
      {
        role: "listbox",
        tabindex: 0,
        "aria-label": label,
        "aria-multiselectable": true,
        onscroll: () => this.#draw(),
        onkeydown: (event) => this.#press(event),
      },
      this.sheet,
    );
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Fetch again, and stay at the same place. */
  async reload() {
    const version = ++this.#version;
    const page = Math.floor(this.#layout().first / PAGE);
    const replies = await Promise.all([page, page + 1].map((each) => this.fetch(each * PAGE, PAGE)));
    if (version !== this.#version) return;
    this.#pages = new Map(replies.map(({ items }, offset) => [page + offset, items]));
    this.total = replies[0].total;
    this.#cursor = clamp(this.#cursor, 0, this.total - 1);
    this.#tiles.clear();
    this.#draw();
    this.changed();
  }

  get current() {
    return this.#item(this.#cursor);
  }

  /** What a key acts on: the selection, or else the image under the cursor. */
  get chosen() {
    return this.selected.size ? [...this.selected] : this.current ? [this.current.image] : [];
  }

  /** Select the images whose pictures can be seen; if they are selected already, none. */
  selectInView() {
    const { top, height, columns } = this.#layout();
    const [from, to] = [Math.round(top / TILE.height), Math.round((top + height) / TILE.height)];
    const before = this.selected.size;
    this.#select(from * columns, to * columns - 1);
    if (this.selected.size === before) this.selected.clear();
    this.#show();
  }

  selectNone() {
    this.selected.clear();
    this.#show();
  }

  /** Move the cursor, and return the item there. */
  move(step) {
    this.#cursor = clamp(this.#cursor + step, 0, this.total - 1);
    const { top, height, columns, stretch } = this.#layout();
    const y = Math.floor(this.#cursor / columns) * TILE.height;
    if (y < top) this.element.scrollTop = Math.floor(y / stretch);
    else if (y + TILE.height > top + height)
      this.element.scrollTop = Math.ceil((y + TILE.height - height) / stretch);
    this.#show();
    return this.current;
  }

  #layout() {
    const { clientWidth, clientHeight: height, scrollTop } = this.element;
    const columns = Math.max(Math.floor(clientWidth / TILE.width), 1);
    const full = Math.ceil(this.total / columns) * TILE.height;
    const stretch = full > TALLEST ? (full - height) / (TALLEST - height) : 1;
    const top = clamp(scrollTop * stretch, 0, Math.max(full - height, 0));
    const first = Math.max(Math.floor(top / TILE.height) - 1, 0) * columns;
    const end = Math.min((Math.ceil((top + height) / TILE.height) + 1) * columns, this.total);
    return { columns, height, full, stretch, top, first, end };
  }

  #item(at) {
    return this.#pages.get(Math.floor(at / PAGE))?.[at % PAGE];
  }

  #draw() {
    const { columns, full, top, first, end } = this.#layout();
    this.sheet.style.height = `${Math.min(full, TALLEST)}px`;
    const tiles = new Map();
    for (let at = first; at < end; at++) {
      const item = this.#item(at);
      if (!item) continue;
      const tile = this.#tiles.get(at) ?? this.#tile(item, at);
      Object.assign(tile.style, {
        left: `${(100 * (at % columns)) / columns}%`,
        top: `${Math.floor(at / columns) * TILE.height - top + this.element.scrollTop}px`,
        width: `${100 / columns}%`,
        height: `${TILE.height}px`,
      });
      tile.setAttribute("aria-selected", this.selected.has(item.image));
      tile.classList.toggle("cursor", at === this.#cursor);
      tiles.set(at, tile);
    }
    const same =
      tiles.size === this.sheet.childElementCount && [...tiles.values()].every((tile) => tile.isConnected);
    if (!same) fill(this.sheet, [...tiles.values()]);
    this.#tiles = tiles;
    this.element.setAttribute("aria-activedescendant", tiles.get(this.#cursor)?.id ?? "");
    this.#fetchInView();
  }

  /** One page at a time, so that dragging the scroll bar does not ask for every page on the way. */
  async #fetchInView() {
    const { first, end } = this.#layout();
    let page = Math.floor(first / PAGE);
    while (this.#pages.has(page)) page++;
    if (this.fetching || page * PAGE >= end) return;
    const pages = this.#pages;
    this.fetching = this.fetch(page * PAGE, PAGE).finally(() => (this.fetching = null));
    pages.set(page, (await this.fetching).items);
    if (pages.size > PAGES_KEPT) pages.delete(pages.keys().next().value);
    this.#draw();
  }

  #tile(item, at) {
    const badge = item.excluded ? "excluded" : this.badge(item);
    return h(
      item.excluded ? ".tile.excluded" : ".tile",
      {
        id: `tile-${at}`,
        role: "option",
        title: item.image,
        "aria-posinset": at + 1,
        "aria-setsize": this.total,
        onclick: (event) => this.#pick(at, event.shiftKey),
        ondblclick: () => this.open(item),
      },
      h(".frame", thumbnail(item.image, { alt: item.image }), badge && h("span.badge", badge)),
      tagList(item.tags, item.image),
    );
  }

  #pick(at, asRange) {
    const { image } = this.#item(at) ?? {};
    if (asRange) this.#select(this.#anchor, at);
    else if (image && !this.selected.delete(image)) this.selected.add(image);
    this.#cursor = this.#anchor = at;
    this.#show();
  }

  #select(from, to) {
    for (const [page, items] of this.#pages) {
      const within = (_, offset) =>
        page * PAGE + offset === clamp(page * PAGE + offset, Math.min(from, to), Math.max(from, to));
      items.filter(within).forEach(({ image }) => this.selected.add(image));
    }
  }

  #show() {
    this.#draw();
    this.changed();
  }

  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { columns, height } = this.#layout();
    const screen = columns * Math.max(Math.floor(height / TILE.height), 1);
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      PageUp: -screen,
      PageDown: screen,
      Home: -this.total,
      End: this.total,
    }[event.key];
    if (step) {
      const from = this.#cursor;
      if (event.shiftKey && event.key.startsWith("Arrow")) this.#select(from, from + step);
      this.move(step);
    } else if (event.key === " ") this.#pick(this.#cursor, false);
    else if (event.key === "Enter" && this.current) this.open(this.current);
    else return;
    event.preventDefault();
  }
}
