// The frame of the page: the views, the server's status, and the tools that are always there.
//
// A view is `{ label, needs, help, show(root, values, place) }`. `show` may return any of these:
//   refresh()     answers have changed elsewhere
//   reranked()    a check has ended
//   keepsOrder    while this is true, the view asks for no check
//   undoes(memo)  whether Undo may reach an answer from here
//   undone(memo)  an answer has been taken back

import { isSaving, showUndo, undo } from "./answers.js";
import { RequestError, get, oneAtATime, post, status } from "./api.js";
import { empty, fill, h, number } from "./dom.js";
import { showExport } from "./export.js";
import { showHelp } from "./help.js";
import { button, keyCap } from "./keys.js";
import { trouble } from "./notices.js";
import { forgetPlaces, here, lastAddress, place } from "./route.js";
import { browse } from "./views/browse.js";
import { review } from "./views/review.js";
import { teach } from "./views/teach.js";
import { word } from "./views/word.js";
import { words } from "./views/words.js";

const TABS = { review, teach, browse, words };
const VIEWS = new Map(Object.entries({ ...TABS, word }));
const part = (id) => document.getElementById(id);
const current = () => VIEWS.get(here().view) ?? review;
let shown = null;

function route() {
  const view = current();
  const tab = view.tab ?? view;
  const kept = place();
  fill(
    part("views"),
    Object.entries(TABS).map(([name, each], at) =>
      h(
        "a",
        {
          href: lastAddress(name),
          "aria-current": each === tab ? "page" : null,
          "aria-keyshortcuts": at + 1,
        },
        h("span", each.label),
        keyCap(`${at + 1}`),
      ),
    ),
  );
  document.title = `${tab.label} · ${status.title} · bagwise`;
  const root = h(".view");
  fill(part("view"), root);
  part("view").focus();
  shown = status[view.needs] ? view.show(root, here().values, kept) : null;
  if (!shown) fill(root, waiting());
  showUndo((memo) => shown?.undoes?.(memo) ?? (view === teach || !memo.concept));
}

function waiting() {
  if (status.error)
    return empty("bagwise cannot go on", status.error, button("Try again", "", rescan, { class: "primary" }));
  const meanwhile = status.indexed
    ? "Teach and Browse work already."
    : "Each image is read once. You can stop at any time, and go on later.";
  return empty(status.task?.label ?? (status.activity || "Starting"), progress(), meanwhile);
}

function progress() {
  const { done, total } = status.task ?? {};
  return h(
    "span.progress",
    h("progress", { max: total, value: total && done, "aria-label": status.activity }),
    total > 0 && `${number(done)} of ${number(total)}`,
  );
}

async function rescan() {
  await post("rescan").catch((error) => trouble("busy", error.message));
  await poll();
}

const poll = oneAtATime(async () => {
  const before = { ...status };
  try {
    const now = await get("status", { rerank: current().needs === "checked" && !shown?.keepsOrder });
    // An answer of this tab's that crossed the reply has been counted, and shown, already.
    if (isSaving() || status.revision !== before.revision) now.revision = before.revision = status.revision;
    Object.assign(status, now);
  } catch (error) {
    return trouble("server", error.message);
  }
  trouble("server", shown && status.error);
  showStatus();
  const [needs, changed] = [current().needs, (field) => status[field] !== before[field]];
  if (!shown && !status[needs] && !changed("error") && status.error) return;
  if (changed("edition")) forgetPlaces();
  if (!shown || !status[needs] || changed("edition")) route();
  else if (changed("revision")) shown.refresh?.();
  else if (changed("checks")) shown.reranked?.();
  if (before.activity && !status.activity) trouble("busy");
  if (changed("edition")) trouble("source", status.warnings.join("\n"));
});

function showStatus() {
  part("title").textContent = status.title;
  part("summary").textContent = status.summary && `Last check: ${status.summary}`;
  part("summary").title = `${status.summary}\n${status.source}`;
  const isBusy = status.activity || status.task;
  fill(part("activity"), isBusy && [`${status.task?.label ?? status.activity}…`, status.task && progress()]);
}

function switchTheme() {
  const isDark = document.documentElement.dataset.theme === "dark";
  document.documentElement.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
}

const systemTheme = matchMedia("(prefers-color-scheme: dark)");
const applyTheme = () =>
  (document.documentElement.dataset.theme = localStorage.theme ?? (systemTheme.matches ? "dark" : "light"));
systemTheme.addEventListener("change", applyTheme);
applyTheme();

fill(
  part("tools"),
  button("Rescan", "", rescan, { class: "quiet", title: "Read the folder and the tag file again" }),
  button("Theme", "D", switchTheme, { class: "quiet", "aria-label": "Theme: light or dark" }),
  button("Help", "?", () => showHelp(current().help), { class: "quiet" }),
  button("Export", "E", () => status.formats && showExport()),
);

addEventListener("hashchange", () => status.project && route());
document.addEventListener("undo", () => undo((memo) => (shown?.undone ?? shown?.refresh)?.(memo)));
document.addEventListener("edited", () => shown?.refresh?.());
document.addEventListener("visibilitychange", () => document.hidden || poll());
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof RequestError) event.preventDefault();
  if (reason.unreachable) poll();
  else trouble("request", reason.message);
});
addEventListener("hashchange", () => trouble("request"));

for (;;) {
  if (!document.hidden || !status.project) await poll();
  await new Promise((resolve) => setTimeout(resolve, status.activity ? 500 : 1500));
}
