"""The check of boxes from end to end, on synthetic scans and with the real models."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from bagwise import Project
from bagwise.checking.boxes.checker import BoxChecker
from bagwise.core.tags import Box
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import draw_scans
from bagwise.findings.boxes import BoxFindings
from bagwise.indexing.boxes import BoxRecipe

EMPTY, OFF = Box(0.5, 0.5, 0.5, 0.75), Box(1.25, 0.5, 1.5, 0.75)


def entry(folder, image, word, box, **more):
    width, height = Image.open(folder / image).size
    place = [
        box.left * width,
        box.top * height,
        (box.right - box.left) * width,
        (box.bottom - box.top) * height,
    ]
    return {"image_id": image, "category_id": word, "bbox": place, **more}


def write_source(folder, objects):
    """`objects` are (image, word, box)."""
    source = {
        "images": [{"id": path.name, "file_name": path.name} for path in sorted(folder.glob("*.jpg"))],
        "categories": [{"id": word, "name": word} for word in sorted({word for _, word, _ in objects})],
        "annotations": [entry(folder, *each, id=id) for id, each in enumerate(objects)],
    }
    (folder / "coco.json").write_text(json.dumps(source))


def drawn(folder, count):
    scans = draw_scans(folder, count, goods=GOODS[:3])
    return [
        (name, item.description, box) for name, own in scans.items() for item in own for box in item.boxes
    ]


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """One fault of each kind, each in an image of its own, and an image with no box at all."""
    true = drawn(folder := tmp_path_factory.mktemp("boxed"), 36)
    largest = {each[0]: each for each in sorted(true, key=lambda each: each[2].area)}
    misnamed, misplaced, dropped, doubled, bare = (largest[name] for name in sorted(largest)[:5])
    wrong = misnamed[0], min({word for _, word, _ in true} - {misnamed[1]}), misnamed[2]
    left, top, right, bottom = misplaced[2]
    loose = *misplaced[:2], Box(left, (top + bottom) / 2, right, min(bottom + (bottom - top) / 3, 1))
    invalid = [doubled, (*doubled[:2], EMPTY), (*doubled[:2], OFF)]
    objects = [each for each in true if each not in (misnamed, misplaced, dropped) and each[0] != bare[0]]
    write_source(folder, objects := [*objects, wrong, loose, *invalid])
    with Project.open(folder) as project:
        project.check()
    faults = {"wrong": wrong, "loose": loose, "dropped": dropped, "bare": bare, "invalid": invalid}
    return SimpleNamespace(
        folder=folder, true=true, objects=objects, misnamed=misnamed, misplaced=misplaced, **faults
    )


@pytest.fixture
def project(checked, tmp_path, monkeypatch):
    """A copy, in which no picture may be encoded again."""
    monkeypatch.setattr(BoxRecipe, "encode", lambda *_: pytest.fail("a picture was encoded again"))
    with Project.open(shutil.copytree(checked.folder, tmp_path / "boxed")) as project:
        yield project


@pytest.fixture
def no_learning(monkeypatch):
    monkeypatch.setattr(BoxChecker, "fit", lambda *_: pytest.fail("all was learnt again"))


def row_on(findings, kind, image, word, box):
    rows = findings.where(kind=kind, image=image, word=word)
    return max(rows, key=lambda row: row.box.overlap(box))


def test_every_box_has_its_rows_and_invalid_ones_say_why(checked, project, no_learning):
    findings = project.check()
    assert findings.counts()["wrong box"] == findings.counts()["loose box"] == len(checked.objects)
    reasons = sorted(row.reason for row in findings.where(kind="invalid box", flagged="yes"))
    assert [reason.split(":")[0] for reason in reasons] == [
        "It is doubled",
        "It is empty",
        "It lies off the image.",
    ]


def test_a_wrong_class_is_told_once_with_the_better_one_and_crops_of_both(checked, project):
    findings, (image, word, box) = project.check(), checked.wrong
    [row] = findings.where(kind="wrong box", flagged="yes")
    assert (row.image, row.tag, row.suggestion) == (image, word, checked.misnamed[1])
    assert row.box == pytest.approx(box, abs=1e-3)
    assert not findings.where(kind=["wrong", "missing", "loose box"], image=image, flagged="yes")
    [tag_set] = findings.where(kind="mismatch", image=image)
    assert tag_set.flagged == "no" and "its boxes" in tag_set.reason
    explanation = findings.explain(row)
    for crops, shown in ((explanation.carriers, word), (explanation.suggested, row.suggestion)):
        assert crops
        for crop in crops:
            assert crop.image != image
            assert max(b.overlap(crop.box) for i, w, b in checked.true if (i, w) == (crop.image, shown)) > 0.9


def test_a_loose_box_comes_with_a_better_one(checked, project):
    findings, true = project.check(), checked.misplaced[2]
    row = row_on(findings, "loose box", *checked.loose)
    assert row in findings.where(kind="loose box").worst(3)
    assert findings.explain(row).place.overlap(true) > row.box.overlap(true) + 0.15


def test_missing_boxes_are_proposed_also_where_an_image_has_none(checked, project):
    findings = project.check()
    for image, word, box in (checked.dropped, checked.bare):
        assert row_on(findings, "missing box", image, word, box).box.overlap(box) > 0.5
    worst = findings.where(kind="missing box").worst(3)
    assert {row.image for row in worst} <= {checked.dropped[0], checked.bare[0]}


def test_answers_settle_their_findings_and_reach_the_export(checked, project, no_learning, tmp_path):
    findings = project.check()
    wrong = row_on(findings, "wrong box", *checked.wrong)
    missing = row_on(findings, "missing box", *checked.dropped)
    project.answer(wrong, True, replacement=wrong.suggestion)
    project.answer(missing, True)
    findings = project.check()
    assert row_on(findings, "wrong box", *checked.misnamed).flagged == "no"
    assert row_on(findings, "loose box", *checked.dropped).box == missing.box
    project.export(tmp_path / "out.json", format="coco")
    before, after = (
        json.loads(path.read_text())["annotations"]
        for path in (checked.folder / "coco.json", tmp_path / "out.json")
    )
    assert [own["category_id"] for own in after if own not in before] == [wrong.suggestion, missing.tag]


def test_no_box_is_sought_beside_a_crowd(checked, project, no_learning):
    folder, (image, word, _) = project.workspace.folder, checked.dropped
    source = json.loads((folder / "coco.json").read_text())
    source["annotations"].append(entry(folder, image, word, Box(0, 0, 0.1, 0.1), id=-1, iscrowd=1))
    (folder / "coco.json").write_text(json.dumps(source))
    findings = project.check()
    assert not findings.where(kind="missing box", image=image, word=word)
    assert len(findings.where(kind="wrong box", image=image, flagged="unsure")) == 1
    assert sum(f"“{word}” in 1 image" in remark for remark in findings.remarks) == 1


def test_a_class_that_is_not_boxed_throughout_gets_one_remark(project, monkeypatch):
    def with_sure_free_proposals(result, claimed, scores):
        """All that resembles the first class now looks just like it."""
        is_first = scores.proposals.classes == 0
        probability = np.where(is_first, 0.9, scores.proposals.probability)
        proposals = scores.proposals._replace(probability=probability, is_free=is_first)
        return BoxFindings(result, claimed, scores._replace(proposals=proposals))

    assert not any("boxed throughout" in remark for remark in project.check().remarks)
    monkeypatch.setattr("bagwise.project.check.boxes.BoxFindings", with_sure_free_proposals)
    findings = project.check()
    assert sum("is not boxed throughout" in remark for remark in findings.remarks) == 1
    assert {row.flagged for row in findings.where(kind="missing box")} == {"unsure"}


def test_a_detector_places_the_missing_box_in_a_set_of_one_class(checked, project, tmp_path):
    folder, (image, _, box) = project.workspace.folder, checked.dropped
    write_source(folder, [(name, "goods", own) for name, _, own in checked.true if own != box])
    results = [entry(folder, name, "goods", own, score=0.9) for name, _, own in checked.true]
    (tmp_path / "results.json").write_text(json.dumps(results))
    findings = project.check(probabilities=tmp_path / "results.json")
    [worst] = findings.where(kind="missing box").worst(1)
    assert worst.image == image and worst.box.overlap(box) > 0.95
    assert not findings.where(kind="wrong box", flagged="yes")


def test_too_few_boxes_are_unsure_and_it_says_so(checked, project, no_learning):
    write_source(project.workspace.folder, [*checked.true[:5], (*checked.true[0][:2], EMPTY)])
    findings = project.check()
    assert len(findings.where(kind="loose box", flagged="unsure")) == 5
    assert len(findings.where(kind="invalid box", flagged="yes")) == 1
    assert any("were not checked" in remark for remark in findings.remarks)


def test_a_set_without_boxes_pays_nothing(scans, monkeypatch):
    monkeypatch.setattr("bagwise.project.check.boxes.check_boxes", pytest.fail)
    with Project.open(scans) as project:
        assert not project.check().counts()["wrong box"]
