// What each kind of finding asks. The question is always about the picture, so Y and N mean the same everywhere.

import { status } from "../api.js";
import { quoted } from "../dom.js";

/** Each choice has a key, a button's `label`, a `text` for what was done, and the `verdict` that is sent. Yes and no come first. */
export function choicesFor({ kind, tag, suggestion, twin }) {
  const word = tag && quoted(tag);
  const noun = status.wording.word === "code" ? "code" : "tag";
  const exclude = { key: "X", label: "Exclude the image", text: "Excluded", verdict: { exclude: true } };
  const yes = (label, text, verdict) => ({ key: "Y", style: "yes", label, text, verdict });
  const no = (label, text, verdict) => ({ key: "N", style: "no", label, text, verdict });
  switch (kind) {
    case "wrong":
      return [
        yes("Yes, keep it", `Kept ${word} on`, { right: false }),
        no("No, remove it", `Removed ${word} from`, { right: true }),
        ...(suggestion
          ? [{ ...replacing(tag, suggestion), key: "R", label: `Replace with ${quoted(suggestion)}` }]
          : []),
        exclude,
      ];
    case "missing":
      return [
        yes("Yes, add it", `Added ${word} to`, { right: true }),
        no("No, leave it out", `Left ${word} off`, { right: false }),
        exclude,
      ];
    case "mismatch":
      return [
        yes("Yes, keep them", `Kept the ${noun}s of`, { right: false }),
        no("No, remove all", `Removed the ${noun}s of`, { right: true }),
        exclude,
      ];
    default:
      return [
        yes(kind === "duplicate" ? "Yes, keep both" : "Yes, keep it", "Kept", { right: false }),
        { ...no("No, exclude it", "Excluded", { right: true, exclude: true }), key: "N X" },
        ...(twin && !twin.reference
          ? [
              {
                ...exclude,
                key: "R",
                label: "Exclude the one on the right",
                verdict: { exclude: true, image: twin.image },
              },
            ]
          : []),
      ];
  }
}

export const replacing = (tag, better) => ({
  text: `Replaced ${quoted(tag)} with ${quoted(better)} on`,
  verdict: { right: true, replacement: better.word },
});

export function questionFor({ kind, tag }) {
  const image = status.wording.images.slice(0, -1);
  if (tag) return `Does this ${image} show ${quoted(tag)}?`;
  return {
    mismatch: `Do these ${status.wording.word}s belong to this ${image}?`,
    unusual: `Does this ${image} belong here?`,
    duplicate: "Keep the copy on the left?",
  }[kind];
}
