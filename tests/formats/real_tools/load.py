"""Load a data set as a trainer would, and write what it found as JSON: `load.py TOOL PATH OUT`.

It runs in the trainers' own environment, without bagwise.
"""

import json
import sys
from pathlib import Path


def detection(path):
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(path, autodownload=False)
    found = {"names": list(data["names"].values())}
    for split in filter(data.get, ("train", "val", "test")):
        found[split] = {}
        for label in YOLODataset(data[split], data=data, augment=False).labels:
            height, width = label["shape"]
            boxes = label["bboxes"] * (width, height, width, height)
            corners = [len(polygon) for polygon in label["segments"]] or [0] * len(boxes)
            found[split][Path(label["im_file"]).name] = [
                [
                    data["names"][int(id)],
                    *(round(float(v)) for v in (x - w / 2, y - h / 2, x + w / 2, y + h / 2)),
                    count,
                ]
                for (id,), (x, y, w, h), count in zip(label["cls"], boxes, corners, strict=True)
            ]
    return found


def classification(path):
    from ultralytics.data.utils import check_cls_dataset

    data = check_cls_dataset(path)
    splits = {split: sorted(file.name for file in data[split].rglob("*.jpg")) for split in ("train", "val")}
    return {"names": list(data["names"].values()), **splits}


def image_folder(path):
    import datasets

    found = {}
    for split, rows in datasets.load_dataset("imagefolder", data_dir=path).items():
        label = rows.features.get("label")
        found[split] = {
            Path(row["image"].filename).name: label.int2str(row["label"]) if label else row["objects"]
            for row in rows
        }
    return found


def table(path):
    import datasets

    return (datasets.Dataset.from_csv if path.endswith(".csv") else datasets.Dataset.from_json)(
        path
    ).to_list()


if __name__ == "__main__":
    tool, path, out = sys.argv[1:]
    Path(out).write_text(json.dumps(globals()[tool](path)))
