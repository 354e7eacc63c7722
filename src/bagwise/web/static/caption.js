// A caption that can be edited where it stands.

import { fill, h } from "./dom.js";

/**
 * `parts` are what comes before its doubted phrase, that phrase, and the rest. `changed(text)` saves an edit.
 * The element's `edit()` turns it into a field, with the phrase selected.
 */
export function editableCaption([before, phrase, after], changed) {
  const text = before + phrase + after;
  const element = h(".caption", { dir: "auto" });

  function show() {
    const attributes = { title: "Click to edit", onclick: edit };
    fill(element, h("p", attributes, before, phrase && h("mark", phrase), after));
  }

  function edit() {
    const field = h("textarea", { "aria-label": "Caption", onkeydown }, text);
    fill(element, field, h("p.faint", "Enter saves it, and Esc leaves it as it was."));
    field.focus();
    field.setSelectionRange(before.length, before.length + phrase.length);
  }

  function onkeydown(event) {
    if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    const typed = event.target.value.trim();
    if (event.key === "Enter" && typed && typed !== text) changed(typed);
    else show();
  }

  show();
  return Object.assign(element, { edit });
}
