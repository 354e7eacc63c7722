// The place in the page is in the address, so reload, Back and bookmarks work. No address changes anything.

import { query } from "./api.js";

export const address = (view, values = {}) => `#${view}?${query(values)}`.replace(/\?$/, "");

export const go = (view, values) => (location.hash = address(view, values));

/** Change the address without drawing the view anew. */
export const note = (view, values) => history.replaceState(null, "", address(view, values));

export function here() {
  const [view, values] = location.hash.slice(1).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(values)) };
}
