// The frame of the page: the views, the server's status, and the tools that are always there.
//
// A view is `{ label, needs, help, show(root, values, place) }`. `show` may return any of these:
//   refresh()     answers have changed elsewhere
//   reranked()    a check has ended
//   failed()      the server's error has changed
//   keepsOrder    while this is true, the view asks for no check
//   undoes(memo)  whether Undo may reach an answer from here
//   undone(memo)  an answer has been taken back

import { isSaving, showUndo, undo } from "./answers.js";
import { RequestError, get, oneAtATime, post, seen, status } from "./api.js";
import { counted, empty, fill, h, number } from "./dom.js";
import { showExport } from "./export.js";
import { showHelp } from "./help.js";
import { button, keyCap } from "./keys.js";
import { trouble } from "./notices.js";
import { forgetPlaces, here, lastAddress, note, place } from "./route.js";
import { browse } from "./views/browse.js";
import { pattern, word } from "./views/bulk.js";
import { consignments } from "./views/consignments.js";
import { review } from "./views/review.js";
import { optionsPanel, source, sourcePanel, start } from "./views/source.js";
import { teach } from "./views/teach.js";
import { words } from "./views/words.js";

const TABS = { consignments, review, teach, browse, words, source };
const VIEWS = new Map(Object.entries({ ...TABS, word, pattern, start }));
const part = (id) => document.getElementById(id);
const first = () => (status.hasConsignments ? "consignments" : status.hasTags ? "review" : "start");
const current = () => VIEWS.get(here().view) ?? VIEWS.get(first());
let shown = null;

function route() {
  if (!VIEWS.has(here().view) && status.indexed) note(first());
  const view = current();
  const tab = view.tab ?? view;
  const kept = place();
  fill(
    part("views"),
    Object.entries(TABS).map(
      ([name, each], at) =>
        (each !== consignments || status.hasConsignments) &&
        h(
          "a",
          {
            href: lastAddress(name),
            "aria-current": each === tab ? "page" : null,
            "aria-keyshortcuts": at,
          },
          h("span", each.label),
          keyCap(`${at}`),
        ),
    ),
  );
  document.title = `${tab.label} · ${status.title} · bagwise`;
  const root = h(".view");
  fill(part("view"), root);
  part("view").focus();
  seen.revision = status.revision;
  shown = status[view.needs] ? view.show(root, here().values, kept) : null;
  if (!shown) fill(root, waiting());
  showUndo((memo) => shown?.undoes?.(memo) ?? (view === teach || !memo.concept));
}

function waiting() {
  if (status.error)
    return h(
      ".panels",
      status.indexed ? empty("The tags could not be checked", status.error) : sourcePanel(),
      optionsPanel(),
      button("Try again", "", rescan),
    );
  const meanwhile = status.indexed
    ? "Teach and Browse work already."
    : "Each image is read once. You can stop at any time, and go on later.";
  return empty(status.task?.label ?? (status.activity || "Starting"), progress(), meanwhile);
}

function progress() {
  const { done, total, timeLeft } = status.task ?? {};
  return h(
    "span.progress",
    h("progress", { max: total, value: total && done, "aria-label": status.activity }),
    total > 0 && `${number(done)} of ${number(total)}${timeLeft && `, ${timeLeft}`}`,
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
    // An answer of this tab's that crossed the reply has been counted, and shown, already. While a form is
    // open, the person is still answering what they saw before it.
    const isPutOff =
      isSaving() || status.revision !== before.revision || document.querySelector("dialog form");
    if (isPutOff)
      Object.assign(now, {
        revision: (before.revision = status.revision),
        checks: before.checks,
        images: before.images,
      });
    Object.assign(status, now);
  } catch (error) {
    return trouble("server", error.message);
  }
  trouble("server", shown && !shown.failed && status.error);
  showStatus();
  const [needs, changed] = [current().needs, (field) => status[field] !== before[field]];
  if (!shown && !status[needs] && !changed("error") && status.error) return;
  if (changed("edition")) forgetPlaces();
  if (!shown || !status[needs] || changed("edition")) route();
  else if (changed("error") && shown.failed) shown.failed();
  else if (changed("revision") || (changed("images") && needs === "indexed")) refresh();
  else if (changed("checks")) shown.reranked?.();
  if (!status.activity) trouble("busy");
  if (changed("edition") || changed("unreadable")) trouble("source", warnings().join("\n"));
});

async function refresh() {
  const { revision } = status;
  await shown.refresh?.();
  document.dispatchEvent(new Event("refreshed"));
  seen.revision = revision;
}

const warnings = () => [
  ...status.warnings,
  ...(status.unreadable ? [`${counted(status.unreadable, "image")} cannot be read. Source lists them.`] : []),
];

function showStatus() {
  part("title").textContent = status.title;
  part("summary").textContent = status.summary && `Last check: ${status.summary}`;
  part("summary").title = status.summary;
  const options = [...new Set(status.options.map(([name]) => `--${name}`))].join(" ");
  const remarks = status.remarks.length > 0 && counted(status.remarks.length, "remark");
  part("options").textContent = [remarks, options].filter(Boolean).join(" · ");
  part("options").hidden = !(remarks || options);
  const provisional = `These findings are provisional: ${counted(status.unchecked, "image")} had yet to be indexed.`;
  trouble("provisional", status.unchecked && current().needs === "checked" ? provisional : "");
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
  button("Export", "E", () => status.project && showExport()),
);

addEventListener("hashchange", () => status.project && route());
document.addEventListener("undo", () => undo((memo) => (shown?.undone ?? shown?.refresh)?.(memo)));
document.addEventListener("rescan", rescan);
document.addEventListener("edited", () => shown?.refresh?.());
document.addEventListener("outdated", async () => {
  await poll();
  if (shown && seen.revision !== status.revision) refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || poll());
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason instanceof RequestError) event.preventDefault();
  if (reason.unreachable) poll();
  else trouble("request", reason.message);
});
addEventListener("hashchange", () => ["request", "save"].forEach((topic) => trouble(topic)));

for (;;) {
  if (!document.hidden || !status.project) await poll();
  await new Promise((resolve) => setTimeout(resolve, status.activity ? 500 : 1500));
}
