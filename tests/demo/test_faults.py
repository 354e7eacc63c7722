from hypothesis import given
from hypothesis import strategies as st

from bagwise.core.findings import Finding
from bagwise.demo.faults import Fault, declarations, plant_faults, score

CODES = ["bikes", "cars", "fans", "guns", "wine"]
TRUTH = {f"{n}.jpg": dict.fromkeys(CODES[n % 3 : n % 3 + 1 + n % 2], 1 + n) for n in range(20)}
FALSE, UNDECLARED = Fault("a.jpg", hidden="guns", declared="fans"), Fault("b.jpg", hidden="wine")


def flagged(kind, image, tag="", flag="yes"):
    return Finding(kind, image, tag, 0.9, flag)


@given(st.integers(0, 1000))
def test_manifests_differ_from_the_truth_by_exactly_the_faults(seed):
    faults = plant_faults(TRUTH, CODES, each=4, seed=seed)
    declared = declarations(TRUTH, faults)
    amounts, faults = ([fault for fault in faults if fault.is_amount == it] for it in (True, False))
    assert sum(bool(fault.declared) for fault in faults) == 4 == len(faults) / 2 == len(amounts)
    ratios = {(i, c): declared[i][c] / TRUTH[i][c] for i in TRUTH for c in TRUTH[i] if c in declared[i]}
    assert {item for item, ratio in ratios.items() if ratio != 1} == {fault[:2] for fault in amounts}
    assert all(ratio == 1 or ratio >= 2 or 0 < ratio <= 0.5 for ratio in ratios.values())
    assert all(declared.values())
    assert {(i, code) for i in TRUTH for code in TRUTH[i] if code not in declared[i]} == {
        (fault.image, fault.hidden) for fault in faults
    }
    assert {(i, code) for i in TRUTH for code in declared[i] if code not in TRUTH[i]} == {
        (fault.image, fault.declared) for fault in faults if fault.declared
    }


def test_a_fault_is_found_once_however_many_findings_name_it():
    findings = [
        flagged("wrong", "a.jpg", "fans"),
        flagged("missing", "a.jpg", "guns"),
        flagged("mismatch", "a.jpg"),
    ]
    result = score(findings, [FALSE, UNDECLARED])
    assert (result.found, result.missed, result.false_alarms) == ((FALSE,), (UNDECLARED,), ())


def test_the_right_container_for_the_wrong_reason_is_a_false_alarm():
    findings = (
        flagged("wrong", "a.jpg", "cars"),
        flagged("missing", "b.jpg", "guns"),
        flagged("mismatch", "b.jpg"),
    )
    result = score(findings, [FALSE, UNDECLARED])
    assert (result.found, result.false_alarms) == ((), findings)


def test_unsure_and_unusual_findings_count_for_nothing():
    result = score([flagged("missing", "b.jpg", "wine", "unsure"), flagged("unusual", "b.jpg")], [UNDECLARED])
    assert (result.found, result.false_alarms) == ((), ())


def test_a_false_amount_is_found_only_by_a_finding_about_the_amount():
    fault = Fault("c.jpg", "wine", "wine", 3)
    assert score([flagged("amount", "c.jpg", "wine")], [fault]).found == (fault,)
    assert score([flagged("wrong", "c.jpg", "wine")], [fault]).missed == (fault,)


@given(st.integers(0, 1000))
def test_contraband_is_hidden_first_and_is_never_the_cover(seed):
    faults = plant_faults(TRUTH, CODES, each=3, seed=seed, contraband="guns")
    assert sum(fault.hidden == "guns" and not fault.is_amount for fault in faults) >= 3
    assert len({fault.image for fault in faults}) == 9
    assert all(fault.is_amount or fault.declared != "guns" for fault in faults)
