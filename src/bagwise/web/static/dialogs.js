// Modal dialogs, and the field in which a word is typed.

import { get, oneAtATime } from "./api.js";
import { fill, h } from "./dom.js";
import { moveBand } from "./notices.js";

let fields = 0;

/** Show a dialog. It leaves the page when it is closed. */
export function dialog(selector, label, ...children) {
  const element = h(`dialog${selector}`, { "aria-label": label }, children);
  element.addEventListener("close", () => {
    moveBand();
    element.remove();
  });
  document.body.append(element);
  element.showModal();
  return element;
}

/** Resolves to the form's values, or to null if the person cancels. */
export function askForm(heading, confirm, ...children) {
  return new Promise((resolve) => {
    const onsubmit = (event) => {
      event.preventDefault();
      resolve(Object.fromEntries(new FormData(event.target)));
      element.close();
    };
    const cancel = h("button", { type: "button", onclick: () => element.close() }, "Cancel");
    const form = h(
      "form",
      { onsubmit },
      h("h2", heading),
      children,
      h(".buttons", cancel, h("button.primary", confirm)),
    );
    const element = dialog("", heading, form);
    element.addEventListener("close", () => resolve(null));
    element.querySelector("input")?.select();
  });
}

export async function askWord(heading, confirm, { value = "", hint } = {}) {
  const field = wordField({ name: "word", value, required: true, pattern: ".*\\S.*", "aria-label": heading });
  return (await askForm(heading, confirm, field, hint && h("p.faint", hint)))?.word.trim();
}

/** An input that offers the words in use as one types. */
export function wordField(attributes) {
  const list = h("datalist", { id: `words-${fields++}` });
  const offer = oneAtATime(async (query) => {
    const { items } = await get("words/completions", { query, count: 12 }).catch(() => ({ items: [] }));
    fill(
      list,
      items.map(({ word, meaning }) => h("option", { value: word }, meaning)),
    );
  });
  const input = h("input", { list: list.id, autocomplete: "off", spellcheck: "false", ...attributes });
  input.addEventListener("input", () => offer(input.value));
  return [input, list];
}
