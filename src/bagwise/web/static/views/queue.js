// The open findings in their order, and the one in front. A re-ranking never takes that one away.

import { get } from "../api.js";
import { clamp } from "../dom.js";

const AHEAD = 30;
const PAGE = 200;

const keyOf = ({ key }) => key;

export class Queue {
  items = [];
  at = 0;
  total = 0;
  counts = {};
  /** What the filter's word was taken for. */
  word = null;
  #version = 0;

  constructor(filter) {
    this.filter = filter;
  }

  get current() {
    return this.items[this.at];
  }

  get nearsEnd() {
    return this.items.length < this.total && this.items.length - this.at < AHEAD / 2;
  }

  move(to) {
    this.at = clamp(to, 0, this.items.length - 1);
  }

  /** Put a finding in front again, after its answer was undone. */
  restore(finding) {
    const others = (items) => items.filter((item) => keyOf(item) !== keyOf(finding));
    const passed = others(this.items.slice(0, this.at));
    this.items = [...passed, finding, ...others(this.items.slice(this.at))];
    this.at = passed.length;
  }

  /** Fetch anew. Skipped findings stay behind. The one in front stays while it is open, or if it is `pinned`. */
  async refresh({ pinned = false, more = 0 } = {}) {
    const version = ++this.#version;
    const wanted = Math.max(this.at + AHEAD, this.items.length) + more;
    const found = [];
    let reply;
    do {
      reply = await get("findings", {
        ...this.filter,
        skip: found.length,
        count: Math.min(wanted - found.length, PAGE),
      });
      found.push(...reply.items);
    } while (reply.items.length && found.length < Math.min(wanted, reply.total));
    // A re-ranking gives way to a later refresh; one that follows an answer must always take that finding out.
    if (pinned && version !== this.#version) return;
    const open = new Map(found.map((item) => [keyOf(item), item]));
    const take = (item) => {
      const fresh = open.get(keyOf(item));
      open.delete(keyOf(item));
      return fresh;
    };
    const passed = this.items.slice(0, this.at).map(take).filter(Boolean);
    const next = pinned ? this.current : this.items.slice(this.at).find((item) => open.has(keyOf(item)));
    const front = next ? [take(next) ?? next] : [];
    this.items = [...passed, ...front, ...open.values()];
    Object.assign(this, {
      total: Math.max(reply.total, this.items.length),
      counts: reply.counts,
      word: reply.word,
    });
    this.at = passed.length < this.items.length ? passed.length : 0;
  }
}
