"""Verdicts and answers from files: taken once, never blindly, and whatever a spreadsheet did to them."""

import csv
import shutil

import pytest

from bagwise import Finding, InputError, Project
from bagwise.core.answers import TAG_SET_MARK
from bagwise.formats.findings import write_findings
from bagwise.project.answer_files import refuse_lost_verdicts
from tests.tiny import draw, write_tags

HEADER = "finding,image,tag,suggestion,verdict"


@pytest.fixture
def project(tmp_path):
    draw(tmp_path / "images", 3)
    return Project.open(tmp_path / "images")


def retag(project, *cells):
    write_tags(project.workspace.folder, {f"{at:02}.png": cell for at, cell in enumerate(cells)})
    project.workspace.refresh()


def take(project, *rows, header=HEADER):
    path = project.workspace.folder.parent / "verdicts.csv"
    path.write_text("\n".join([header, *rows]), "utf-8")
    return project.answer_from(path)


def tags(project, image="00.png"):
    return project.workspace.corrections().tags(image)


def test_a_file_applied_again_does_not_erase_new_tags(project):
    take(project, "mismatch,00.png,,,yes")
    assert tags(project) == ()
    retag(project, "owl;hen")
    take(project, "mismatch,00.png,,,yes")
    assert tags(project) == ("owl", "hen")


def test_a_file_applied_again_does_not_undo_a_later_answer_but_a_changed_verdict_counts(project):
    take(project, "wrong,00.png,dog,,yes")
    project.tag("00.png", "dog")
    take(project, "wrong,00.png,dog,,yes")
    assert tags(project) == ("cat", "dog")
    for verdict, expected in (("no", ("cat", "dog")), ("yes", ("cat",)), ("no", ("cat", "dog"))):
        take(project, f"wrong,01.png,dog,,{verdict}")
        assert tags(project, "01.png") == expected


def test_a_mismatch_does_not_take_tags_that_came_after_the_check(project, caplog):
    retag(project, "owl", "dog;cat")
    rows = [f"mismatch,{image},They do not fit{TAG_SET_MARK}cat; dog,yes" for image in ("00.png", "01.png")]
    assert take(project, *rows, header="finding,image,reason,verdict") == 1
    assert (tags(project), tags(project, "01.png")) == (("owl",), ())
    assert "row 2: 00.png did not have the tag 'owl'" in caplog.text


def test_a_row_that_was_answered_otherwise_after_the_check_is_named_and_left_out(project, caplog):
    Project.open(project.workspace.folder, by="Ana").tag("00.png", "dog")
    assert take(project, "wrong,00.png,dog,yes,yes", header="finding,image,tag,flagged,verdict") == 0
    assert tags(project) == ("cat", "dog") and "row 2: Ana has answered 'dog' on 00.png" in caplog.text


def test_keeping_a_tag_that_the_source_has_dropped_since_is_a_conflict(project):
    retag(project, "cat", "dog")
    take(project, "wrong,00.png,dog,,no")
    assert tags(project) == ("cat",) and ("00.png", "dog") in project.workspace.corrections().conflicts


@pytest.mark.parametrize(
    ("word", "cell"),
    [
        ("8712.00", "8712"),
        ("0303.40", "303.4"),
        ("0303.40", '"303,4"'),
        ("007", "7"),
        ("3-4", "04-Mar"),
        ("3-4", "3/4/2027"),
        ("3-4", "2027-04-03 00:00:00"),
        ("café", "cafÃ©"),
        ("café", "caf√©"),
        ("東京", "æ\x9d±äº¬"),
        ("true", "TRUE"),
    ],
)
def test_a_cell_that_a_spreadsheet_changed_is_recovered(project, word, cell):
    retag(project, f"cat;{word}", "cat", "cat")
    take(
        project,
        f"wrong,00.png,{cell},,yes",
        f"missing,01.png,{cell},,yes",
        f"wrong,02.png,cat,{cell},replace",
    )
    now = [tuple(map(str.lower, tags(project, f"0{at}.png"))) for at in range(3)]
    assert now == [("cat",), ("cat", word), (word,)]
    take(project, f"wrong,00.png,{cell},,no")
    assert tags(project) == ("cat", word)


@pytest.mark.parametrize(
    ("source", "row"),
    [
        ("1.1;1.10", "wrong,00.png,1.1,,yes"),
        ("3-4;4-3", "wrong,00.png,04-Mar,,no"),
        ("847130010000", "wrong,00.png,8.47E+11,,no"),
        ("3-4", "wrong,00.png,46450,,yes"),
        ("東京", "wrong,00.png,??,,no"),
        ("cat", "missing,00.png,04-Mar,,yes"),
        ("cat", "wrong,00.png,cot,,no"),
        ("cat", "wrong,01.png,cat,,no"),
    ],
)
def test_a_row_whose_meaning_is_not_certain_stops_the_whole_file(project, source, row):
    retag(project, source, "cat")
    with pytest.raises(InputError, match=r"row 3.*nothing was stored"):
        take(project, "wrong,01.png,cat,,yes", row)
    assert project.workspace.answer_log.revision() == 0


def test_a_number_is_taken_as_it_is_where_the_file_shows_that_no_spreadsheet_touched_it(project):
    retag(project, "1.1;1.10")
    take(project, "wrong,00.png,1.1,,yes", "wrong,00.png,1.10,,")
    assert tags(project) == ("1.10",)


@pytest.mark.parametrize(("word", "has_mark"), [("cat", False), ("café", True)])
def test_a_findings_file_has_a_byte_order_mark_if_excel_needs_one(tmp_path, word, has_mark):
    plain = Finding("wrong", "a.jpg", "cat", 0.5, "no")
    write_findings(tmp_path / "f.csv", [plain] * 10_001 + [plain._replace(tag=word)])
    assert (tmp_path / "f.csv").read_bytes().startswith(b"\xef\xbb\xbf") == has_mark
    with (tmp_path / "f.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["tag"] for row in csv.DictReader(file)] == ["cat"] * 10_001 + [word]


def test_an_old_backup_does_not_overrule_later_answers(project, tmp_path, caplog):
    other = Project.open(project.workspace.folder, tmp_path / "other")
    other.tag("00.png", "dog", False)
    other.export(tmp_path / "answers.jsonl", format="answers")
    project.tag("00.png", "dog")
    assert project.answer_from(tmp_path / "answers.jsonl") == 0
    assert tags(project) == ("cat", "dog") and "that answer stands" in caplog.text


def test_undo_and_forget_of_a_concept_leave_the_rest_of_an_imported_file(scans, tmp_path):
    project = Project.open(scans)
    first, second = list(project.workspace.hashes)[:2]
    project.tag(first, "owl")
    project.exclude(second)
    for name in ("one", "two"):
        concept = project.concept(name)
        for question in concept.ask(2, kinds="images"):
            concept.answer(question, True)
    project.export(tmp_path / "answers.jsonl", format="answers")
    (scans / ".bagwise" / "project.sqlite").unlink()
    new = Project.open(scans)
    new.answer_from(tmp_path / "answers.jsonl")
    new.concept("one").undo()
    assert sorted(answer.word for answer in new.workspace.answer_log.answers("concept")) == [
        "one",
        "two",
        "two",
    ]
    new.concept("one").forget()
    assert [answer.word for answer in new.workspace.answer_log.answers("concept")] == ["two", "two"]
    assert "owl" in tags(new, first) and new.workspace.corrections().excluded == {second}


def test_new_findings_replace_old_ones_but_no_untaken_verdict_and_no_other_table(project, tmp_path):
    path, workspace = tmp_path / "verdicts.csv", project.workspace
    write_findings(path, [Finding("wrong", "00.png", "cat", 1, "yes")])
    refuse_lost_verdicts(workspace, path)
    path.write_text(f"{HEADER}\nwrong,00.png,cat,,yes")
    with pytest.raises(InputError, match="have not been taken"):
        refuse_lost_verdicts(workspace, path)
    project.answer_from(path)
    refuse_lost_verdicts(workspace, path)
    with pytest.raises(InputError, match="not a findings file"):
        refuse_lost_verdicts(workspace, shutil.copy(workspace.folder / "tags.csv", path))
