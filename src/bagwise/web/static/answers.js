// Saving answers and taking them back. Nothing is shown as taken until the server says that it is on the disk.

import { post, status } from "./api.js";
import { fill, h } from "./dom.js";
import { button } from "./keys.js";
import { trouble } from "./notices.js";

const MOST_UNDONE = 500;
const SLOW = 400; // Milliseconds.
const taken = document.getElementById("taken");
let busy = false;

/** This tab's answers, which outlast a reload. Another tab's are not this one's to undo. */
const given = {
  read: () => (given.entries ??= JSON.parse(sessionStorage.getItem(status.project) ?? "[]")),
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
 * Store an answer, and return whether that worked. `text` says what was done. `then` shows the result;
 * until it has ended, further answers are dropped, since they would be about what the person no longer sees.
 * `memo` is handed to the view when the answer is undone.
 */
export function save(path, body, { text, memo, then }) {
  return change(
    "Not saved",
    async () => {
      const { action } = await post(path, body);
      given.write([...given.read(), { action, text, memo }]);
      announce("Saved", text);
    },
    then,
  );
}

export function undo(then) {
  const last = given.read().at(-1);
  if (!last) return false;
  return change(
    "Not undone",
    async () => {
      await post("undo", { action: last.action });
      given.write(given.read().slice(0, -1));
      announce("Undone", last.text);
    },
    () => then(last.memo ?? {}),
  );
}

export const isSaving = () => busy;

/** Drop the entries that can no longer be undone. */
export const dropUndos = (isGone) => given.write(given.read().filter(({ memo }) => !isGone(memo ?? {})));

export function showUndo() {
  const last = given.read().at(-1);
  const ask = () => document.dispatchEvent(new Event("undo"));
  fill(
    document.getElementById("undo"),
    button("Undo", "U", ask, { class: "quiet", disabled: !last, title: last?.text }),
  );
}

export function announce(word, text) {
  fill(taken, h("b", word), " ", h("bdi", text));
  showUndo();
}

async function change(failure, write, then) {
  if (busy) return false;
  busy = true;
  document.body.setAttribute("aria-busy", true);
  const slow = setTimeout(() => fill(taken, "Saving…"), SLOW);
  try {
    try {
      await write().finally(() => clearTimeout(slow));
    } catch (error) {
      fill(taken);
      trouble(
        "save",
        `${failure}. ${error.unreachable ? "Give it again when bagwise is back." : error.message}`,
      );
      return false;
    }
    trouble("save");
    status.revision += 1;
    await then?.();
    return true;
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
  }
}
