// Starting a concept, from any view.

import { post, status } from "../api.js";
import { askForm, wordField } from "../dialogs.js";
import { h } from "../dom.js";
import { thumbnail } from "../picture.js";
import { go } from "../route.js";

export const descriptionField = (value = "") =>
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

export const conceptFields = (example) => [
  example && h(".example-image", thumbnail(example, { alt: example })),
  h(
    "label.field",
    "Name",
    wordField({ name: "name", required: true, pattern: ".*\\S.*", placeholder: "cow" }),
  ),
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
  if (name) return begin({ name });
  const values = await askForm("Teach a concept", "Start", conceptFields(example));
  if (values) await beginFromForm(values, example);
}

export const beginFromForm = (values, example) =>
  begin({ ...values, example, from_tags: status.hasTags ? "from_tags" in values : null });

async function begin(body) {
  const { name } = await post("concept/start", body);
  go("teach", { concept: name });
}
