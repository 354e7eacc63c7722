"""The caption check with the real models, on synthetic drawings of coloured shapes."""

import csv
import shutil
from itertools import product

import pytest
from PIL import Image, ImageDraw

from bagwise import Project
from bagwise.encoders import loaded

COLOURS, SHAPES = ("red", "blue", "green", "yellow", "purple"), ("circle", "square", "triangle")
RIGHT = {
    f"{colour}-{shape}.png": f"A {colour} {shape} on white paper."
    for colour, shape in product(COLOURS, SHAPES)
}
FILLER = "It was drawn for Marie on a Monday, and it is one of the few that she has had with her. " * 4


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    for at, (colour, shape) in enumerate(product(COLOURS, SHAPES)):
        image, circle = Image.new("RGB", (224, 224), "white"), (70 + 6 * at, 80 + at * 37 % 70, 60)
        sides = {"circle": 60, "square": 4, "triangle": 3}[shape]
        ImageDraw.Draw(image).regular_polygon(circle, sides, fill=colour)
        image.save(folder / f"{colour}-{shape}.png")
    with Project.open(folder) as project:
        project.index()
    return folder


@pytest.fixture
def captioned(indexed, tmp_path):
    def opened(changes):
        folder = shutil.copytree(indexed, tmp_path / "shapes")
        with (folder / "captions.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("image", "caption"), *(RIGHT | changes).items()])
        return Project.open(folder)

    return opened


def test_right_captions_each_get_their_rows_and_no_flag(captioned):
    with captioned({}) as project:
        findings = project.check().where(kind=["wrong", "wrong phrase"])
    assert {(row.finding, row.image, row.tag) for row in findings} == {
        (kind, *pair) for kind in ("wrong", "wrong phrase") for pair in RIGHT.items()
    }
    assert {row.flagged for row in findings} == {"no"}


def test_the_wrong_word_is_named_and_an_export_changes_only_it(captioned, tmp_path):
    with captioned({"red-circle.png": "A Rembrandt: a green circle on white paper."}) as project:
        findings = project.check()
        [worst] = findings.where(kind="wrong phrase", flagged="yes")
        assert worst.image == "red-circle.png" and worst.suggestion == worst.phrase.replace("green", "red")
        explanation = findings.explain(worst)
        assert worst.tag[slice(*explanation.span)] == worst.phrase
        assert {own.image[:4] for own in explanation.suggested} == {"red-"}
        project.answer(worst, True, replacement=worst.suggestion)
        assert not project.check().where(kind=["wrong", "wrong phrase"], flagged="yes")
        project.export(tmp_path / "out.csv", format="table")
        source = (project.workspace.folder / "captions.csv").read_text()
    assert (tmp_path / "out.csv").read_text() == source.replace("a green circle", "a red circle")


def test_a_word_far_into_a_long_caption_is_still_read(captioned):
    with captioned({"blue-square.png": f"{FILLER * 2}It is a yellow square on white paper."}) as project:
        [worst] = project.check().where(kind="wrong phrase").worst(1)
    assert (worst.image, "yellow" in worst.phrase, "blue" in worst.suggestion) == (
        "blue-square.png",
        True,
        True,
    )


def test_two_captions_on_each_others_images_are_swapped(captioned):
    first, second = "red-circle.png", "blue-triangle.png"
    with captioned({first: RIGHT[second], second: RIGHT[first]}) as project:
        findings = project.check()
    rows = {row.image: row for row in findings.where(kind="wrong", flagged="yes")}
    assert not findings.where(kind="wrong phrase", flagged="yes")
    assert {image: row.suggestion for image, row in rows.items()} == {
        own: RIGHT[own] for own in (first, second)
    }
    assert f"swapped with the caption of {second}" in rows[first].reason


def test_what_cannot_be_seen_or_read_is_not_judged(captioned):
    odd = {
        "red-circle.png": "Marie and Pierre in May 1987",
        "red-square.png": "Красный квадрат на белой бумаге",
        "blue-square.png": "Un carré bleu sur du papier blanc",
    }
    with captioned(odd) as project:
        findings = project.check()
    assert {row.image for row in findings.where(kind="wrong", flagged="unsure")} == set(odd)
    assert "3 captions" in " ".join(findings.remarks)


def test_made_up_words_are_told_from_rare_ones():
    words = ["sks", "ohwx", "zwx", "dog", "snowboarder", "frisbee", "wetsuit"]
    assert list(filter(loaded.minilm().is_english, words)) == words[3:]


def test_captions_that_have_all_slipped_are_unsure_and_no_all_clear(captioned):
    texts = list(RIGHT.values())
    with captioned(dict(zip(RIGHT, texts[4:] + texts[:4], strict=True))) as project:
        findings = project.check()
    assert {row.flagged for row in findings.where(kind="wrong")} == {"unsure"}
    assert "most are on the wrong image" in " ".join(findings.remarks)


def test_a_lone_caption_is_judged(captioned):
    with captioned(dict.fromkeys(list(RIGHT)[1:], "")) as project:
        [row] = project.check().where(kind="wrong")
    assert (row.image, row.flagged) == ("red-circle.png", "no")
