// The export dialog.

import { get, post, query } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h, select, term } from "./dom.js";

const FORMATS = {
  csv: "CSV: image, tags",
  xlsx: "Excel workbook",
  jsonl: "JSON Lines",
  table: "Your own table, corrected",
  coco: "COCO",
  voc: "Pascal VOC",
  yolo: "YOLO, with copies of the images",
  folders: "A folder per class, with copies of the images",
  text: "A text file per image",
  "label-studio": "Label Studio",
  cvat: "Your CVAT file, corrected",
  labelme: "Your LabelMe files, corrected",
  xmp: "XMP sidecars",
  answers: "Only your answers",
  log: "The log of who answered what, and when",
};

export const download = (file, name = file) =>
  h("a", { href: `api/download?${query({ file })}`, download: name }).click();

export async function showExport() {
  const [{ formats }, { items }] = await Promise.all([get("export/formats"), get("concepts")]);
  const names = Object.fromEntries(formats.map((format) => [format, FORMATS[format] ?? format]));
  const box = (name, value, ...label) =>
    h("label.check", h("input", { type: "checkbox", name, value }), label);
  const concepts = h(
    "fieldset",
    { hidden: !items.some(({ taught }) => taught) },
    h("legend", "Add these concepts, marked as predictions"),
    items.map((concept) => concept.taught && box("concept", concept.word, term(concept))),
  );
  const overwrite = Object.assign(box("overwrite", "on", "Replace it all the same"), { hidden: true });
  const format = select("Format", names, "csv", (chosen) => {
    concepts.disabled = ["answers", "log"].includes(chosen);
    overwrite.hidden = true;
  });
  const result = h("p.result", { role: "status" });
  const submit = h("button.primary", "Export");

  async function onsubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    submit.disabled = true;
    fill(result, "Writing…");
    try {
      const { message, files } = await post("export", {
        format: format.value,
        concepts: form.getAll("concept"),
        overwrite: !overwrite.hidden && form.has("overwrite"),
      });
      fill(result, message);
      files.forEach((file) => download(file));
    } catch (error) {
      fill(result, h("span.failed", `Not exported. ${error.message}`));
      overwrite.hidden = !error.message.includes("--overwrite");
    }
    submit.disabled = false;
  }

  const element = dialog(
    "",
    "Export",
    h(
      "form",
      { onsubmit },
      h("h2", "Export"),
      h("p.faint", "The tags with your answers applied. Your own files are never changed."),
      format,
      concepts,
      result,
      overwrite,
      h(".buttons", h("button", { type: "button", onclick: () => element.close() }, "Close"), submit),
    ),
  );
}
