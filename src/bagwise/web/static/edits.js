// Answers about findings, tags and images that several views offer.

import { save } from "./answers.js";
import { counted, number, quoted } from "./dom.js";

function those(images) {
  const names = [...new Set(images)];
  return names.length === 1 ? names[0] : counted(names.length, "image");
}

/** The viewer undoes only what was said of its own image. */
const about = (images) => (images.length === 1 ? { image: images[0] } : {});

/** What the server took typed words for. */
const taken = ({ words }) => (words.length ? words.map(quoted).join(" and ") : null);

export const saveTag = (images, term, applies, then) =>
  save(
    "tag",
    { images, word: term.word, applies },
    {
      text: (reply) =>
        `${taken(reply)} ${reply.words.length > 1 ? "are" : "is"} ${applies ? "" : "not "}in ${those(images)}`,
      memo: about(images),
      then,
    },
  );

export const saveExclusion = (images, excluded, then) =>
  save(
    "exclude",
    { images, excluded },
    { text: `${excluded ? "Excluded" : "Took back"} ${those(images)}`, memo: about(images), then },
  );

export const saveCaption = (image, caption, text, { memo, then }) =>
  save(
    "caption",
    { image, caption, text },
    { text: `The caption of ${image} is “${text}”`, memo: { image, ...memo }, then },
  );

/** A choice's `text` may be a function of the words that its replacement was taken for. */
export function saveVerdict(findings, { verdict, text }, { copies = 0, memo, then }) {
  const images = findings.map(({ image }) => image);
  const more = copies ? ` and ${number(copies)} more` : "";
  return save(
    "verdict",
    { findings: findings.map(({ record }) => record), with_copies: copies > 0, ...verdict },
    {
      text: (reply) => `${text.call ? text(taken(reply)) : text} ${those(images)}${more}`.trim(),
      memo: { ...about(images), ...memo },
      then,
    },
  );
}
