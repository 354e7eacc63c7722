// A key presses the control that names it in aria-keyshortcuts, so keys, buttons and help cannot drift apart.

import { h } from "./dom.js";

const SIGNS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", Plus: "+" };

export const keyCap = (key) => h("kbd", { "aria-hidden": true }, SIGNS[key] ?? key);

/** `keys` are separated by spaces, and the first is shown. */
export const button = (label, keys, onclick, attributes = {}) =>
  h(
    "button",
    { type: "button", "aria-keyshortcuts": keys || null, onclick, ...attributes },
    h("span", label),
    keys && keyCap(keys.split(" ")[0]),
  );

/** A key without a button to see. It may be held down. */
export const shortcut = (label, keys, onclick) => button(label, keys, onclick, { hidden: true });

/** The keys that work now: the top dialog's, or else the page's. */
export function shortcuts() {
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  return [...scope.querySelectorAll("[aria-keyshortcuts]")].map((control) => ({
    control,
    keys: control.getAttribute("aria-keyshortcuts").split(" "),
    label: control.getAttribute("aria-label") ?? (control.querySelector("span") ?? control).textContent,
  }));
}

function keyOf(event) {
  if (event.key === "+") return "Plus";
  // On a keyboard for another script, a key goes by its place.
  if (/^[^\p{ASCII}]$/u.test(event.key)) return event.code.replace(/^(Key|Digit)/, "");
  return event.key.length === 1 ? event.key.toUpperCase() : event.key;
}

// The second click of a double click must not act on whatever has taken the first one's place.
document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("button:not(.repeats)") && event.stopPropagation(),
  true,
);

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || !event.key) return;
  if (event.target.matches("input:not([type=checkbox], [type=range], [type=radio]), select, textarea")) {
    if (event.key === "Escape" && !event.target.closest("dialog")) event.target.blur();
    return;
  }
  if (event.target.matches("input") && event.key.startsWith("Arrow")) return;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  const key = !modified
    ? keyOf(event)
    : keyOf(event) === "Z" && !event.shiftKey && !event.altKey
      ? "U"
      : null;
  const { control } = shortcuts().find(({ keys }) => keys.includes(key)) ?? {};
  if (!control || control.closest("[inert]")) return;
  if (key === "Enter" && event.target.matches("a, button")) return;
  event.preventDefault();
  if (event.repeat && !control.hidden) return; // Nor must a key that is held.
  if (control.matches("input[type=search]")) {
    control.focus();
    control.select();
  } else control.click();
});
