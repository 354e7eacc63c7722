from hypothesis import given
from hypothesis import strategies as st

from bagwise.core.findings import Finding
from bagwise.demo.faults import Fault, declarations, plant_faults, score

CODES = ["bikes", "cars", "fans", "guns", "wine"]
TRUTH = {f"{n}.jpg": tuple(CODES[n % 3 : n % 3 + 1 + n % 2]) for n in range(20)}
FALSE, UNDECLARED = Fault("a.jpg", hidden="guns", declared="fans"), Fault("b.jpg", hidden="wine")


def flagged(kind, image, tag="", flag="yes"):
    return Finding(kind, image, tag, 0.9, flag)


@given(st.integers(0, 1000))
def test_manifests_differ_from_the_truth_by_exactly_the_faults(seed):
    faults = plant_faults(TRUTH, CODES, each=4, seed=seed)
    declared = declarations(TRUTH, faults)
    assert sum(bool(fault.declared) for fault in faults) == 4 == len(faults) / 2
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
