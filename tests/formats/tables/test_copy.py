import json

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from bagwise.core.errors import InputError
from bagwise.core.tags import Box, BoxEdit, Prediction
from tests.formats.folders import export, make, read, scratch, tags

SOURCES = {
    "t.csv": "image,tags\na.jpg,cat;dog\nb.jpg,dog\n",
    "typed.csv": "image;tags\na.jpg;cat;dog\nb.jpg;dog",
    "lists.csv": "id,genre,cat,dog\na,\"['cat', 'dog']\",1,1\nb,['dog'],0,1\n",
    "rows.tsv": "file\tlabel\tby\na\tcat\tx\na\tdog\ty\nb\tdog\tz\n",
    "hot.csv": "file,cat,dog\na,1,1\nb,0,1\n",
    "numbered.csv": "file,tag1,tag2\na,cat,dog\nb,dog,\n",
    "checked.csv": "ImageID,LabelName,Confidence\na,cat,1\na,dog,1\nb,dog,1\nb,hen,0\n",
    "t.jsonl": '{"file": "a", "tags": ["cat", "dog"]}\n{"file": "b", "tags": ["dog"]}\n',
    "tags.json": '{"a.jpg": ["cat", "dog"], "b.jpg": ["dog"]}',
}
changes = st.dictionaries(
    st.sampled_from(["a.jpg", "b.jpg", "c.jpg"]),
    st.lists(st.sampled_from(["cat", "dog", "hen", "=cow()"]), unique=True),
)


@pytest.mark.parametrize("name", SOURCES)
@given(changes)
def test_a_copy_reads_back_as_corrected(name, changes):
    with scratch() as root:
        folder = make(root / "images", files={name: SOURCES[name]})
        export(folder, "table", root / name, changes)
        expected = {"a.jpg": {"cat", "dog"}, "b.jpg": {"dog"}} | {
            image: set(own) for image, own in changes.items()
        }
        found = tags(folder, tags=root / name)
        assert {k: v for k, v in found.items() if v} == {k: v for k, v in expected.items() if v}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_only_the_corrected_cell_changes(tmp_path, encoding):
    text = 'Our tags\r\n\r\nFile;Note;Labels\r\n"A";"é";"cat, dog"\r\n'
    text += '"b"; "ß;"""; dog, hen\r\ngone;;cow\r\nc;;cat\r\n'
    folder = make(tmp_path / "images", files={"t.csv": text.encode(encoding)})
    export(folder, "table", tmp_path / "out.csv", {"b.jpg": ["dog", "crème"]}, excluded={"c.jpg"})
    expected = text.replace("dog, hen", "dog, crème").replace("c;;cat\r\n", "")
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


def test_one_hot_columns_beside_a_list_stay_in_step(tmp_path):
    folder = make(tmp_path / "images", files={"t.csv": SOURCES["lists.csv"]})
    export(folder, "table", tmp_path / "out.csv", {"b.jpg": ["cat"]})
    assert (tmp_path / "out.csv").read_text().endswith("b,['cat'],1,0\n")


def test_a_workbook_keeps_formulas_styles_and_sheets(tmp_path):
    folder = make(tmp_path / "images")
    book = openpyxl.Workbook()
    for row in [("image", "tags", "length"), ("a.jpg", "cat", "=LEN(B2)")]:
        book.active.append(row)
    book.active["B2"].font = openpyxl.styles.Font(bold=True)
    book.create_sheet("Notes")["A1"] = "keep"
    book.save(folder / "t.xlsx")
    predictions = {"a.jpg": [Prediction("a.jpg", "cow", 0.9)]}
    export(
        folder,
        "table",
        tmp_path / "out.xlsx",
        {"a.jpg": ["=dog()"], "b.jpg": ["hen"]},
        predictions=predictions,
    )
    copy = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert list(copy.active.values)[1:] == [
        ("a.jpg", "=dog()", "=LEN(B2)", "cow", "0.900"),
        ("b.jpg", "hen", *[None] * 3),
    ]
    assert (copy.active["B2"].data_type, copy.active["B2"].font.bold, copy["Notes"]["A1"].value) == (
        "s",
        True,
        "keep",
    )


def test_objects_lose_their_boxes_with_their_word(tmp_path):
    objects = {"bbox": [[1, 1, 9, 9], [2, 2, 9, 9], [3, 3, 9, 9]], "category": [0, 1, 2]}
    folder = make(tmp_path / "images", files={"metadata.jsonl": {"file_name": "a.jpg", "objects": objects}})
    out = tmp_path / "out.jsonl"
    assert export(folder, "table", out, {"a.jpg": ["1", "5", "7"]}, replaced={("a.jpg", "2"): "5"}) == [
        ("a.jpg", "7")
    ]
    assert json.loads(out.read_text())["objects"] == {"bbox": objects["bbox"][1:], "category": [1, 5]}


def test_parquet_keeps_its_schema(tmp_path):
    folder = make(tmp_path / "images")
    table = pyarrow.table({"file": ["a", "b"], "labels": [[1, 2], [2]], "raw": [b"x", b"y"]})
    parquet.write_table(table, folder / "t.parquet")
    export(folder, "table", tmp_path / "out.parquet", {"b.jpg": ["3"]})
    assert parquet.read_table(tmp_path / "out.parquet").to_pydict() == table.to_pydict() | {
        "labels": [[1, 2], [3]]
    }
    with pytest.raises(InputError, match="does not fit"):
        export(folder, "table", tmp_path / "out.parquet", {"b.jpg": ["dog"]})


HALF = [0, 0, 100, 50]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "file,class,xmin,ymin,xmax,ymax\n" + "a,cat,0,0,100,50\n" * 3 + "b,dog,0,0,100,50\n"),
        ("t.tsv", "file\tclass\tx0\ty0\tx1\ty1\n" + "a\tcat\t0\t0\t.5\t.5\n" * 3 + "b\tdog\t0\t0\t.5\t.5\n"),
        (
            "t.jsonl",
            json.dumps(
                {"file": "a", "objects": {"category": ["cat"] * 3, "bbox": [HALF] * 3, "id": [1, 2, 3]}}
            )
            + "\n"
            + json.dumps({"file": "b", "objects": {"category": ["dog"], "bbox": [HALF], "id": [4]}}),
        ),
        (
            "rows.jsonl",
            json.dumps({"file": "a", "objects": [{"category": "cat", "bbox": HALF}] * 3})
            + "\n"
            + json.dumps({"file": "b", "objects": [{"category": "dog", "bbox": HALF}]}),
        ),
    ],
)
def test_answers_about_single_boxes_reach_the_copy(tmp_path, name, text):
    folder, half, corner = make(tmp_path / "in", files={name: text}), Box(0, 0, 0.5, 0.5), Box(0.5, 0.5, 1, 1)
    edits = {
        "a.jpg": [BoxEdit(0, ""), BoxEdit(1, "dog"), BoxEdit(2, "cat", corner), BoxEdit(None, "hen", half)],
        "c.jpg": [BoxEdit(None, "hen", corner)],
    }
    export(
        folder, "table", tmp_path / name, {"a.jpg": ["cat", "dog", "hen"], "c.jpg": ["hen"]}, box_edits=edits
    )
    found = {
        image: [own[:2] for own in held] for image, held in read(folder, tags=tmp_path / name).objects.items()
    }
    assert found == {
        "a.jpg": [("dog", half), ("cat", corner), ("hen", half)],
        "b.jpg": [("dog", half)],
        "c.jpg": [("hen", corner)],
    }
