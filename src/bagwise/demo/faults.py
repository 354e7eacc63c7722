"""Planting faults in manifests, and counting how many of them `check` found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagwise.core.findings import Finding
from bagwise.core.tags import TagSets


class Fault(NamedTuple):
    """Goods that a manifest leaves out, or passes off as something else."""

    image: str
    hidden: str
    """The code of what is in the container."""
    declared: str = ""
    """The false code given in its place, if any."""


def plant_faults(truth: TagSets, codes: Sequence[str], *, each: int, seed: int) -> list[Fault]:
    """Choose `each` undeclared and `each` falsely declared items at random, at most one per container."""
    rng = np.random.default_rng(seed)
    images = [str(image) for image in rng.permutation(list(truth))]
    # Dropping a container's only item would leave it with no manifest, which is a different problem.
    undeclared = [image for image in images if len(truth[image]) > 1][:each]
    false = [image for image in images if image not in undeclared][:each]
    faults = []
    for image in sorted(undeclared + false):
        cover = rng.choice([code for code in codes if code not in truth[image]]) if image in false else ""
        faults.append(Fault(image, str(rng.choice(truth[image])), str(cover)))
    return faults


def declarations(truth: TagSets, faults: Iterable[Fault]) -> TagSets:
    """What the manifests say once the faults are in them."""
    declared = dict(truth)
    for fault in faults:
        codes = (fault.declared if code == fault.hidden else code for code in truth[fault.image])
        declared[fault.image] = tuple(filter(None, codes))
    return declared


@dataclass(frozen=True, kw_only=True)
class Score:
    found: tuple[Fault, ...]
    missed: tuple[Fault, ...]
    false_alarms: tuple[Finding, ...]


def score(findings: Iterable[Finding], faults: Sequence[Fault]) -> Score:
    """Compare the flagged findings with the faults. An unsure finding counts for nothing.

    A fault is found if a finding names its false code as wrong or its hidden code as missing, or doubts
    the whole of a manifest that holds a false code. Every other flagged finding is a false alarm, even
    on a faulty container, except `unusual`, which claims nothing about a manifest.
    """
    signs = {("missing", fault.image, fault.hidden): fault for fault in faults}
    for fault in faults:
        if fault.declared:
            signs["wrong", fault.image, fault.declared] = signs["mismatch", fault.image, ""] = fault
    alarms = [finding for finding in findings if finding.flagged == "yes" and finding.finding != "unusual"]
    found = {signs.get(alarm[:3]) for alarm in alarms}
    return Score(
        found=tuple(fault for fault in faults if fault in found),
        missed=tuple(fault for fault in faults if fault not in found),
        false_alarms=tuple(alarm for alarm in alarms if alarm[:3] not in signs),
    )
