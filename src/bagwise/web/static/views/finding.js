// One finding: its pictures, the question, the choices and the evidence.

import { status } from "../api.js";
import { editableCaption } from "../caption.js";
import { askForm, askWord } from "../dialogs.js";
import { capital, fill, h, number, percent, quoted, tagList } from "../dom.js";
import { saveCaption, saveTag, saveVerdict } from "../edits.js";
import { button, keyCap } from "../keys.js";
import { boxOverlay, picture, within } from "../picture.js";
import { go } from "../route.js";
import { showImage } from "../viewer.js";
import { BoxEditor } from "./box_editor.js";
import {
  answering,
  doubted,
  excluding,
  hue,
  isAboutFile,
  kindOf,
  moving,
  questionFor,
  replacing,
  sparing,
} from "./choices.js";
import { example, heatOf, heatPanel, strip } from "./evidence.js";

export class FindingCard {
  #answers = h(".answers");
  #others = h(".others");
  #tags = [h("dd"), h("div")];
  #cover = h("input", {
    type: "checkbox",
    "aria-keyshortcuts": "C",
    "aria-label": "Answer for the near-copies too",
  });
  #caption = null;
  #editor = null;
  /** The name of whoever has answered it meanwhile, which may be empty; else null. */
  #settledBy = null;

  /** `answered()` shows what follows an answer to it, and `edited()` an added tag. */
  constructor(finding, evidence, { skip, answered, edited }) {
    Object.assign(this, { finding, evidence, skip, answered, edited, kind: kindOf(finding) });
    const { image, consignment, reason } = finding;
    if (evidence.caption) this.#caption = editableCaption(evidence.caption, (text) => this.#retype(text));
    this.subject = image && picture(image);
    const hasTags = image && !evidence.twin && !this.#caption;
    // An inspector gets one place to look at, and it is the report's.
    const hasHeat = heatOf(finding) && !(consignment && evidence.outlines.length);
    this.element = h(
      `article.finding.${hue(finding.kind)}`,
      { "aria-label": this.kind.title },
      image && h(".figures", this.#figures()),
      h(
        ".verdict",
        h("header", h("p.kind", this.kind.title), chance(finding)),
        h("h2", questionFor(finding)),
        h(
          ".facts",
          this.#caption,
          h("p", reason),
          hasTags && h("dl", h("dt", `${capital(status.terms.tag)}s`), this.#tags[0]),
        ),
        this.#answers,
        this.#others,
      ),
      h(
        ".evidence",
        hasHeat && heatPanel(finding, this.subject),
        evidence.strips.map(strip),
        evidence.failure && h("p.faint", `No evidence to show yet. ${evidence.failure}`),
      ),
    );
    this.update({ tags: finding.tags });
  }

  /** Show the image's `tags` as they now are. If it is `settled`, say `by` whom, and take no answer. */
  update({ tags, settled = this.#settledBy !== null, by = this.#settledBy }) {
    this.finding = { ...this.finding, tags };
    this.#settledBy = settled ? by : null;
    const twin = this.evidence.twin;
    const marking = (own, isMarked) =>
      tagList(
        own.map((each) => ({ ...each, marked: isMarked(each.word) })),
        `no ${status.terms.tag}s`,
      );
    const notIn = (own) => (word) => !own.some((each) => each.word === word);
    fill(this.#tags[0], marking(tags, twin ? notIn(twin.tags) : (word) => word === this.finding.tag?.word));
    if (twin) fill(this.#tags[1], marking(twin.tags, notIn(tags)));
    this.#drawChoices();
  }

  #figures() {
    const { image, consignment } = this.finding;
    const { twin, crop, outlines, others, copies } = this.evidence;
    const zoom = () => this.#zoom();
    if (twin) {
      const { image: name, reference } = twin;
      const label = reference ? `${name}, in the reference` : name;
      return [
        figure(this.subject, image, zoom, this.#tags[0]),
        figure(picture(name, { reference }), label, () => showImage(name, { reference }), this.#tags[1]),
      ];
    }
    const isEditable = crop && this.kind.ifRight !== "remove";
    if (isEditable) this.#editor = new BoxEditor(outlines.at(-1).box, () => this.#drawChoices());
    const fixed = outlines.filter(({ role }) => !isEditable || role === "claimed");
    const outlined = (frame, part = [0, 0, 1, 1]) => {
      frame.append(
        ...others.map((box) => boxOverlay(within(part, box), "other")),
        ...fixed.map(({ box, role }) => boxOverlay(within(part, box), role)),
      );
      this.#editor?.attach(frame, part);
      return frame;
    };
    const legend = h(
      "p.legend",
      outlines.map(({ role, legend }) => h(`span.${role}`, legend)),
      isEditable && "Drag to move or resize it.",
    );
    const onclick = isEditable ? null : zoom;
    if (!crop)
      return figure(outlined(this.subject), image, zoom, [
        consignment && h("b.owner", consignment),
        legend,
        copies.count > 0 && this.#copies(),
      ]);
    return [
      figure(outlined(this.subject), image, onclick),
      figure(outlined(picture(image, { crop }), crop), "", onclick, legend),
    ];
  }

  #copies() {
    const { count, first } = this.evidence.copies;
    const label = `Answer for its ${count === 1 ? "near-copy" : `${number(count)} near-copies`} too`;
    return h(
      ".copies",
      h("label.check", this.#cover, label, keyCap("C")),
      first.map((image) => example({ image })),
    );
  }

  #zoom() {
    const boxes = () => [
      this.evidence.outlines.map(({ box, role }) => boxOverlay(box, role)),
      this.#editor && boxOverlay(this.#editor.box, "editable"),
    ];
    showImage(this.finding.image, { heat: heatOf(this.finding), overlay: boxes });
  }

  #drawChoices() {
    const { finding, kind } = this;
    const { image, tag, suggestion, isCaption } = finding;
    if (this.#settledBy !== null) {
      const who = this.#settledBy ? `${this.#settledBy} has answered this` : "This has been answered";
      fill(this.#others);
      return fill(
        this.#answers,
        h("p.settled-elsewhere", { role: "alert" }, `${who} meanwhile, so it needs no answer here.`),
        button("Go on", "S Enter", this.answered, { class: "wide primary" }),
      );
    }
    if (isAboutFile(finding)) {
      const rescan = () => document.dispatchEvent(new Event("rescan"));
      return fill(this.#answers, button("Read it again", "R", rescan), button("Skip", "S", this.skip));
    }
    const offer = (label, keys, choice, style) =>
      button(label, keys, () => this.#choose(choice), { class: style });
    const twin = this.evidence.twin;
    const proposed = !kind.replaceable && this.evidence.outlines.find(({ role }) => role === "proposed");
    const isWord = tag && !isCaption && kind.target !== "amount";
    fill(
      this.#answers,
      kind.replaceable &&
        suggestion &&
        offer(`Replace with ${quoted(suggestion)}`, "R", replacing(finding, suggestion), "wide"),
      proposed &&
        !this.#editor &&
        offer("Move it to the proposed place", "R", moving(finding, proposed.box), "wide"),
      twin && !twin.reference && offer("Exclude the one on the right", "R", excluding("twin"), "wide"),
      button(kind.yes, "Y", () => this.#say(true), { class: "yes" }),
      button(kind.no + sparing(finding), kind.target === "image" ? "N X" : "N", () => this.#say(false), {
        class: "no",
        disabled: kind.ifRight === "edit" && String(this.#editor?.box) === String(finding.box),
      }),
    );
    fill(
      this.#others,
      button("Skip", "S", this.skip, { class: "repeats" }),
      image && button("Zoom", "Z", () => this.#zoom()),
      image &&
        !isCaption &&
        button("Add…", "T", () => this.#addTag(), { title: `Add a ${status.terms.tag}` }),
      image && kind.target !== "image" && offer(`Exclude ${status.terms.image}`, "X", excluding("image")),
      isWord && button("Grid", "G", () => this.#openGrid()),
      isCaption && button("Edit caption", "W", () => this.#caption?.edit()),
      isWord && kind.replaceable && button("Replace…", "W", () => this.#replace()),
    );
  }

  /** Where the answer needs more than a yes or a no, this asks for that. */
  #say(yes) {
    const { finding, kind } = this;
    const choice = answering(finding, yes);
    if (!choice.verdict.right) return this.#choose(choice);
    if (kind.target === "pattern")
      return go("pattern", { word: finding.tag.word, meant: finding.suggestion?.word });
    if (kind.target === "phrase") return this.#caption?.edit();
    if (kind.target === "amount") return this.#recount();
    const isMoved = this.#editor && String(this.#editor.box) !== String(finding.box);
    this.#choose({ ...choice, verdict: { ...choice.verdict, box: isMoved ? this.#editor.box : null } });
  }

  #choose(choice) {
    const copies = this.#cover.checked ? this.evidence.copies.count : 0;
    if (this.#settledBy === null) saveVerdict([this.finding], choice, { copies, ...this.#afterwards });
  }

  get #afterwards() {
    return { memo: { finding: this.finding }, then: this.answered };
  }

  #retype(text) {
    const { image, tag } = this.finding;
    if (this.#settledBy === null) saveCaption(image, tag.word, text, this.#afterwards);
  }

  async #replace() {
    const word = await askWord(`Replace ${doubted(this.finding)} with`, "Replace");
    if (word) this.#choose(replacing(this.finding, { word }));
  }

  async #recount() {
    const { tag, tags, suggestion } = this.finding;
    const unit = tags.find(({ word }) => word === tag.word)?.amount?.unit;
    const attributes = { name: "word", type: "number", min: 0, step: "any", required: true };
    const field = h("input", { ...attributes, value: suggestion?.word });
    const label = h("label.field", unit ? `Quantity, in ${unit}` : "Quantity", field);
    const typed = await askForm(`The amount of ${quoted(tag)}`, "Save", label);
    if (typed) this.#choose(replacing(this.finding, typed));
  }

  async #addTag() {
    const word = await askWord(`Add a ${status.terms.tag}`, "Add");
    if (word) saveTag([this.finding.image], { word }, true, this.edited);
  }

  #openGrid() {
    const { kind, tag } = this.finding;
    go("word", { word: tag.word, side: kind });
  }
}

const figure = (frame, name, onclick, more) =>
  h("figure", h(".stage", onclick && { onclick }, frame), h("figcaption", name && h("bdi.name", name), more));

const chance = ({ probability, flagged, score: [before, after] }) =>
  h(
    "p.chance",
    `${before} `,
    h("b", percent(probability)),
    ` ${after}`,
    flagged !== "yes" && h("i", flagged === "no" ? "not flagged" : "unsure"),
  );
