// Building elements. Strings only ever become text nodes or attribute values, so no tag can turn into markup.

/** `h("p.faint", { title: "…" }, child, …)`. Children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value == null) continue;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replace the children. If a control had the focus, its successor gets it. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...present(children));
  if (!focused || focused === document.activeElement) return;
  const identity = (control) =>
    control.getAttribute("aria-keyshortcuts") ?? control.dataset.name ?? control.textContent;
  const controls = [...parent.querySelectorAll("button, a, input, select")];
  controls.find((control) => identity(control) === identity(focused))?.focus({ preventScroll: true });
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** A word, with its meaning if it is a code. */
export const term = ({ word, meaning }) =>
  h("span.term", meaning ? [h("bdi.code", word), " ", h("bdi", meaning)] : h("bdi", word));

export const quoted = ({ word, meaning }) => `“${meaning || word}”`;

const amount = ({ quantity, unit }) =>
  h("span.quantity", unit ? ` ${number(quantity)} ${unit}` : ` × ${number(quantity)}`);

export const tagList = (tags, none = "") =>
  h(
    "ul.tags",
    tags.map((tag) => h(tag.marked ? "li.marked" : "li", term(tag), tag.amount && amount(tag.amount))),
    !tags.length && h("li.aside", none),
  );

export const empty = (heading, ...rest) =>
  h(
    ".empty",
    h("h2", heading),
    present(rest).map((part) => (typeof part === "string" ? h("p", part) : part)),
  );

export function select(label, options, chosen, change) {
  const choices = Object.entries(options).map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h(
    "select",
    { "aria-label": label, "data-name": label, onchange: (event) => change(event.target.value) },
    choices,
  );
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** It never rounds a doubt up to a certainty. */
export const percent = (share) =>
  share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;

/** Say something to a screen reader alone. */
export const speak = (text) => (document.getElementById("spoken").textContent = text);
