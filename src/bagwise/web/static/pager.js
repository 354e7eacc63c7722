// A long table, a page at a time, with one row highlighted. A new ranking leaves the highlight on its row.

import { hold } from "./answers.js";
import { oneAtATime } from "./api.js";
import { clamp, counted, h, number } from "./dom.js";
import { button, shortcut } from "./keys.js";

const PAGE = 50;

export class Pager {
  items = [];
  total = 0;

  /**
   * `fetch({ skip, count, keep })` gives `{ items, total, kept }`, where `kept` is the position of the row whose
   * `keyOf` is `keep`. The highlighted row's position is kept in `place.at`.
   */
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

  /** Fetch anew, and go to the row `to`, or else follow the highlighted one to wherever it now is. */
  load = oneAtATime(async (to) => {
    const keep = to === undefined && this.current ? this.keyOf(this.current) : null;
    const from = this.place.at;
    const at = to ?? from;
    const reply = await this.fetch({ skip: at - (at % PAGE), count: PAGE, keep });
    // The person may have moved on meanwhile, and then it is that row which must be followed.
    if (to === undefined && this.place.at !== from) return void this.load();
    const now = clamp(reply.kept ?? at, 0, reply.total - 1);
    if (now - (now % PAGE) !== at - (at % PAGE)) return void this.load(now);
    if (keep && reply.kept === null) hold();
    Object.assign(this, { items: reply.items, total: reply.total, reply });
    this.place.at = now;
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
