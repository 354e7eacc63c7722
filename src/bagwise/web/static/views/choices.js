// What each kind of finding asks, and what an answer does. The server says both, in `status.kinds`.

import { status } from "../api.js";
import { counted, quoted } from "../dom.js";

export const kindOf = ({ kind }) => status.kinds[kind];

/** The class that gives a kind its colour. */
export const hue = (kind) => kind.replace(" ", "-");

/** What is doubted, as a message names it. */
export function doubted(finding) {
  const { tag, phrase, isCaption } = finding;
  if (phrase) return quoted({ word: phrase });
  if (isCaption) return "the caption";
  const { target } = kindOf(finding);
  if (target === "tag set") return `the ${status.terms.tag}s`;
  return { box: "the box of ", amount: "the amount of " }[target]?.concat(quoted(tag)) ?? quoted(tag);
}

/** A pattern without a word is a fault of the whole file, which no answer mends. */
export const isAboutFile = (finding) => kindOf(finding).target === "pattern" && !finding.tag;

export const questionFor = (finding) =>
  isAboutFile(finding)
    ? "The tag file needs mending"
    : kindOf(finding).question.replace(/\{(tag|phrase)\}/, () =>
        quoted(finding.phrase ? { word: finding.phrase } : finding.tag),
      );

/** A choice is the `verdict` that is sent, and the `text` that says what was done, less the image's name. */
export function answering(finding, yes) {
  const { target, ifRight, yesConfirms } = kindOf(finding);
  const right = yes === yesConfirms;
  if (target === "pattern")
    return { text: `Dismissed the pattern of ${quoted(finding.tag)}`, verdict: { right } };
  if (target === "image")
    return right
      ? { text: "Excluded", verdict: { right, exclude: "image" } }
      : { text: "Kept", verdict: { right } };
  const what = doubted(finding);
  const [confirmed, rejected] = {
    add: [`Added ${what} to`, `Left ${what} off`],
    remove: [`Removed ${what}${sparing(finding)} from`, `Kept ${what} on`],
    edit: [`Changed ${what} on`, `Kept ${what} on`],
  }[ifRight];
  return { text: right ? confirmed : rejected, verdict: { right } };
}

/** Removing a whole tag set spares the tags that were confirmed one by one. */
export function sparing(finding) {
  const spared = kindOf(finding).target === "tag set" ? finding.tags.filter((tag) => tag.confirmed) : [];
  if (!spared.length) return "";
  return ` but the confirmed ${spared.length === 1 ? quoted(spared[0]) : counted(spared.length, status.terms.tag)}`;
}

export const replacing = (finding, better) => ({
  text: (words) => `Replaced ${doubted(finding)} with ${words ?? quoted(better)} on`,
  verdict: { right: true, replacement: better.word },
});

export const moving = (finding, box) => ({
  text: `Moved ${doubted(finding)} on`,
  verdict: { right: true, box },
});

export const excluding = (which) => ({
  text: which === "twin" ? "Excluded the copy of" : "Excluded",
  verdict: { exclude: which },
});
