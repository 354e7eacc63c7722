// Saving answers and taking them back. Nothing is shown as taken until the server says that it is on the disk.

import { post, status } from "./api.js";
import { fill, h } from "./dom.js";
import { button } from "./keys.js";
import { trouble } from "./notices.js";

const MOST_UNDONE = 500;
const SLOW = 400; // Milliseconds.
const GLANCE = 300; // Milliseconds. Nobody judges a picture sooner, and a key's second press comes within it.
const taken = document.getElementById("taken");
let saving = false;
let glance = null;
let inView = () => true;

/** This tab's answers, which outlast a reload. Another tab's are not this one's to undo. */
const given = {
  read: () => (given.entries ??= JSON.parse(sessionStorage.getItem(status.project) ?? "[]")),
  last: (within) => given.read().findLast(({ memo }) => within(memo)),
  write(entries) {
    given.entries = entries.slice(-MOST_UNDONE);
    try {
      sessionStorage.setItem(status.project, JSON.stringify(given.entries));
    } catch {
      sessionStorage.removeItem(status.project); // It is full. The answer is saved all the same.
    }
  },
};

/**
 * Store an answer, and return whether that worked. `text` says what was done; it may be a function of the reply.
 * `then` shows the result; until a glance after that, further answers are dropped, since they would be about
 * what the person has not seen. `memo` is handed to the view when the answer is undone.
 */
export function save(path, body, { text, memo = {}, then }) {
  if (glance) return false;
  return change(
    "Not saved",
    async () => {
      const reply = await post(path, body);
      const entry = { action: reply.action, text: text.call ? text(reply) : text, memo };
      if (entry.action) given.write([...given.read(), entry]);
      announce(entry.action ? "Saved" : "Said already:", entry.text);
      return entry.action;
    },
    async () => {
      await then?.();
      hold();
    },
  );
}

/** Take back the latest answer whose memo is `within` what the person sees. */
export function undo(then, within = inView) {
  const last = given.last(within);
  if (!last) return false;
  return change(
    "Not undone",
    async () => {
      const { undone } = await post("undo", { action: last.action });
      given.write(given.read().filter((entry) => entry !== last));
      announce(undone ? "Undone" : "Undone already:", last.text);
      return undone;
    },
    () => then(last.memo),
  );
}

export const isSaving = () => saving;

/** Drop answers for the length of a glance. Call it when what a key would answer has changed by itself. */
export function hold() {
  clearTimeout(glance);
  glance = setTimeout(() => {
    glance = null;
    showBusy();
  }, GLANCE);
  showBusy();
}

/** Drop the entries that can no longer be undone. */
export const dropUndos = (isGone) => given.write(given.read().filter(({ memo }) => !isGone(memo)));

export function undoButton(act, within = inView, attributes = {}) {
  const last = given.last(within);
  return button("Undo", "U", act, { disabled: !last, title: last?.text, ...attributes });
}

/** From now on, the page's Undo reaches only the answers whose memo is `within`. */
export function showUndo(within = inView) {
  inView = within;
  const ask = () => document.dispatchEvent(new Event("undo"));
  fill(document.getElementById("undo"), undoButton(ask, within, { class: "quiet" }));
}

export function announce(word, text) {
  fill(taken, h("b", word), " ", h("bdi", text));
  taken.title = text;
  showUndo();
}

const showBusy = () => (document.body.ariaBusy = saving || glance ? true : null);

async function change(failure, write, then) {
  if (saving) return false;
  saving = true;
  showBusy();
  const slow = setTimeout(() => fill(taken, "Saving…"), SLOW);
  try {
    try {
      if (await write().finally(() => clearTimeout(slow))) status.revision += 1;
    } catch (error) {
      fill(taken);
      trouble(
        "save",
        `${failure}. ${error.unreachable ? "Give it again when bagwise is back." : error.message}`,
      );
      if (error.conflict) setTimeout(() => document.dispatchEvent(new Event("outdated")));
      return false;
    }
    trouble("save");
    await then();
    return true;
  } finally {
    saving = false;
    showBusy();
  }
}
