import shutil

import numpy as np
import pytest

from bagwise import Finding, InputError, Project
from bagwise.core.answers import Answer, pack_mask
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
        "picture": project.workspace.pictures["04.png"],
        "mask": pack_mask(np.eye(9) > 0),
    }
    project.workspace.records.add([Answer(about="concept", yes=True, word="owl", at_random=True, **region)])
    folder, first, second = project.workspace.folder, tmp_path / "first.jsonl", tmp_path / "second.jsonl"

    run("export", folder, "--format", "answers", "--out", first)
    lines = first.read_bytes().splitlines()[1:]
    assert len(lines) == 9 and lines == sorted(lines)
    assert "Took 9 answers" in run("answer", folder, "--project", tmp_path / "new", "--from", first)[0]
    new = Project.open(folder, tmp_path / "new")
    assert set(new.workspace.records.answers()) == set(project.workspace.records.answers())
    assert new.workspace.corrections() == project.workspace.corrections()
    new.export(second, format="answers")
    assert second.read_bytes() == first.read_bytes()

    new.answer_from(first)
    assert new.workspace.records.revision() == 1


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
    assert not project.workspace.records.answers()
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
    assert project.workspace.records.revision() == 0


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
