import csv
import getpass
import shutil
from datetime import datetime

import numpy as np
import pytest

from bagwise import Finding, InputError, Project
from bagwise.core.answers import Answer, ConflictError, pack_mask
from bagwise.project.answer import Answering
from tests.processes import run
from tests.tiny import draw, write_tags


@pytest.fixture
def project(tmp_path):
    draw(tmp_path / "images", 5)
    return Project.open(tmp_path / "images")


def tag_sets(project):
    return project.workspace.corrections().tag_sets


def test_the_last_answer_stands_and_undo_brings_back_the_one_before(project):
    project.tag("00.png", "dog", False)
    second = project.tag("00.png", "Dog")
    assert tag_sets(project)["00.png"] == ("cat", "dog")
    project.undo(second)
    assert tag_sets(project)["00.png"] == ("cat",)


def test_twins_with_different_tag_sets_each_keep_their_verdict(project):
    folder = project.workspace.folder
    shutil.copy(folder / "00.png", folder / "01.png")
    write_tags(folder, {"00.png": "cat", "01.png": "owl"})
    project.answer(Finding("mismatch", "01.png", "", 1, "yes"), True)
    project.answer(Finding("mismatch", "00.png", "", 1, "yes"), False)
    assert tag_sets(project) == {"00.png": ("cat",), "01.png": ()}


def test_an_answers_file_is_sorted_and_reads_back_whole(project, tmp_path):
    project.answer(Finding("wrong", "03.png", "cat", 1, "yes"), True, replacement='=猫, "a"\nb\u2028')
    project.answer(Finding("mismatch", "02.png", "", 1, "yes"), True)
    project.answer(Finding("unusual", "02.png", "", 1, "yes"), False)
    project.undo(project.tag("00.png", "undone"))
    project.exclude("01.png")
    project.merge("dog", "hound")
    project.merge("hound", "dog")
    project.ignore("1999")
    region = {
        "image": "04.png",
        "picture": project.workspace.hashes["04.png"],
        "mask": pack_mask(np.eye(9) > 0),
    }
    project.workspace.answer_log.add(
        [Answer(about="concept", yes=True, word="owl", at_random=True, **region)]
    )
    folder, first, second = project.workspace.folder, tmp_path / "first.jsonl", tmp_path / "second.jsonl"

    run("export", folder, "--format", "answers", "--out", first)
    lines = first.read_bytes().splitlines()[1:]
    assert len(lines) == 9 and lines == sorted(lines)
    assert "Took 9 answers" in run("answer", folder, "--project", tmp_path / "new", "--from", first)[0]
    new = Project.open(folder, tmp_path / "new")
    assert set(new.workspace.answer_log.answers()) == set(project.workspace.answer_log.answers())
    assert new.workspace.corrections() == project.workspace.corrections()
    new.export(second, format="answers")
    assert second.read_bytes() == first.read_bytes()

    new.answer_from(first)
    assert new.workspace.answer_log.revision() == 1


def test_a_line_written_by_hand_needs_no_fingerprint(project, tmp_path):
    lines = [
        f'{{"about": "tag", "image": "{name}", "word": "dog", "yes": false}}' for name in ("00.png", "01.png")
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(['{"bagwise_answers": 1}', *lines]))
    assert project.answer_from(tmp_path / "own.jsonl") == 2
    assert tag_sets(project)["00.png"] == tag_sets(project)["01.png"] == ("cat",)


def test_verdicts_are_taken_all_or_none(project, tmp_path):
    rows = "finding,image,tag,suggestion,verdict\nwrong,00.PNG,cat,owl,replace\nmissing,01.png,owl,,yes\n"
    (path := tmp_path / "findings.csv").write_text(rows + "wrong,gone.png,cat,,yes\n")
    with pytest.raises(InputError, match=r"row 4.*gone\.png.*nothing was stored"):
        project.answer_from(path)
    assert not project.workspace.answer_log.answers()
    path.write_text(rows)
    assert project.answer_from(path) == 2
    assert [tag_sets(project)[name] for name in ("00.png", "01.png")] == [
        ("dog", "owl"),
        ("cat", "dog", "owl"),
    ]


@pytest.mark.parametrize(("image", "word"), [("gone.png", "cat"), ("00.png", " "), ("00.png", "\ud800")])
def test_an_answer_that_cannot_be_kept_is_refused(project, image, word):
    with pytest.raises(InputError):
        project.tag(image, word)
    assert project.workspace.answer_log.revision() == 0


def test_numpys_false_is_a_no_and_the_text_no_is_refused(project):
    project.exclude("00.png", np.False_)
    assert not project.workspace.corrections().excluded
    with pytest.raises(InputError, match="True or False"):
        project.answer(Finding("wrong", "00.png", "cat", 1, "yes"), "no")


def test_an_answers_file_keeps_the_order_of_answers_that_contradict_each_other(project, tmp_path):
    project.merge("cats", "cat")
    project.tag("00.png", "cats")
    project.tag("00.png", "cat", False)
    project.export(tmp_path / "answers.jsonl", format="answers")
    new = Project.open(project.workspace.folder, tmp_path / "new")
    new.answer_from(tmp_path / "answers.jsonl")
    assert tag_sets(new)["00.png"] == ("dog",)


def test_a_removed_spelling_takes_no_other_with_it_when_they_are_merged(project):
    write_tags(project.workspace.folder, {"00.png": "auto;car"})
    project.tag("00.png", "car")
    project.tag("00.png", "auto", False)
    project.merge("auto", "car")
    assert tag_sets(project)["00.png"] == ("car",)


def test_a_tag_removed_under_a_merge_stays_removed_without_it(project):
    write_tags(project.workspace.folder, {"00.png": "cows;hen", "01.png": "cows"})
    merge = project.merge("cows", "cow")
    project.tag("00.png", "cow", False)
    project.undo(merge)
    assert tag_sets(project) == {"00.png": ("hen",), "01.png": ("cows",)}


def two_tabs(project):
    seen = project.workspace.answer_log.revision()
    return [Answering(project.workspace, since=seen, client=tab) for tab in "ab"]


def test_of_two_answers_to_one_finding_the_second_is_refused_but_ones_own_may_be_changed(project):
    finding, (a, b) = Finding("wrong", "00.png", "dog", 1, "yes"), two_tabs(project)
    project.workspace.answer_log.by = "Ana"
    a.store(a.finding(finding, False))
    with pytest.raises(ConflictError, match=r"Ana has answered 'dog' on 00\.png otherwise"):
        b.store(b.finding(finding, True, replacement="fox"))
    assert tag_sets(project)["00.png"] == ("cat", "dog")
    a.store(a.finding(finding, True))
    assert tag_sets(project)["00.png"] == ("cat",)


def test_the_same_answer_again_changes_nothing_so_one_undo_takes_it_back(project):
    first, second = (tab.store(tab.tag("00.png", "dog", False)) for tab in two_tabs(project))
    assert second == 0
    project.undo(first)
    assert tag_sets(project)["00.png"] == ("cat", "dog")


def test_both_sides_of_a_duplicate_cannot_be_dropped(project):
    a, b = two_tabs(project)
    left, right = a.exclusion("00.png", copy_of="01.png"), b.exclusion("01.png", copy_of="00.png")
    a.store(left)
    with pytest.raises(ConflictError, match="only copy left"):
        b.store(right)
    assert project.workspace.corrections().excluded == {"00.png"}


@pytest.mark.parametrize("pair", [("01.png", "00.png"), ("00.png", "01.png")])
def test_a_confirmed_leak_leaves_the_evaluation_split(project, tmp_path, pair):
    rows = "image,tags,split\n00.png,cat,train\n01.png,cat,test\n02.png,cat,train\n"
    (project.workspace.folder / "tags.csv").write_text(rows)
    project.answer(Finding("duplicate", "02.png", "", 1, "yes", "00.png"), True)
    leak = Finding("duplicate", pair[0], "", 1, "yes", pair[1])
    project.answer(leak, True)
    assert project.export(tmp_path / "out.csv").excluded == 1
    assert "01.png" not in (tmp_path / "out.csv").read_text()
    project.answer(leak, False)
    assert not project.workspace.corrections().excluded


def test_the_log_lists_who_said_what_and_when_also_if_it_was_reversed_or_undone(project, tmp_path):
    folder, verdicts, out = project.workspace.folder, tmp_path / "verdicts.csv", tmp_path / "log.csv"
    verdicts.write_text(
        "finding,image,tag,verdict,by,note\nwrong,00.png,dog,yes,Zoë,=1+1\nwrong,01.png,dog,yes,,", "utf-8"
    )
    run("answer", folder, "--from", verdicts, "--by", "Ana")
    project.tag("00.png", "dog", note="It is behind the door")
    Project.open(folder, by="Bo").undo(project.exclude("02.png"))
    assert "4 answers" in run("export", folder, "--format", "log", "--out", out)[0]
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    me, columns = getpass.getuser(), ("by", "image", "tag", "note", "answer", "undone", "stands", "undone_by")
    assert [tuple(map(row.get, columns)) for row in rows] == [
        ("Zoë", "00.png", "dog", "'=1+1", "no", "no", "no", ""),
        ("Ana", "01.png", "dog", "", "no", "no", "yes", ""),
        (me, "00.png", "dog", "It is behind the door", "yes", "no", "yes", ""),
        (me, "02.png", "", "", "yes", "yes", "no", "Bo"),
    ]
    assert all(datetime.fromisoformat(row["time"]).tzinfo for row in rows)
