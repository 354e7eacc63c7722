import pandas as pd
import pytest

from bagwise import InputError
from tests.synthetic import flagged
from tests.tiny import read_tags


def test_tags_may_be_a_dict_or_a_data_frame(world, tmp_path):
    world.spoil(0)
    expected = list(world.check())
    (world.folder / "tags.csv").unlink()
    joined = pd.DataFrame({"file": world.names, "labels": [";".join(words) for words in world.tags.values()]})
    one_hot = joined.set_index("file")["labels"].str.get_dummies(";").rename_axis(None)
    for tags in (world.tags, joined):
        assert list(world.project.check(tags)) == expected
    assert flagged(world.project.check(one_hot), "wrong") == flagged(world.project.check(world.tags), "wrong")

    world.project.tag(world.names[1], "zebra")
    world.project.export(tmp_path / "out.csv")
    assert read_tags(tmp_path / "out.csv")[world.names[1]] == ";".join([*world.tags[world.names[1]], "zebra"])
    with pytest.raises(InputError, match="not a list"):
        world.project.check(["cat"])


def test_the_threshold_moves_flags_and_nothing_else(world):
    world.spoil(0)
    usual = {row[:3]: row.probability for row in world.check()}
    for threshold in (0.001, 0.9999999):
        rows = list(world.check(threshold=threshold))
        assert {row[:3]: row.probability for row in rows} == usual
        judged = (row for row in rows if row.finding in ("wrong", "missing", "mismatch"))
        assert all((row.flagged == "yes") == (row.probability > threshold) for row in judged)
    with pytest.raises(InputError, match="under 1"):
        world.check(threshold=80)


def test_only_keeps_some_kinds_and_the_summary_stays_true(world):
    world.spoil(0)
    findings = world.check(only="duplicate")
    assert not findings.where(kind="wrong") and findings.summary.tags == sum(map(len, world.tags.values()))
    assert str(findings.summary).endswith("No duplicate is flagged.")
    with pytest.raises(InputError, match="no kind of finding called 'wrongg'"):
        findings.where(kind="wrongg")


def test_the_lookalikes_shown_are_those_that_the_reason_counts(world):
    findings = world.check()
    for finding in findings.where(kind="wrong").worst(20):
        shown = findings.explain(finding).lookalikes
        count = sum(finding.tag in example.tags for example in shown)
        assert f"{count or 'none'} of the {len(shown)} most similar" in finding.reason.lower()
