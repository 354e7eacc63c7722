import codecs
import subprocess
import sys

import pytest

from tests.formats.folders import coco, export, make, read, tags

FULL_DISK = """
import resource, signal, sys
from pathlib import Path
from bagwise.formats.tables.workbook import write_rows
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
for rows in (3, 3000):
    try:
        write_rows(Path(sys.argv[1]), [("a.jpg", "cat")] * rows)
    except OSError as error:
        print(error.strerror)
"""


@pytest.mark.parametrize("format", ["csv", "table"])
@pytest.mark.parametrize(("word", "is_marked"), [("café", True), ("cafe", False)])
def test_a_csv_has_the_mark_that_excel_needs_for_accents(tmp_path, format, word, is_marked):
    folder = make(tmp_path / "in", files={"t.csv": "image,tags\na.jpg,cat\n"})
    export(folder, format, tmp_path / "out.csv", {"a.jpg": [word]})
    assert (tmp_path / "out.csv").read_bytes().startswith(codecs.BOM_UTF8) == is_marked
    assert tags(folder, tags=tmp_path / "out.csv") == {"a.jpg": {word}}


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_splits_carry_over_and_boxes_where_the_format_has_room(tmp_path, format):
    objects = [("hen", [20, 10, 40, 30]), ("big cat", [0, 0, 50, 50])]
    folder = make(
        tmp_path / "in",
        "a.jpg b.jpg",
        {"train.json": coco({"a.jpg": objects}), "val.json": coco({"b.jpg": objects[:1]})},
    )
    export(folder, format, out := tmp_path / f"out.{format}", {"b.jpg": ["hen", "owl"]})
    before, after = read(folder), read(folder, tags=out)
    assert tags(folder, tags=out) == {"a.jpg": {"hen", "big cat"}, "b.jpg": {"hen", "owl"}}
    assert after.splits == {"a.jpg": "train", "b.jpg": "val"}
    assert after.objects == (before.objects if format == "jsonl" else {})


def test_an_image_keeps_a_row_when_its_last_tag_goes(tmp_path):
    folder = make(tmp_path / "in", files={"t.csv": "file,label,by\na,cat,x\na,dog,y\nb,dog,z\n"})
    export(folder, "table", tmp_path / "out.csv", {"a.jpg": []})
    assert (tmp_path / "out.csv").read_text() == "file,label,by\na,,x\nb,dog,z\n"


@pytest.mark.skipif(sys.platform == "win32", reason="It limits the size of files as POSIX does")
def test_a_workbook_that_does_not_fit_gives_one_error_and_no_traceback(tmp_path):
    run = subprocess.run(
        [sys.executable, "-c", FULL_DISK, tmp_path / "a.xlsx"], capture_output=True, text=True
    )
    assert (run.stdout.count("File too large"), run.stderr) == (2, "")


def test_dashes_in_a_folders_name_do_not_make_a_broken_table_the_source(tmp_path):
    folder = make(tmp_path / "trip--2024", files={"prices.csv": b"\0\1\2"})
    assert read(folder).source is None
