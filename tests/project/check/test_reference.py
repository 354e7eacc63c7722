import logging
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from bagwise import InputError, Project
from tests.processes import run
from tests.synthetic import World, flagged, indexed, the
from tests.tiny import write_tags

LEARNING = "Learning from the reference"


@pytest.fixture
def new(tmp_path):
    return World(tmp_path / "new", 20, seed=1)


@pytest.fixture
def refits(caplog):
    """Says whether a call fitted the reference."""
    caplog.set_level(logging.INFO, "bagwise")

    def during(call, **options):
        caplog.clear()
        call(**options)
        return LEARNING in caplog.text

    return during


def test_new_images_are_judged_and_explained_by_the_reference(world, new):
    image, wrong, right = new.spoil(0)
    findings = new.check(reference=world.folder)
    assert flagged(findings, "wrong") == {(image, wrong)}
    explanation = findings.explain(the(findings, "wrong", image, wrong))
    assert explanation.finding.suggestion == right
    assert all(each.reference and each.image in world.tags for each in explanation.lookalikes)


def test_an_images_scores_do_not_depend_on_the_other_new_ones(world, new, tmp_path):
    for number in range(12):
        image, *_ = new.spoil(number)
    new.tags[image].append("never seen")
    new.tags[new.names[0]].append("also new")
    together = new.check(reference=world.folder).where(image=image)
    project = indexed(tmp_path / "alone", [image], new.vectors[[11]])
    write_tags(tmp_path / "alone", {image: ";".join(new.tags[image])})
    alone = project.check(reference=world.folder)
    assert [row._replace(probability=0) for row in alone] == [row._replace(probability=0) for row in together]
    assert [row.probability for row in alone] == pytest.approx(
        [row.probability for row in together], rel=1e-3
    )


def test_another_process_remembers_the_reference_and_does_not_fit_it_again(world, new, tmp_path):
    new.check(reference=world.folder).to_csv(tmp_path / "first.csv")
    _, errors = run("check", new.folder, "--out", tmp_path / "second.csv")
    assert "Judging against the reference" in errors and LEARNING not in errors
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "second.csv").read_bytes()


def test_a_reference_is_fitted_again_when_it_changes_and_only_then(world, new, refits):
    assert refits(new.check, reference=world.folder)
    assert not refits(new.check)
    world.save()
    assert not refits(new.check)
    world.spoil(0)
    world.save()
    assert refits(new.check)
    world.project.tag(world.names[1], world.absent_word(world.names[1]))
    assert refits(new.check)
    np.savez(world.folder / "vectors.npz", names=world.names[1:], vectors=world.vectors[1:])
    assert refits(new.check)
    assert refits(new.check, ignore=["cat"])


def test_a_reference_of_images(scans, tmp_path, refits):
    first, second, third = sorted(scans.glob("*.jpg"))[:3]
    (today := tmp_path / "today").mkdir()
    shutil.copy(first, today / second.name)
    project = Project.open(today)
    assert refits(project.check, reference=scans)
    findings = project.check()
    copy = the(findings, "duplicate", second.name)
    assert (copy.suggestion, copy.flagged) == (first.name, "yes")
    assert findings.explain(copy).lookalikes[0].reference

    with Image.open(third) as image:
        edited = ImageOps.flip(image)
    edited.save(third)
    assert refits(project.check)
    third.unlink()
    assert refits(project.check)
    assert not refits(Project.open(today).check)


def test_a_twin_among_the_new_is_not_taken_for_its_namesake_in_the_reference(world, new, tmp_path):
    project = indexed(tmp_path / "twins", world.names[:2], new.vectors[[0, 0]])
    findings = project.check(reference=world.folder)
    [twin] = findings.explain(the(findings, "duplicate", world.names[1])).lookalikes
    assert (twin.image, twin.reference) == (world.names[0], False)


def test_a_word_that_is_ignored_or_merged_here_is_not_proposed_from_the_reference(world, new):
    assert new.check(reference=world.folder).where(word="cat", kind="wrong")
    new.project.ignore("cat")
    new.project.merge("dog", "hound")
    assert not {word for row in new.check() for word in (row.tag, row.suggestion)} & {"cat", "dog"}


def test_a_reference_can_be_forgotten_even_when_it_is_gone(world, new):
    new.check(reference=world.folder)
    shutil.rmtree(world.folder)
    with pytest.raises(InputError, match="--no-reference"):
        new.check()
    assert not new.check(reference=False).result.has_reference
    assert not new.check().result.has_reference


def test_an_unfit_reference_is_refused_and_not_remembered(world, new, tmp_path):
    (new.folder / "inner").mkdir()
    (world.folder / "tags.csv").unlink()
    unfit = [
        ({"reference": new.folder}, "overlap"),
        ({"reference": new.folder / "inner"}, "overlap"),
        ({"reference": tmp_path}, "overlap"),
        ({"reference": tmp_path / "typo"}, "no folder"),
        ({"reference": world.folder}, "has no tags"),
        ({"reference_tags": new.folder / "tags.csv"}, "need --reference"),
    ]
    for options, cause in unfit:
        with pytest.raises(InputError, match=cause):
            new.check(**options)
    assert not new.check().result.has_reference


def test_other_vectors_than_the_references_are_refused(world, tmp_path):
    with pytest.raises(InputError, match="another kind of vectors"):
        indexed(tmp_path / "narrow", ["a.jpg"], np.ones((1, 5))).check(reference=world.folder)
    np.savez(tmp_path / "v.npz", names=["a.jpg"], vectors=world.vectors[:1], regions=np.ones((1, 2, 5)))
    project = Project.open(tmp_path / "narrow")
    project.index(vectors=tmp_path / "v.npz")
    with pytest.raises(InputError, match="another kind of vectors"):
        project.check()
