"""Patterned faults, with the real models on synthetic scans."""

import random
import shutil

import pytest

from bagwise import Project
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import draw_scans
from tests.synthetic import flagged
from tests.tiny import write_tags

KINDS = GOODS[:6]
FIRST, SECOND = "bottles of wine", "bicycles"


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    drawn = draw_scans(folder, 110, goods=KINDS)
    with Project.open(folder) as project:
        project.index()
    return folder, {name: [item.description for item in items] for name, items in drawn.items()}


def test_a_habit_and_a_swap_are_flagged_and_sound_tags_show_no_pattern(indexed, tmp_path):
    folder, truth = shutil.copytree(indexed[0], tmp_path / "scans"), indexed[1]

    def check(names, images):
        tags = {i: {names.get(w, w) if i in images else w for w in words} for i, words in truth.items()}
        write_tags(folder, {image: ";".join(sorted(words)) for image, words in tags.items()})
        faults = {(image, word) for image, words in tags.items() for word in words - set(truth[image])}
        with Project.open(folder) as project:
            findings = project.check()
        found = flagged(findings, "wrong")
        assert len(found & faults) >= 0.6 * len(faults) and len(found - faults) <= 4
        return list(findings.where(kind="confusion", flagged="yes"))

    assert not check({}, [])
    carriers = [image for image, words in truth.items() if FIRST in words and SECOND not in words]
    [habit] = check({FIRST: SECOND}, random.Random(0).sample(carriers, len(carriers) // 2))
    assert (habit.tag, habit.suggestion) == (SECOND, FIRST)
    [swap] = check({FIRST: SECOND, SECOND: FIRST}, truth)
    assert "swapped" in swap.reason

    with Project.open(folder) as project:
        project.answer(swap, False)
        assert len(project.check().where(flagged="yes", kind=["wrong", "confusion"])) <= 4
