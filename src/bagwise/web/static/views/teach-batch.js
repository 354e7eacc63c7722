// The questions of one concept. The next batch is fetched while the person is still on this one.

import { oneAtATime, post } from "../api.js";
import { preload } from "../picture.js";

const BATCH = 5;
const FETCH_AT = 2; // Questions left. Fetching earlier would leave more answers unheard when the batch is chosen.

const same = (a, b) => a.image === b.image && a.region === b.region;

export class Batches {
  /** The batch in front: `{ question, outline, said }`, where `said` is "yes", "no" or "skipped" once it is done. */
  batch = [];
  current = null;
  #next = null;

  constructor(name, kinds, skipped = []) {
    Object.assign(this, { name, kinds, skipped });
  }

  get #open() {
    return this.batch.filter(({ said }) => !said);
  }

  /** Note what was said of the current question. */
  settle(said) {
    this.current.said = said;
    if (said === "skipped") this.skipped.push(this.current.question);
    this.current = null;
  }

  /** Go to an open question, and to the next batch if this one has none. */
  advance = oneAtATime(async () => {
    if (!this.#open.length) {
      const done = this.batch;
      const ready = (await this.#next?.catch(() => [])) ?? [];
      const unasked = ready.filter(({ question }) => !done.some((item) => same(item.question, question)));
      this.#next = null;
      const next = unasked.length ? unasked : await this.#ask();
      this.batch = [...this.#open, ...next];
    }
    this.current ??= this.#open[0] ?? null;
    if (this.current && this.#open.length <= FETCH_AT) (this.#next ??= this.#ask()).catch(() => {});
  });

  /** Bring a question to the front: one whose answer was undone, or an image that the person picked. */
  raise({ question, outline = null }) {
    this.current = this.batch.find((item) => same(item.question, question));
    if (this.current) this.current.said = null;
    else
      this.batch = [
        ...this.batch.filter(({ said }) => said).slice(-2),
        (this.current = { question, outline }),
        ...this.#open,
      ];
  }

  async #ask() {
    const without = [...this.skipped, ...this.#open.map(({ question }) => question)];
    const { items } = await post("concept/ask", {
      name: this.name,
      kinds: this.kinds,
      count: BATCH,
      without,
    });
    items.forEach(({ question }) => preload(question.image));
    return items;
  }
}
