// A long table, a page at a time, with one row highlighted. A new ranking leaves the highlight on its row.

import { hold } from "./answers.js";
import { oneAtATime } from "./api.js";
import { clamp, counted, h, number } from "./dom.js";
import { button, shortcut } from "./keys.js";

const PAGE = 50;

export class Pager {
  items = [];
  total = 0;

  /** `fetch(skip, count)` gives `{ items, total }`, and `keyOf(item)` tells rows apart. `place.at` is the row. */
  constructor({ noun, fetch, keyOf, draw, place }) {
    Object.assign(this, { noun, fetch, keyOf, draw, place });
    place.at ??= 0;
  }

  get current() {
    return this.items[this.place.at - this.#skip];
  }

  get #skip() {
    return this.place.at - (this.place.at % PAGE);
  }

  /** Fetch anew, and go to the row `to`, or else stay on the highlighted one. */
  load = oneAtATime(async (to) => {
    const [before, at] = [to === undefined && this.current, Math.max(to ?? this.place.at, 0)];
    const reply = await this.fetch(at - (at % PAGE), PAGE);
    const isSame = (item) => this.keyOf(item) === this.keyOf(before);
    const moved = before && this.current !== before ? this.current : before;
    const offset = moved ? reply.items.findIndex((item) => this.keyOf(item) === this.keyOf(moved)) : -1;
    Object.assign(this, { items: reply.items, total: reply.total, reply });
    this.place.at = offset < 0 ? at : at - (at % PAGE) + offset;
    if (this.total && at >= this.total) return void this.load(this.total - 1);
    if (before && !this.items.some(isSame)) hold();
    this.draw();
  });

  moveTo(to) {
    const at = clamp(to, 0, this.total - 1);
    if (at - (at % PAGE) !== this.#skip) return this.load(at);
    this.place.at = at;
    this.draw();
  }

  /** A click on a row highlights it. */
  row(item, ...cells) {
    const onclick = (event) =>
      event.target.closest("a, button") || this.moveTo(this.#skip + this.items.indexOf(item));
    return h("tr", { "aria-current": item === this.current, onclick }, cells);
  }

  controls() {
    const [skip, { at }] = [this.#skip, this.place];
    const part = this.total > PAGE ? `${number(skip + 1)} to ${number(skip + this.items.length)} of ` : "";
    const turn = (label, key, to, disabled) =>
      button(label, key, () => this.moveTo(to), { class: "repeats", disabled });
    return [
      h("p.faint", part, counted(this.total, this.noun)),
      turn("Previous page", "ArrowLeft", skip - PAGE, !skip),
      turn("Next page", "ArrowRight", skip + PAGE, skip + PAGE >= this.total),
      shortcut(`Next ${this.noun}`, "J ArrowDown", () => this.moveTo(at + 1)),
      shortcut(`Previous ${this.noun}`, "K ArrowUp", () => this.moveTo(at - 1)),
    ];
  }
}

export const searchField = (label, value, typed) =>
  h("input", {
    type: "search",
    value,
    placeholder: label,
    "aria-label": label,
    "aria-keyshortcuts": "/",
    oninput: (event) => typed(event.target.value),
    onkeydown: (event) => ["Enter", "ArrowDown"].includes(event.key) && event.target.blur(),
  });
