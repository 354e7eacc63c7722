"""Damaged files give a result or an `InputError`, and what can be read can be exported."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

from bagwise.core.errors import InputError
from bagwise.formats.answers import read_answers
from bagwise.formats.findings import read_verdicts
from tests.formats.folders import bag, coco, cvat, export, labelme, make, read, task, voc, xmp

ROUNDS = int(os.environ.get("BAGWISE_FUZZ_ROUNDS", 60))
LABELS = {
    "a.txt": "0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.5 0.1 0.3 0.5\n",
    "data.yaml": "train: a\nval: [b]\nnames: {0: cat, 1: dog}\nx: 1",
}
SOURCES = {
    "list": (
        "table",
        {"tags.csv": "Title\nfile,labels,split\na,\"['cat', 'dog']\",train\nb.jpg,['hen'],val\n"},
    ),
    "plain": ("table", {"tags.csv": 'image,tags\na.jpg,cat;dog\nb.jpg,"x\\;y"\n'}),
    "one-hot": ("table", {"tags.csv": "file,cat,dog\na,1,1\nb,0,1\n"}),
    "boxes": (
        "table",
        {"tags.csv": "file,class,xmin,ymin,xmax,ymax,confidence\na,cat,1,2,30,40,1\nb,dog,1,1,2,2,0\n"},
    ),
    "manifest": (
        "table",
        {"manifest.csv": "container,hs_code,description\na,8471.30,cat\n,10121,Horse\nb,,Tea\n"},
    ),
    "records": (
        "table",
        {"metadata.jsonl": {"file_name": "a.jpg", "objects": {"bbox": [[1, 2, 9, 9]], "category": ["cat"]}}},
    ),
    "coco": (
        "coco",
        {"x.json": coco({"a.jpg": [("cat", [1, 2, 9, 9]), ("dog", [1, 1, 5, 5])], "b.jpg": []})},
    ),
    "label-studio": ("label-studio", {"x.json": [task("a.jpg", "cat", "dog")]}),
    "label-studio-csv": (
        "label-studio",
        {
            "x.csv": "annotation_id,annotator,label,image\n"
            '1,1,"[{""points"":[[1,2],[3,4]],""labels"":[""cat""]}]",a.jpg'
        },
    ),
    "cvat": (
        "cvat",
        {
            "x.xml": cvat(
                {
                    "a.jpg": '<box label="cat" xtl="1" ytl="2" xbr="9" ybr="9" rotation="5"/>',
                    "b.jpg": '<polygon label="dog" points="1,2;9,2;9,9"/>',
                }
            )
        },
    ),
    "labelme": (
        "labelme",
        {"a.json": labelme({"label": "cat", "points": [[1, 2], [9, 9]], "shape_type": "circle"})},
    ),
    "voc": ("voc", {"a.xml": voc("cat", "dog")}),
    "yolo": ("yolo", LABELS),
    "xmp": ("xmp", {"a.xmp": xmp("cat", "dog", extra=bag("lr:hierarchicalSubject", "Pets|cat"))}),
    "text": ("csv", {"a.txt": "cat, dog\nhen", "b.txt": "['cat']"}),
}
JUNK = [
    *"\"'\\,;|\n\r\t\0[]{}<>&:-.= ²٣",
    "",
    "null",
    "true",
    "[]",
    "{}",
    '""',
    "1e999",
    "-1",
    "9" * 5000,
    "../",
    r"\ud800",
    "nan",
]


def damaged(content, rng):
    """The text with a few tokens replaced, repeated or dropped."""
    tokens = re.findall(r'"\w*"|[\w.]+|\W', content if isinstance(content, str) else json.dumps(content))
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice([rng.choice(JUNK), rng.choice(tokens), tokens[at] * 2, ""])
    return "".join(tokens)


@pytest.mark.parametrize("kind", SOURCES)
def test_damaged_tag_files(tmp_path, kind):
    format, files = SOURCES[kind]
    rng, folder, exported = random.Random(kind), tmp_path / "images", 0
    for _ in range(ROUNDS):
        name = rng.choice(list(files))
        make(folder, files=files | {name: damaged(files[name], rng)})
        with suppress(InputError):
            options = rng.choice([{}, {"tags": folder / name}])
            assert all(word.strip() for words in read(folder, **options).tag_sets.values() for word in words)
            changes = {"a.jpg": ["fox", "owl"][: rng.choice([1, 2])], "c.jpg": ["cat"]}
            export(
                folder, format, tmp_path / "out", changes, options=options, replaced={("a.jpg", "cat"): "fox"}
            )
            exported += 1
    assert exported


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_verdicts, "finding,image,tag,probability,verdict\nwrong,a.jpg,cat,0.5,yes\n"),
        (
            read_answers,
            '{"bagwise_answers": 1}\n'
            '{"about": "concept", "yes": true, "image": "a", "word": "b", "mask": "1x1:eJxrAAAAgQCB"}',
        ),
        (
            lambda path: [read(path.parent, vocabulary=path)],
            "code,description,parent\n01,Animals,\n0101,Horses,01\n010121,Pure,0101\n",
        ),
    ],
    ids=["verdicts", "answers", "vocabulary"],
)
def test_other_damaged_files(tmp_path, reader, text):
    rng, records = random.Random(0), 0
    make(tmp_path, files={"m.csv": "container,hs\na,10121"})
    for _ in range(ROUNDS):
        make(tmp_path, [], {"x.txt": damaged(text, rng)})
        with suppress(InputError):
            records += len(list(reader(tmp_path / "x.txt")))
    assert records
