// Answers about tags and images that several views offer.

import { save } from "./answers.js";
import { counted, quoted } from "./dom.js";

export const those = (images) => (images.length === 1 ? images[0] : counted(images.length, "image"));

/** The viewer undoes only what was said of its own image. */
export const about = (images) => (images.length === 1 ? { image: images[0] } : {});

export const saveTag = (images, term, applies, then) =>
  save(
    "tag",
    { images, word: term.word, applies },
    { text: `${quoted(term)} is ${applies ? "" : "not "}in ${those(images)}`, memo: about(images), then },
  );

export const saveExclusion = (images, excluded, then) =>
  save(
    "exclude",
    { images, excluded },
    { text: `${excluded ? "Excluded" : "Took back"} ${those(images)}`, memo: about(images), then },
  );
