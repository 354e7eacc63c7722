// The export dialog.

import { get, post, query } from "./api.js";
import { dialog } from "./dialogs.js";
import { fill, h, select } from "./dom.js";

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
  xmp: "XMP sidecars",
  answers: "Only your answers",
  log: "The log of who answered what, and when",
};

export const download = (file, name = file) =>
  h("a", { href: `api/download?${query({ file })}`, download: name }).click();

export async function showExport() {
  const { formats } = await get("export/formats");
  const names = Object.fromEntries(formats.map((format) => [format, FORMATS[format] ?? format]));
  const format = select(
    "Format",
    names,
    "csv",
    (chosen) => (predictions.disabled = ["answers", "log"].includes(chosen)),
  );
  const predictions = h("input", { type: "checkbox" });
  const result = h("p.result", { role: "status" });
  const submit = h("button.primary", "Export");

  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    fill(result, "Writing…");
    try {
      const { message, files } = await post("export", {
        format: format.value,
        predictions: predictions.checked && !predictions.disabled,
      });
      fill(result, message);
      files.forEach((file) => download(file));
    } catch (error) {
      fill(result, h("span.failed", `Not exported. ${error.message}`));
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
      h("label.check", predictions, "Add the taught concepts, marked as predictions"),
      result,
      h(".buttons", h("button", { type: "button", onclick: () => element.close() }, "Close"), submit),
    ),
  );
}
