// Every answer that a concept rests on, the latest first. Any of them can be changed or removed.

import { announce, dropUndos, save, undo, undoButton } from "../answers.js";
import { get, oneAtATime, post } from "../api.js";
import { dialog } from "../dialogs.js";
import { counted, empty, fill, h, quoted } from "../dom.js";
import { button } from "../keys.js";
import { boxOverlay, picture } from "../picture.js";
import { showImage } from "../viewer.js";
import { outlineOverlay } from "./teach-outline.js";

const PAGE = 60;

/** Store an answer. `then` shows its result. */
export function saveAnswer(concept, { question, outline }, yes, place, then) {
  const text = `${quoted(concept)} is ${yes ? "" : "not "}in ${outline ? "that region of " : ""}${question.image}`;
  const memo = { concept: concept.word, item: { question, outline } };
  return save("concept/answer", { name: concept.word, question, yes, ...place }, { text, memo, then });
}

/** `closed` is called afterwards, since anything may have changed. */
export function showAnswers(concept, closed) {
  const name = concept.word;
  const [heading, list, footer] = [h("h2"), h("ul.given"), h(".buttons")];
  const isOwn = (memo) => memo.concept === name;
  let order = []; // An answer that is changed becomes the latest, but stays where the person found it.
  let skip = 0;

  const draw = oneAtATime(async () => {
    const { items, total } = await get("concept/answers", { name, skip, count: PAGE });
    order = [...new Set([...order, ...items.map(identity)])];
    items.sort((a, b) => order.indexOf(identity(a)) - order.indexOf(identity(b)));
    fill(heading, `${counted(total, "answer")} on ${quoted(concept)}`);
    fill(list, total ? items.map(entry) : h("li", empty("Nothing has been answered yet")));
    fill(
      footer,
      skip > 0 && button("Later", "ArrowLeft", () => turn(-PAGE)),
      skip + PAGE < total && button("Earlier", "ArrowRight", () => turn(PAGE)),
      undoButton(() => undo(draw, isOwn), isOwn),
      button("Close", "", () => element.close()),
    );
  });

  function turn(by) {
    [skip, order] = [skip + by, []];
    draw();
  }

  async function retract({ question }) {
    await post("concept/retract", { name, question });
    const goes = (other) => other?.image === question.image && ["", other.region].includes(question.region);
    dropUndos((memo) => isOwn(memo) && goes(memo.item?.question));
    announce("Removed", `The answer on ${question.image}`);
    await draw();
  }

  function entry(item) {
    const { question, outline, marks, yes, by, time } = item;
    const overlay = () => [outline && outlineOverlay(outline), marks.map((box) => boxOverlay(box))];
    const what = `${outline ? "A region of " : ""}${question.image}`;
    const choice = (label, value) =>
      button(label, "", () => value === yes || saveAnswer(concept, item, value, {}, draw), {
        class: label.toLowerCase(),
        "aria-pressed": value === yes,
        "data-name": `${label} ${identity(item)}`,
      });
    return h(
      "li",
      { "aria-label": what, title: [what, by, time && new Date(time).toLocaleString()].join("\n") },
      h(
        "button.plain.stage",
        { onclick: () => showImage(question.image, { overlay }), "aria-label": `Zoom into ${what}` },
        picture(question.image, { size: "small" }, overlay()),
      ),
      h(
        ".row",
        choice("Yes", true),
        choice("No", false),
        button("Remove", "", () => retract(item), { class: "quiet" }),
      ),
    );
  }

  const element = dialog(".answer-list", "Answers", heading, list, footer);
  element.addEventListener("close", closed);
  draw();
}

const identity = ({ question }) => `${question.region} ${question.image}`;
