from dataclasses import replace

import numpy as np
import pytest

from bagwise import Findings
from tests.synthetic import flagged, indexed, the, things_of, vectors_of, write_rows

# Each thing has its own look. The two codes of laptops share one; those of cars do not.
GOODS = [
    [("8471.30", "laptops"), ("8471.41", "desktops")],
    [("8703.23", "cars")],
    [("8703.10", "snowmobiles")],
    [("0303.42", "tuna")],
    [("9302.00", "pistols")],
    [("4011.10", "tyres")],
    [("6911.10", "teapots")],
    [("9202.90", "guitars")],
]
LAPTOPS, CARS, SNOWMOBILES, TUNA, PISTOLS, TYRES, TEAPOTS, GUITARS = range(8)
ORDINARY = {
    f"A{number:03}": ([things], [GOODS[thing][number % len(GOODS[thing])] for thing in things])
    for number, things in enumerate(things_of(200, kinds=8, each=(1, 2)))
}


def port(folder, consignments):
    """`consignments` gives each id the things in each of its views, and the items of its manifest."""
    scans = {
        f"{name}_view{view}.png": things
        for name, (views, _) in consignments.items()
        for view, things in enumerate(views)
    }
    seed = len(consignments) > 100
    project = indexed(folder, list(scans), vectors_of(list(scans.values()), seed=int(seed), noise=0.8))
    rows = [(name, *item) for name, (_, items) in consignments.items() for item in items]
    write_rows(folder / "manifest.csv", [("container", "hs_code", "description"), *rows])
    return project


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    port(folder, ORDINARY)
    return folder


def test_a_false_and_an_undeclared_item(archive, tmp_path):
    faults = {
        "FALSE": ([[PISTOLS, TYRES]], [("6911 10 0000", "teapots"), ("4011.10", "tyres")]),
        "QUIET": ([[TUNA, GUITARS]], [("9202.90", "guitars")]),
    }
    findings = port(tmp_path, faults).check(reference=archive)
    false = the(findings, "wrong", "FALSE_view0.png", "691110")
    assert (false.tag, false.flagged, false.suggestion) == ("6911 10 0000", "yes", "9302.00")
    assert false.reason.endswith("“teapots”; “pistols” fits better (judged at heading 6911).")
    undeclared = the(findings, "missing", "QUIET_view0.png", "030342")
    assert undeclared.flagged == "yes" and undeclared.reason.startswith("Undeclared goods: ")
    assert "1 false item" in str(findings.summary)

    findings.to_html(tmp_path / "report.html")
    assert "“Judged at heading" in findings.remarks[1] and "FALSE" in (tmp_path / "report.html").read_text(
        "utf-8"
    )


def test_undeclared_goods_that_make_a_manifest_look_like_anothers_are_one_fault(archive, tmp_path):
    today = port(tmp_path, {"QUIET": ([[TUNA, GUITARS]], [("9202.90", "guitars")])})
    result = today.check(reference=archive).result
    findings = Findings(replace(result, scores=replace(result.scores, mismatch=np.array([0.9]))))
    assert flagged(findings, "mismatch") and flagged(findings, "missing")
    assert [row.finding for row in findings.highlights(5)] == ["missing"]
    assert sum(findings.summary.flagged.values()) == 1


def test_each_code_is_judged_as_finely_as_the_scans_allow(tmp_path):
    findings = port(tmp_path, ORDINARY).check()
    levels = {row.tag: row.reason.rpartition("(")[2] for row in findings.where(kind="wrong")}
    assert levels["8471.30"] == levels["8471.41"] == "judged at heading 8471)."
    assert levels["8703.10"] == "judged at subheading 870310)."
    assert not findings.where(kind=["wrong", "missing"], flagged="yes")


@pytest.mark.parametrize("declared", ["8703.23", "8703.99", "8703", "87"])
def test_a_sibling_or_a_part_of_a_declared_code_is_not_undeclared(archive, tmp_path, declared):
    today = port(tmp_path, {"X1": ([[SNOWMOBILES, TUNA]], [(declared, "vehicles")])})
    first, *others = today.check(reference=archive).where(kind="missing")
    assert first.tag == "0303.42"
    assert not any(row.tag.startswith("87") for row in others)


def test_a_code_never_seen_borrows_from_its_parent_and_its_siblings(archive, tmp_path):
    consignments = {
        "X1": ([[LAPTOPS]], [("8471.50", "servers")]),
        "X2": ([[TUNA]], [("8471.50", "servers")]),
        "X3": ([[CARS]], [("8703.80", "electric cars")]),
        "X4": ([[TUNA]], [("8703.80", "electric cars")]),
        "X5": ([[TUNA]], [("7108.12", "gold")]),
    }
    findings = port(tmp_path, consignments).check(reference=archive)
    servers, not_servers, cars, not_cars, gold = (
        the(findings, "wrong", f"{name}_view0.png") for name in consignments
    )
    assert (servers.flagged, not_servers.flagged, cars.flagged, gold.flagged) == ("no", "yes", "no", "unsure")
    assert not_cars.probability > 5 * cars.probability


def test_a_heading_is_judged_by_the_subheadings_of_the_reference(archive, tmp_path):
    items = [("8703", "vehicles"), ("4011.10", "tyres")]
    today = port(tmp_path, {"X1": ([[SNOWMOBILES, TYRES]], items), "X2": ([[TUNA, TYRES]], items)})
    false, true = today.check(reference=archive).where(kind="wrong", word="8703")
    assert (false.image, true.flagged) == ("X2_view0.png", "no")
    assert false.probability > 10 * true.probability


def test_a_code_never_seen_scores_the_same_whatever_else_is_declared(archive, tmp_path):
    alone = {"X1": ([[CARS]], [("8703.80", "electric cars")])}
    others = {"X2": ([[CARS]], [("8703.23", "cars")])}
    scores = [
        the(port(tmp_path / name, day).check(reference=archive), "wrong", "X1_view0.png").probability
        for name, day in [("alone", alone), ("together", alone | others)]
    ]
    assert scores[0] == pytest.approx(scores[1], rel=1e-3)


def test_the_views_of_a_consignment_are_judged_together(archive, tmp_path):
    consignments = {
        "HIDDEN": ([[TYRES], [TYRES, TUNA]], [("4011.10", "tyres"), ("0303.42", "tuna")]),
        "QUIET": ([[TYRES], [TYRES, PISTOLS]], [("4011.10", "tyres")]),
        "FALSE": ([[CARS, TUNA], [CARS, TUNA]], [("8703.23", "cars"), ("9202.90", "guitars")]),
    }
    findings = port(tmp_path, consignments).check(reference=archive)
    assert flagged(findings, "wrong") == {("FALSE_view0.png", "9202.90"), ("FALSE_view1.png", "9202.90")}
    first, second = findings.where(kind="wrong", word="0303.42")
    assert first._replace(image="", reason="") == second._replace(image="", reason="")
    told = {(row.finding, row.image, row.tag) for row in findings.highlights(10) if row.tag}
    assert told == {("wrong", "FALSE_view1.png", "9202.90"), ("missing", "QUIET_view1.png", "9302.00")}
    assert "of 5 declared items" in str(findings.summary) and "1 false item," in str(findings.summary)
    assert not findings.where(kind="duplicate", flagged="yes")


def test_goods_that_only_the_reference_names_can_be_shown_and_answered(archive, tmp_path):
    today = port(tmp_path, {"X1": ([[TYRES, PISTOLS]], [("4011.10", "tyres")])})
    findings = today.check(reference=archive)
    [finding] = findings.where(kind="missing", flagged="yes")
    assert findings.describe(finding.tag) == "pistols"
    assert findings.explain(finding).carriers
    for right in (True, False):
        today.answer(finding, right)
        assert not flagged(today.check(), "missing")


def test_unmatched_scans_and_manifests_are_listed(tmp_path, caplog):
    unmatched = {"NOSCAN": ([], [("4011.10", "tyres")]), "NOPAPERS": ([[PISTOLS]], [])}
    findings = port(tmp_path, ORDINARY | unmatched).check()
    findings.to_html(tmp_path / "report.html")
    for text in (caplog.text, (tmp_path / "report.html").read_text("utf-8")):
        assert "NOSCAN" in text and "NOPAPERS_view0.png" in text
    assert "no manifest for 1 scan" in str(findings.summary)
    assert flagged(findings, "missing") == {("NOPAPERS_view0.png", "9302.00")}


def test_a_vocabulary_gives_the_descriptions_and_long_ones_are_cut(archive, tmp_path):
    rows = [("code", "description"), ("401110", "Rubber; new pneumatic tyres" + ", of a kind" * 30)]
    vocabulary = write_rows(tmp_path / "hs.csv", rows)
    today = port(tmp_path / "today", {"X1": ([[TUNA]], [("4011.10", "things")])})
    reason = the(today.check(reference=archive, vocabulary=vocabulary), "wrong", "X1_view0.png").reason
    assert "“Rubber; new pneumatic tyres" in reason and len(reason) < 170


def test_codes_are_ignored_however_they_are_spelled(tmp_path):
    findings = port(tmp_path, ORDINARY).check(ignore=["401110", "8703.*"])
    assert not {row.tag for row in findings} & {"4011.10", "8703.23", "8703.10"}


def test_evaluate_counts_each_consignment_once(tmp_path):
    two_views = {name: (views * 2, items) for name, (views, items) in ORDINARY.items()}
    wrong, *_, missing, _ = port(tmp_path, two_views).evaluate()
    assert wrong.planted == 20
    assert np.min([wrong.recall, wrong.precision, missing.average_precision]) > 0.7
