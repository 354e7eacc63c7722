// A grid of any length. It fetches and draws only the rows that are in view.

import { hold } from "./answers.js";
import { clamp, fill, h, number, tagList } from "./dom.js";
import { button } from "./keys.js";
import { trouble } from "./notices.js";
import { framed } from "./picture.js";

const PAGE = 100;
const PAGES_KEPT = 24;
const MOST_SELECTED = 10_000; // As many as the server takes in one answer.
const TILE = { width: 180, height: 176 };
const TALLEST = 8_000_000; // Browsers cannot lay out much more; past it, a scrolled pixel stands for several.

const keyOf = (item) => item && (item.key ?? item.image);
const pageOf = (at) => Math.floor(at / PAGE);
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, offset) => first + offset);

export class Grid {
  total = 0;
  /** The selected items by their keys, each as `{ item, at }`. */
  #selected = new Map();
  #pages = new Map();
  #tiles = new Map();
  #cursor = 0;
  #anchor = 0;
  #version = 0;
  #ranging = false;

  /**
   * `fetch(skip, count)` gives `{ items, total }`, and `badge(item)` a corner's text. `changed()` is told of
   * selections. The grid keeps its cursor and its scroll position in `place`, and starts from there.
   */
  constructor({ label, fetch, badge = () => null, open, changed, place }) {
    Object.assign(this, { fetch, badge, open, changed, place });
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

  /** Fetch for the first time, and go to where the person was. */
  async start() {
    const { cursor = 0, scrollTop = 0 } = this.place;
    await this.reload();
    this.#cursor = this.#anchor = clamp(cursor, 0, this.total - 1);
    this.element.scrollTop = scrollTop;
    this.#show();
  }

  /** Fetch again. The cursor and the selection stay on their items; what has left the list is unselected. */
  async reload() {
    const version = ++this.#version;
    const [current, { first, end }] = [keyOf(this.current), this.#layout()];
    const watched = [first, end, ...[...this.#selected.values()].map(({ at }) => at)];
    const wanted = [...new Set(watched.map(pageOf))];
    const replies = await Promise.all(wanted.map((page) => this.fetch(page * PAGE, PAGE)));
    if (version !== this.#version) return;
    this.#pages = new Map(replies.map(({ items }, offset) => [wanted[offset], items]));
    this.total = replies[0].total;
    const now = new Map(this.#entries().map((entry) => [keyOf(entry.item), entry]));
    this.#selected = new Map([...now].filter(([key]) => this.#selected.has(key)));
    this.#cursor = this.#anchor = now.get(current)?.at ?? clamp(this.#cursor, 0, this.total - 1);
    if (current && current !== keyOf(this.current)) hold();
    this.#tiles.clear();
    this.#show();
  }

  /** After an answer for what was chosen. */
  answered = async () => {
    this.#selected.clear();
    await this.reload();
    this.element.focus();
  };

  get current() {
    return this.#item(this.#cursor);
  }

  get selected() {
    return [...this.#selected.values()].map(({ item }) => item);
  }

  /** What a key acts on: the selection, or else the item under the cursor. Nothing, while a range is fetched. */
  get chosen() {
    if (this.#ranging) return [];
    return this.#selected.size ? this.selected : [this.current].filter(Boolean);
  }

  selectionButtons() {
    const selectNone = () => {
      this.#selected.clear();
      this.#show();
    };
    return [
      button("Select all in view", "A", () => this.#selectInView(), { class: "quiet" }),
      button("Select none", "Escape", selectNone, { class: "quiet", disabled: !this.#selected.size }),
    ];
  }

  /** Select every item from one position to another, also those that have not been fetched yet. */
  async select(from, to) {
    const [first, last] = [Math.min(from, to), Math.max(from, to)].map((at) => clamp(at, 0, this.total - 1));
    const isTooMany = last - first >= MOST_SELECTED;
    trouble("request", isTooMany ? `At most ${number(MOST_SELECTED)} can be selected at once.` : "");
    if (isTooMany) return;
    const [pages, wanted] = [this.#pages, range(pageOf(first), pageOf(last))];
    if ((this.#ranging = wanted.some((page) => !pages.has(page)))) this.changed();
    try {
      for (const page of wanted)
        if (!pages.has(page)) pages.set(page, (await this.fetch(page * PAGE, PAGE)).items);
      for (const entry of this.#entries(pages))
        if (first <= entry.at && entry.at <= last) this.#selected.set(keyOf(entry.item), entry);
    } finally {
      this.#ranging = false;
      this.#show();
    }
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

  /** Select the images whose pictures can be seen; if they are selected already, none. */
  async #selectInView() {
    const { top, height, columns } = this.#layout();
    const [from, to] = [Math.round(top / TILE.height), Math.round((top + height) / TILE.height)];
    const before = this.#selected.size;
    await this.select(from * columns, to * columns - 1);
    if (this.#selected.size === before) this.#selected.clear();
    this.#show();
  }

  #layout() {
    const { clientWidth, clientHeight: height, scrollTop } = this.element;
    const columns = Math.max(Math.floor(clientWidth / TILE.width), 2);
    const full = Math.ceil(this.total / columns) * TILE.height;
    const stretch = full > TALLEST ? (full - height) / (TALLEST - height) : 1;
    const top = clamp(scrollTop * stretch, 0, Math.max(full - height, 0));
    const first = Math.max(Math.floor(top / TILE.height) - 1, 0) * columns;
    const end = Math.min((Math.ceil((top + height) / TILE.height) + 1) * columns, this.total);
    return { columns, height, full, stretch, top, first, end };
  }

  #item(at) {
    return this.#pages.get(pageOf(at))?.[at % PAGE];
  }

  #entries(pages = this.#pages) {
    return [...pages].flatMap(([page, items]) =>
      items.map((item, offset) => ({ item, at: page * PAGE + offset })),
    );
  }

  #draw() {
    if (!this.element.isConnected) return;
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
      tile.setAttribute("aria-selected", this.#selected.has(keyOf(item)));
      tile.classList.toggle("cursor", at === this.#cursor);
      tiles.set(at, tile);
    }
    const same =
      tiles.size === this.sheet.childElementCount && [...tiles.values()].every((tile) => tile.isConnected);
    if (!same) fill(this.sheet, [...tiles.values()]);
    this.#tiles = tiles;
    this.element.setAttribute("aria-activedescendant", tiles.get(this.#cursor)?.id ?? "");
    Object.assign(this.place, { cursor: this.#cursor, scrollTop: this.element.scrollTop });
    this.#fetchInView();
  }

  /** One page at a time, so that dragging the scroll bar does not ask for every page on the way. */
  async #fetchInView() {
    const { first, end } = this.#layout();
    let page = pageOf(first);
    while (this.#pages.has(page)) page++;
    if (this.fetching || page * PAGE >= end) return;
    const pages = this.#pages;
    this.fetching = this.fetch(page * PAGE, PAGE).finally(() => (this.fetching = null));
    pages.set(page, (await this.fetching).items);
    if (pages.size > PAGES_KEPT && !this.#ranging) pages.delete(pages.keys().next().value);
    this.#show();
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
      h(".frame", framed(item.image, item), badge && h("span.badge", badge)),
      tagList(item.box ? [] : item.tags, item.captions?.[0] ?? item.image),
    );
  }

  #pick(at, asRange) {
    const item = this.#item(at);
    if (asRange) this.select(this.#anchor, at);
    else if (item && !this.#selected.delete(keyOf(item))) this.#selected.set(keyOf(item), { item, at });
    this.#cursor = this.#anchor = at;
    this.#show();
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
      if (event.shiftKey) this.select(this.#cursor, this.#cursor + step);
      this.move(step);
    } else if (event.key === " ") this.#pick(this.#cursor, false);
    else if (event.key === "Enter" && this.current) this.open(this.current);
    else return;
    event.preventDefault();
  }
}
