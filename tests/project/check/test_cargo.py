"""Consignments, amounts and unknown goods: on synthetic regions, and on drawn scans with the real models."""

import csv
import shutil

import numpy as np
import pytest

from bagwise import InputError, Project
from bagwise.checking.cargo.model import CargoModel
from bagwise.core.arrays import unit
from bagwise.core.questions import Question
from bagwise.core.tags import Box
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import draw_scans
from bagwise.project.check.cargo_watch import Watch
from tests.synthetic import flagged, the, write_rows
from tests.tiny import write_tags

CODES = ["8703.23", "0303.42", "4011.10", "6911.10", "9202.90", "9302.00"]
CARS, TUNA, TYRES, TEAPOTS, GUITARS, PISTOLS = CODES
REGIONS = 24
LOOKS = unit(np.random.default_rng(99).normal(size=(len(CODES) + 4, 64)))


def loads(count, seed):
    """Honest consignments of one view, with none of the pistols."""
    rng = np.random.default_rng(seed)
    drawn = [
        {code: int(rng.integers(3, 11)) for code in rng.choice(CODES[:-1], 2, False)} for _ in range(count)
    ]
    return {f"C{seed}{number:03}": ([load], load) for number, load in enumerate(drawn)}


def port(folder, consignments):
    """Each id has its views' pieces by code, and what it declares. A piece is a region; the rest is walls."""
    names, regions = [], []
    for name, (views, _) in consignments.items():
        rng = np.random.default_rng(list(name.encode()))
        for view, load in enumerate(views):
            things = [CODES.index(code) for code, pieces in load.items() for _ in range(pieces)]
            things += rng.integers(len(CODES), len(LOOKS), REGIONS - len(things)).tolist()
            regions.append(unit(LOOKS[things] + 0.6 * unit(rng.normal(size=(REGIONS, 64)))))
            names.append(f"{name}_{view}.png")
    folder.mkdir(exist_ok=True)
    wholes = unit(
        np.sum(regions, axis=1)
        + 3 * np.array([np.random.default_rng(list(n.encode())).normal(size=64) / 8 for n in names])
    )
    np.savez(folder / "vectors.npz", names=names, vectors=wholes, regions=regions)
    rows = [(name, *item) for name, (_, items) in consignments.items() for item in items.items()]
    write_rows(folder / "manifest.csv", [("container", "hs_code", "quantity"), *rows])
    project = Project.open(folder)
    project.index(vectors=folder / "vectors.npz")
    return project


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    port(folder := tmp_path_factory.mktemp("archive"), loads(100, seed=1))
    return folder


FAULTS = {
    "AMOUNT": ([{CARS: 9, TUNA: 4}], {CARS: 3, TUNA: 4}),
    "FALSE": ([{CARS: 6, TUNA: 6}], {CARS: 6, GUITARS: 6}),
    "UNKNOWN": ([{TYRES: 6}, {TYRES: 6, PISTOLS: 5}], {TYRES: 6}),
    "UNDECLARED": ([{TYRES: 5, TEAPOTS: 7}] * 2, {TYRES: 5}),
}
HONEST = {
    "NEW": ([{TYRES: 6, PISTOLS: 5}], {TYRES: 6, PISTOLS: 5}),
    "PLAIN": ([{CARS: 5, TUNA: 7}], {CARS: 5, TUNA: 7}),
}


def lines(findings):
    return {line.consignment: line for line in findings.consignments}


def test_each_consignment_gets_one_line_and_one_reason(archive, tmp_path):
    findings = port(tmp_path, FAULTS | HONEST).check(reference=archive, consignments=tmp_path / "list.csv")
    rows = list(csv.DictReader((tmp_path / "list.csv").read_text("utf-8-sig").splitlines()))
    assert list(rows[0]) == ["consignment", "risk", "open", "reason"]
    assert [float(row["risk"]) for row in rows] == sorted(
        (line.risk for line in findings.consignments), reverse=True
    )
    assert {row["consignment"]: row["open"] for row in rows} == dict.fromkeys(FAULTS, "yes") | dict.fromkeys(
        HONEST, "no"
    )
    reasons = {row["consignment"]: row["reason"] for row in rows}
    assert reasons["AMOUNT"].startswith("Declares 3 of “8703.23”; looks like ")
    assert reasons["FALSE"] == "Declares “9202.90”, which is not seen; it looks like “0303.42”."
    assert reasons["UNDECLARED"] == "Undeclared goods that look like “6911.10”."
    assert "Nothing in the reference is like it" in reasons["UNKNOWN"]
    assert reasons["NEW"] == "Nothing is flagged, but 1 item and 1 amount could not be judged."
    assert lines(findings)["UNKNOWN"].scans == ("UNKNOWN_0.png", "UNKNOWN_1.png")
    assert flagged(findings, "unusual") == {("UNKNOWN_1.png", "")}
    assert 8 <= int(the(findings, "amount", "AMOUNT_0.png", CARS).suggestion) <= 10
    assert the(findings, "amount", "FALSE_0.png", GUITARS).flagged == "unsure"


def test_a_risk_owes_nothing_to_the_other_new_consignments_or_to_the_cache(archive, tmp_path, monkeypatch):
    together = lines(port(tmp_path / "all", FAULTS | HONEST).check(reference=archive))
    monkeypatch.setattr(CargoModel, "fit", lambda *_, **__: pytest.fail("the archive was fitted again"))
    for name in ("AMOUNT", "UNKNOWN", "PLAIN"):
        [alone] = port(tmp_path / name, {name: (FAULTS | HONEST)[name]}).check(reference=archive).consignments
        assert alone == together[name]._replace(risk=pytest.approx(together[name].risk, rel=1e-4))


def test_about_the_promised_share_of_honest_consignments_is_marked(archive, tmp_path):
    findings = port(tmp_path, loads(200, seed=2)).check(reference=archive, false_alarms=0.2)
    assert (
        0.08 < np.mean([line.open for line in findings.consignments]) < 0.3
    )  # Two standard errors, or more.
    assert "at most 20% of honest ones like the reference's 100 consignments" in findings.remarks[-1]


def test_a_promise_that_cannot_be_kept_is_not_made(archive, tmp_path):
    today = port(tmp_path, FAULTS)
    with pytest.raises(InputError, match="--reference"):
        today.check(false_alarms=0.02)
    with pytest.raises(InputError, match="between 0 and 1"):
        today.check(reference=archive, false_alarms=2)
    findings = today.check(reference=archive, false_alarms=0.001)
    assert "too small to promise 0.1% false alarms: that takes 999" in findings.remarks[-1]


def test_amounts_are_never_compared_across_units(archive, tmp_path):
    findings = port(tmp_path, {"KILOS": ([{CARS: 5}], {CARS: "7500 kg"})}).check(reference=archive)
    amount = the(findings, "amount", "KILOS_0.png")
    assert (amount.flagged, amount.suggestion) == ("unsure", "")
    assert amount.reason == "Declares 7,500 kg of “8703.23”; too few other scans declare it in kg to tell."


def test_codes_that_look_alike_are_judged_by_their_sum(archive, tmp_path):
    split = {"RIGHT": ([{CARS: 9}], {CARS: 2, "8703.24": 7}), "WRONG": ([{CARS: 4}], {CARS: 4, "8703.24": 9})}
    findings = port(tmp_path, split).check(reference=archive)
    assert flagged(findings, "amount") == {("WRONG_0.png", CARS), ("WRONG_0.png", "8703.24")}
    assert "(13 with like goods)" in findings.where(kind="amount", flagged="yes").worst(1)[0].reason


def test_without_a_reference_the_scans_vouch_for_each_other(tmp_path):
    findings = port(tmp_path, loads(100, seed=1) | FAULTS).check()
    assert {line.consignment for line in findings.consignments if line.open} == set(FAULTS)


def test_an_answer_clears_a_consignment_or_confirms_it(archive, tmp_path):
    today = port(tmp_path, FAULTS)
    findings = today.check(reference=archive)
    today.answer(the(findings, "amount", "AMOUNT_0.png", CARS), True, replacement="9")
    today.answer(the(findings, "missing", "UNDECLARED_1.png", TEAPOTS), False)
    today.answer(the(findings, "unusual", "UNKNOWN_1.png"), False)
    after = lines(today.check())
    assert after["AMOUNT"][1:4] == (1, True, "You found its manifest false, and have corrected it.")
    assert not after["UNDECLARED"].open and not after["UNKNOWN"].open


def test_the_list_is_never_written_over_a_manifest(archive, tmp_path):
    with pytest.raises(InputError):
        port(tmp_path, HONEST).check(reference=archive, consignments=tmp_path / "manifest.csv")
    assert (tmp_path / "manifest.csv").read_text().startswith("container")


@pytest.mark.parametrize(
    ("name", "message"), [("list.xlsx", "End the name in .csv"), ("findings.csv", "Name two files")]
)
def test_a_name_that_the_list_cannot_have_is_refused_before_any_work(name, message, tmp_path):
    with pytest.raises(InputError, match=message):  # The folder has no images, which would be the next error.
        Project.open(tmp_path).check(consignments=tmp_path / name, out=tmp_path / "findings.csv")


def test_a_false_item_is_one_fault_and_other_undeclared_goods_are_another(archive, tmp_path):
    load = {CARS: 6, TUNA: 6, TEAPOTS: 6}
    both = port(tmp_path, {"BOTH": ([load] * 2, {CARS: 6, GUITARS: 6})}).check(reference=archive)
    assert {kind: count for kind, count in both.summary.flagged.items() if count} == {
        "wrong": 1,
        "missing": 1,
    }
    false, undeclared = sorted(both.highlights(10), reverse=True)
    assert {false.suggestion, undeclared.tag} == {TUNA, TEAPOTS}


def test_watched_goods_under_a_false_name_are_one_fault_that_comes_first(archive, tmp_path, monkeypatch):
    watch = Watch(TUNA, "tuna", lambda regions: 20 * (regions @ LOOKS[CODES.index(TUNA)] - 0.6))
    monkeypatch.setattr(Watch, "of", lambda *_: watch)
    disguised = {"DISGUISED": ([{CARS: 6, TUNA: 6}] * 2, {CARS: 6, GUITARS: 6})}
    today = port(tmp_path, disguised | {"AMOUNT": FAULTS["AMOUNT"]})
    findings = today.check(reference=archive, watch_for="tuna")
    assert ("DISGUISED_0.png", TUNA) in flagged(findings, "missing")
    assert (findings.summary.flagged["wrong"], findings.summary.flagged["missing"]) == (1, 0)
    told = [(each.finding, each.tag, each.suggestion) for each in findings.highlights(10)]
    assert told[0] == ("wrong", GUITARS, TUNA) and "missing" not in [kind for kind, *_ in told]
    assert findings.consignments[0].reason.startswith("Watched goods")


def test_a_description_cannot_be_watched_for_in_vectors_of_ones_own(archive, tmp_path):
    with pytest.raises(InputError, match="Teach 'pistols' as a concept"):
        port(tmp_path, HONEST).check(reference=archive, watch_for="pistols")


@pytest.fixture(scope="module")
def smuggled(tmp_path_factory):
    """A drawn scan of bicycles and pistols that declares only the bicycles, and where the pistols are."""
    folder = tmp_path_factory.mktemp("smuggled")
    drawn = draw_scans(folder, 1, seed=1, goods=[kind for kind in GOODS if kind.code in ("8712.00", PISTOLS)])
    [(name, items)] = drawn.items()
    assert len(items) == 2
    write_tags(folder, {name: "bicycles"})
    Project.open(folder).index()
    boxes = np.array(next(item.boxes for item in items if item.code == PISTOLS))
    return folder, name, Box(*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0))


@pytest.mark.parametrize("known_by", ["vocabulary", "watch_for"])
def test_goods_that_the_archive_has_never_seen_are_named_and_outlined(known_by, smuggled, scans, tmp_path):
    folder, name, truth = smuggled
    vocabulary = write_rows(
        tmp_path / "words.csv",
        [("code", "description"), *((w, w) for w in ("pistols", "bananas", "guitars"))],
    )
    options = (
        {"vocabulary": vocabulary} if known_by == "vocabulary" else {"watch_for": ["pistols", "bananas"]}
    )
    findings = Project.open(shutil.copytree(folder, tmp_path / "today")).check(
        reference=scans, consignments=tmp_path / "list.csv", **options
    )
    [finding] = findings.where(kind="missing", flagged="yes")
    assert finding[1:3] == (name, "pistols")
    assert findings.explain(finding).place.overlap(truth) > 0.5
    [line] = findings.consignments
    assert line.open and line.reason.startswith("Watched" if known_by == "watch_for" else "Undeclared")


def test_a_concept_that_was_taught_in_the_reference_can_be_watched_for(smuggled, scans, tmp_path):
    folder, name, _ = smuggled
    with Project.open(scans) as archive:
        concept, tag_sets = archive.concept("kind 7"), archive.workspace.tagging.tag_sets
        for image, tags in list(tag_sets.items())[:10]:
            concept.answer(Question(image), "bicycles" in tags)
    write_tags(today := shutil.copytree(folder, tmp_path / "today"), {name: "car tyres"})
    findings = Project.open(today).check(reference=scans, watch_for="kind 7")
    assert (name, "kind 7") in flagged(findings, "missing")
    write_tags(today, {name: "bicycles"})  # The reference's word for them.
    assert (name, "kind 7") not in flagged(Project.open(today).check(), "missing")
