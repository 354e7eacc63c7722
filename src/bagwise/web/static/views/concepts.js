// Starting a concept, from any view, and what can be done with one as a whole.

import { announce, dropUndos, save } from "../answers.js";
import { get, post, status } from "../api.js";
import { askForm, wordField } from "../dialogs.js";
import { counted, fill, h, quoted } from "../dom.js";
import { download } from "../export.js";
import { boxOverlay, picture } from "../picture.js";
import { go } from "../route.js";
import { letPoint } from "./question.js";

const DOT = 0.01; // Of the image's side: how far the mark of a click reaches.

const nameField = (attributes) =>
  h("label.field", "Name", wordField({ name: "name", required: true, pattern: ".*\\S.*", ...attributes }));

const descriptionField = (value = "") =>
  h(
    "label.field",
    "What it looks like",
    h("input", {
      name: "description",
      value,
      placeholder: "Optional, in English: “a brown cow in a field”",
      autocomplete: "off",
    }),
  );

export const conceptFields = () => [
  nameField({ placeholder: "cow" }),
  status.readsWords && descriptionField(),
  status.hasTags &&
    h(
      "label.check",
      h("input", { type: "checkbox", name: "from_tags", checked: true }),
      "Start from its tags, if it has any",
    ),
];

/** Without a name, the person is asked for one. */
export async function startConcept({ name, example }) {
  if (name) return go("teach", { concept: (await post("concept/start", { name })).name });
  let place = {};
  const shown = example && exampleField(example, (pointed) => (place = pointed));
  const values = await askForm("Teach a concept", "Start", shown, conceptFields());
  if (values) await beginFromForm(values, example, place);
}

function exampleField(image, pointed) {
  const frame = picture(image);
  let mark;
  letPoint(frame, (place) => {
    const [x, y] = place.point ?? [];
    mark?.remove();
    frame.append((mark = boxOverlay(place.box ?? [x - DOT, y - DOT, x + DOT, y + DOT])));
    pointed(place);
  });
  return [
    h(".stage.example-image", frame),
    h("p.faint", "To say what you mean, click it or drag a box around it."),
  ];
}

export async function beginFromForm(values, example, place = {}) {
  const from_tags = status.hasTags ? "from_tags" in values : null;
  const { name, existed } = await post("concept/start", { ...values, example, ...place, from_tags });
  if (existed) {
    const stays = `Its answers and its description stay as they are${example ? ", and it gets this example" : ""}. For a new concept, cancel and choose another name.`;
    if (!(await askForm(`There is a concept “${name}” already`, "Go on with it", h("p", stays)))) return;
    if (example) await post("concept/answer", { name, question: { image: example }, yes: true, ...place });
  }
  go("teach", { concept: name });
}

export function loadConcept() {
  const chooser = h("input", { type: "file", accept: ".concept" });
  chooser.addEventListener("change", async () => {
    const [file] = chooser.files;
    const value = file.name.replace(/\.concept$/i, "");
    const values = await askForm(`Load ${file.name}`, "Load", nameField({ value }));
    if (!values) return;
    const { name } = await post("concept/load", { name: values.name, content: await base64(file) });
    announce("Loaded", `“${name}”`);
    go("teach", { concept: name });
  });
  chooser.click();
}

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

export const saveConcept = async ({ word }) =>
  download((await post("concept/save", { name: word })).files[0]);

/** Returns whether it was changed. */
export async function describeConcept(concept, description) {
  const values = await askForm(`Describe ${quoted(concept)}`, "Save", descriptionField(description));
  if (!values) return false;
  await post("concept/describe", { name: concept.word, description: values.description });
  announce("Saved", `Described ${quoted(concept)} anew`);
  return true;
}

export async function renameConcept(concept) {
  const values = await askForm(`Rename ${quoted(concept)}`, "Rename", nameField({ value: concept.word }));
  if (!values) return;
  const { name } = await post("concept/rename", { name: concept.word, to: values.name });
  dropUndos((memo) => memo.concept === concept.word);
  announce("Renamed", `${quoted(concept)} to “${name}”`);
  go("teach", { concept: name });
}

export async function deleteConcept(concept) {
  const warning = h("p", "Its answers go with it, and this cannot be undone. Tags stay as they are.");
  if (!(await askForm(`Delete ${quoted(concept)}?`, "Delete", warning))) return;
  await post("concept/forget", { name: concept.word });
  dropUndos((memo) => memo.concept === concept.word);
  announce("Deleted", quoted(concept));
  go("teach");
}

/** The dialog opens at once, since the doubtful images take a while to be looked at closely. */
export async function tagMatches(concept, then) {
  const name = concept.word;
  const choices = h(".cut-offs", h("p.faint", "Looking closely at the doubtful images…"));
  const hint = h("p.faint", "Images that have the tag, or were refused it, are left alone. U undoes it.");
  const asked = askForm(`Tag the matches with ${quoted(concept)}`, "Tag", choices, hint);
  const confirm = choices.closest("form").querySelector(".primary");
  confirm.disabled = true;
  const { counts } = await get("concept/untagged", { name }).catch((error) => {
    choices.closest("dialog").close();
    throw error;
  });
  const choice = ([above, count], at) =>
    h(
      "label.check",
      h("input", { type: "radio", name: "above", value: above, checked: at === 0, disabled: !count }),
      `${counted(count, "image")} over ${100 * above}% likely`,
    );
  confirm.disabled = !Object.values(counts).some(Boolean);
  fill(choices, confirm.disabled ? h("p", "No match is left to tag.") : Object.entries(counts).map(choice));
  const { above } = (await asked) ?? {};
  if (!above) return;
  const text = `${quoted(concept)} is in ${counted(counts[above], "image")}`;
  await save("concept/tag", { name, above: +above }, { text, memo: { concept: name }, then });
}
