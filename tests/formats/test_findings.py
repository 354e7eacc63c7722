import csv
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagwise.core.answers import Answer, pack_mask
from bagwise.core.errors import InputError
from bagwise.core.findings import Finding
from bagwise.formats.answers import is_answers_file, read_answers, write_answers
from bagwise.formats.findings import read_verdicts, write_findings
from tests.formats.folders import scratch

HEADER = "finding,image,tag,probability,flagged,suggestion,reason"
text = st.text("ab é猫;,\"'=+-@(\n\u2028", min_size=1, max_size=6).map(str.strip).filter(bool)
findings = st.builds(
    Finding, st.just("wrong"), text, text, st.floats(0, 1), st.just("yes"), text, text, st.none(), st.just("")
)


@given(st.lists(findings, max_size=4))
def test_findings_read_back_whole_and_hold_no_formula(findings):
    with scratch() as root:
        write_findings(root / "f.csv", findings)
        with (root / "f.csv").open(newline="", encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file)
        assert ",".join(header) == HEADER
        assert not any(cell.startswith("=") for row in rows for cell in row)
        with (root / "v.csv").open("w", newline="", encoding="utf-16") as file:
            csv.writer(file, delimiter=";").writerows([[*header, "Verdict"], *([*row, "Y"] for row in rows)])
        assert [row.finding for row in read_verdicts(root / "v.csv").rows] == findings


def test_the_split_is_the_last_column(tmp_path):
    finding = Finding("mismatch", "a.jpg", "", np.float32(0.5), "no")
    for name in ("f.csv", "f.jsonl"):
        write_findings(tmp_path / name, [finding], splits={"a.jpg": "val"})
    assert (tmp_path / "f.csv").read_text() == f"{HEADER},split\nmismatch,a.jpg,,0.5,no,,,val\n"
    assert json.loads((tmp_path / "f.jsonl").read_text()) == dict(
        zip(HEADER.split(","), finding, strict=False)
    ) | {"split": "val"}


def test_verdicts_come_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["verdict", *HEADER.split(",")])
    for verdict in (True, None, 0, " No ", "?", "Replace"):
        book.active.append([verdict, "wrong", "a.jpg", 2006, 0.5, "yes", "dog"])
    book.save(tmp_path / "v.xlsx")
    found = [
        (row, finding.tag, verdict) for row, finding, verdict, *_ in read_verdicts(tmp_path / "v.xlsx").rows
    ]
    assert found == [(2, "2006", True), (4, "2006", False), (5, "2006", False), (7, "2006", "replace")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}\nwrong,a.jpg,cat,1,yes,,", "no column `verdict`"),
        ("image,tags\na.jpg,cat", "not a findings file"),
        (
            f"{HEADER},verdict\nwrong,a.jpg,cat,1,yes,,,yes\nwrong,a.jpg,cat,1,yes,,,wrong",
            "row 3: the verdict 'wrong'",
        ),
        (f"{HEADER},verdict\nwrong,a.jpg,cat,1,yes,,,replace", "row 2: .*suggestion"),
        (f"{HEADER},verdict\nwrong,a.jpg,,1,yes,,,yes", "row 2: .*missing"),
    ],
)
def test_an_unclear_verdict_file_is_refused_before_any_row(tmp_path, content, message):
    (tmp_path / "v.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_verdicts(tmp_path / "v.csv")


@given(
    st.lists(
        st.builds(
            Answer,
            about=st.sampled_from(["tag", "concept", "merge"]),
            image=text,
            word=st.sampled_from(["cow", "é\u2028"]),
            replacement=text,
            box=st.none(),
            new_box=st.none(),
            mask=st.sampled_from(["", pack_mask(np.eye(3, dtype=bool))]),
            claimed=st.booleans(),
        ),
        max_size=8,
    )
)
def test_answers_read_back_whole_and_in_order_where_it_matters(answers):
    with scratch() as root:
        write_answers(root / "answers", answers)
        lines = (root / "answers").read_text("utf-8").split("\n")[1:-1]
        found = read_answers(root / "answers")
        assert is_answers_file(root / "answers") and lines == sorted(lines)
    assert sorted(found, key=repr) == sorted(answers, key=repr)
    for in_series in (
        lambda own: own.about != "concept",
        lambda own: (own.about, own.word) == ("concept", "cow"),
    ):
        assert list(filter(in_series, found)) == list(filter(in_series, answers))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"bagwise_answers": 3}', "Upgrade bagwise"),
        ("<<<<<<< HEAD", "row 2: a merge conflict"),
        ('{"about": "tag", "yes": true, "word": "cat"}', "row 2: .*no image"),
        ('{"about": "concept", "yes": true, "image": "a", "word": "b", "mask": "9x9:AA"}', "row 2: its mask"),
    ],
)
def test_a_damaged_or_newer_answers_file_is_refused(tmp_path, line, message):
    (tmp_path / "a.txt").write_text(f'{{"bagwise_answers": 1}}\n{line}\n')
    with pytest.raises(InputError, match=message):
        read_answers(tmp_path / "a.txt")
