import csv
import io

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from bagwise.core.errors import InputError
from bagwise.core.tags import Box
from tests.formats.folders import make, read, tags

ROWS = [("image", "tags"), ("a.jpg", "crème brûlée;cat"), ("b.jpg", "salt, coarse"), ("c.jpg", "")]
EXPECTED = {"a.jpg": {"crème brûlée", "cat"}, "b.jpg": {"salt, coarse"}}
PETS = {"a.jpg": {"cat", "dog"}, "b.jpg": {"dog"}}


def saved(rows=ROWS, *, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def table(folder, text, **options):
    return tags(make(folder, files={"tags.csv": text}), **options)


@pytest.mark.parametrize(
    "data",
    [
        *(saved(encoding=encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(saved(delimiter=delimiter) for delimiter in ";\t|"),
        *(saved(lineterminator=ending) for ending in "\n\r"),
        saved(quoting=csv.QUOTE_ALL),
        saved([("Tags of 2024",), ("Exported by", "the shop"), (), *ROWS]),
        saved([ROWS[0], (), ("", ""), *ROWS[1:], ("", "")]),
        saved([(" Image", "TAGS "), *ROWS[1:]]),
        saved([(*row, "") for row in ROWS]),
        saved([row[::-1] for row in ROWS]),
        saved([*ROWS[:2], *ROWS]),
        saved(ROWS[1:]),
        b"sep=;\r\n" + saved(delimiter=";"),
    ],
    ids=lambda data: repr(data[:24]),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, data):
    assert table(tmp_path, data) == EXPECTED
    assert read(tmp_path).warnings == ()


@pytest.mark.parametrize(
    "text",
    [
        'file,labels\na,"cat, dog"\nb,dog',
        "file,labels\na,cat|dog\nb,dog",
        "file,labels\na,cat dog\nb,dog\ngone,cat",
        "file,labels\na,\"['cat', 'dog']\"\nb,['dog']",
        "file,labels\na,['cat' 'dog']\nb,['dog']",
        'file,labels\na,"[""cat"", ""dog""]"\nb,"[""dog""]"',
        "image;tags\na;cat;dog\nb;dog",
        "photo,label\na,cat\na,dog\nb,dog\nb,Dog ",
        "photo,tag1,tag2\na,cat,dog\nb,dog,",
        "photo,cat,dog\na,1,1\nb,0,1\nTotal,1,2",
        "photo,cat,dog\na,TRUE,x\nb,,1.0",
        "Foto,Tiere\na.jpg,cat;dog\nb.jpg,dog",
        ",id,label_id,label_name\n0,a,1,cat\n1,a,2,dog\n2,b,2,dog",
        "a.jpg,cat,dog\nb.jpg,dog",
    ],
)
def test_every_layout_gives_the_same_tags(tmp_path, text):
    assert table(tmp_path, text) == PETS


def test_workbooks_and_records_read_like_csv(tmp_path):
    folder = make(tmp_path / "images")
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    page = book.create_sheet("Tags")
    for row in [("file", "tags"), ("a", "cat;dog"), ("b", "dog")]:
        page.append(row)
    book.save(tmp_path / "t.xlsx")
    parquet.write_table(
        pyarrow.table({"file": ["a", "b"], "tags": [["cat", "dog"], ["dog"]]}), tmp_path / "t.parquet"
    )
    lines = '{"file": "a", "tags": ["cat", "dog"], "iso": NaN}\n\n{"file": "b", "tags": ["dog"]}'
    make(tmp_path, [], {"t.jsonl": lines, "t.json": {"a.jpg": ["cat", "dog"], "b.jpg": ["dog"]}})
    for name in ("t.xlsx", "t.parquet", "t.jsonl", "t.json"):
        assert tags(folder, tags=tmp_path / name) == PETS


def test_two_sheets_of_tags_need_an_option(tmp_path):
    book = openpyxl.Workbook()
    for page, word in ((book.active, "cat"), (book.create_sheet("New"), "dog")):
        page.append(["image", "tags"])
        page.append(["a.jpg", word])
    book.save(make(tmp_path) / "book.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read(tmp_path)
    assert tags(tmp_path, sheet="new") == {"a.jpg": {"dog"}}


def test_the_header_image_tags_always_means_semicolons(tmp_path):
    text = "image,tags\na.jpg,haze primary\nb.jpg,haze primary water\nc.jpg,primary water"
    assert table(tmp_path, text)["a.jpg"] == {"haze primary"}
    assert "--separator 'space'" in read(tmp_path).warnings[0]
    assert tags(tmp_path, separator="space")["a.jpg"] == {"haze", "primary"}
    assert table(tmp_path, "image,tags\na.jpg,live\\; fresh;x") == {"a.jpg": {"live; fresh", "x"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,tags\na.jpg,cat,dog", "row 2: it has more cells"),
        ('image,tags\na.jpg,"cat\nb.jpg,dog\nc.jpg,"x,y"', "row 2: a quote opens"),
        ("file,labels\na,hot dog\nb,dog", "--separator space or --separator none"),
        ("image,maker,animal\na.jpg,Sony,cat", "--tag-column"),
        ("image,tags\nx.jpg,cat", r"none of its names \(x.jpg\)"),
        ("image,cat,dog\n" + "a.jpg,1,0\n" * 4 + "b.jpg,1,maybe", "row 6: column 'dog' holds 'maybe'"),
        ("image,tags\na.jpg,cat".encode("utf-16-le"), "--encoding"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table(tmp_path, text)


def test_what_may_be_misread_is_said(tmp_path):
    assert table(tmp_path, "file,tags\na,crème brûlée\nb,ice cream".encode("cp1252"))["b.jpg"] == {
        "ice cream"
    }
    assert "CSV in windows-1252" in read(tmp_path).summary
    assert "Pass --separator space" in read(tmp_path).warnings[0]


def test_options_name_the_columns_and_the_encoding(tmp_path):
    text = "old,new,maker,animal\na.jpg,b.jpg,Sony,кошка/пёс".encode("cp1251")
    options = {"image_column": "New", "tag_column": "animal", "separator": "/", "encoding": "cp1251"}
    assert table(tmp_path, text, **options) == {"b.jpg": {"кошка", "пёс"}}


def test_rows_that_fit_no_image_or_several_are_named(tmp_path):
    make(tmp_path, "a.jpg x/b.jpg y/b.jpg", {"tags.csv": "image,tags\na.jpg,cat\nb.jpg,dog\nz.jpg,cow\n,hen"})
    tagging = read(tmp_path)
    nameless, missing, several = tagging.warnings
    assert "row 5" in nameless and "z.jpg (row 4)" in missing and "b.jpg (row 3)" in several
    assert "column 'image', tags in 'tags', separated by ';'): 1 tag of 1 word on 1 of 3" in tagging.summary


def test_open_images_rows_give_names_and_absent_words(tmp_path):
    rows = "ImageID,Source,LabelName,Confidence\na,human,/m/01,1\na,human,/m/02,0"
    make(tmp_path, files={"rows.csv": rows, "names.csv": "/m/01,Sky\n/m/02,Head"})
    tagging = read(tmp_path, vocabulary=tmp_path / "names.csv")
    assert (tagging.tag_sets, tagging.absent) == ({"a.jpg": ("Sky",)}, {"a.jpg": ("Head",)})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("boxes.csv", "image,class,xmin,ymin,xmax,ymax\na.jpg,big cat,20,10,100,50"),
        ("boxes.csv", "ImageID,LabelName,XMin,XMax,YMin,YMax\na,big cat,0.1,0.5,0.1,0.5"),
        (
            "metadata.jsonl",
            '{"file_name": "a.jpg", "objects": {"bbox": [[20,10,80,40]], "label": ["big cat"]}}',
        ),
        (
            "metadata.jsonl",
            '{"file_name": "a.jpg", "objects": [{"bbox": [20,10,80,40], "label": "big cat"}]}',
        ),
    ],
)
def test_boxes_are_kept_in_shares(tmp_path, name, text):
    [found] = read(make(tmp_path, files={name: text})).objects["a.jpg"]
    assert (found.word, found.box) == ("big cat", Box(0.1, 0.1, 0.5, 0.5))
