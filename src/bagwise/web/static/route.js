// The place in the page is in the address, so reload, Back and bookmarks work. No address changes anything.

import { query } from "./api.js";
import { h } from "./dom.js";

const PLACES_KEPT = 20;
const places = new Map();
const lastAddresses = new Map();

export const address = (view, values = {}) => `#${view}?${query(values)}`.replace(/\?$/, "");

export const link = (text, view, values) => h("a.button", { href: address(view, values) }, text);

/** Where a view was left, with its filter. */
export const lastAddress = (view) => lastAddresses.get(view) ?? address(view);

export function go(view, values) {
  // A layer's entry in the history gives way, so that Back does not lead to a layer that is closed.
  if (history.state?.layer) location.replace(address(view, values));
  else location.hash = address(view, values);
}

/** Change the address without drawing the view anew. */
export function note(view, values) {
  const kept = place();
  history.replaceState(null, "", address(view, values));
  places.set(location.hash, kept);
  lastAddresses.set(view, location.hash);
}

export function here() {
  const [view, values] = location.hash.slice(1).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(values)) };
}

/** An object in which the view at this address keeps how far the person had come, for when they return. */
export function place() {
  const kept = places.get(location.hash) ?? {};
  places.delete(location.hash);
  places.set(location.hash, kept);
  if (places.size > PLACES_KEPT) places.delete(places.keys().next().value);
  lastAddresses.set(here().view, location.hash);
  return kept;
}

export const forgetPlaces = () => places.clear();

/** Give a dialog that covers the page an entry in the history, so that Back closes it and no more. */
export function asLayer(dialog) {
  history.pushState({ layer: true }, "");
  dialog.addEventListener("close", () => history.state?.layer && history.back());
}

addEventListener("popstate", () => document.querySelectorAll("dialog[open]").forEach((open) => open.close()));
