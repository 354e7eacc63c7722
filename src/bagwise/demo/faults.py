"""Planting faults in manifests, and counting how many of them `check` found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagwise.core.findings import Finding

Loads = dict[str, dict[str, int]]
"""By scan, the number of pieces of each code."""

FACTORS = (2, 5)
"""A misstated amount is off by a factor in this range. Less would be a piece or two of a small load."""
UNDERSTATED = 0.75
"""Most lies about an amount lower the duty."""


class Fault(NamedTuple):
    """Goods that a manifest leaves out, passes off as something else, or gives a false amount of."""

    image: str
    hidden: str
    """The code of what is in the container."""
    declared: str = ""
    """The code that is given for it, if any. Where only the amount is false, it is the true one."""
    quantity: int = 0
    """The amount that is given."""

    @property
    def is_amount(self) -> bool:
        return self.declared == self.hidden


def plant_faults(
    truth: Loads, codes: Sequence[str], *, each: int, seed: int, contraband: str = ""
) -> list[Fault]:
    """Choose `each` undeclared items, false codes and false amounts at random, at most one per container.

    The code `contraband` is hidden first, in up to `each` containers.
    """
    rng = np.random.default_rng(seed)
    images = [str(image) for image in rng.permutation(list(truth))]
    smuggling = [image for image in images if contraband in truth[image]][:each]
    images = smuggling[::2] + [image for image in images if image not in smuggling]
    # Dropping a container's only item would leave it with no manifest, which is a different problem.
    undeclared = [image for image in images if len(truth[image]) > 1][:each]
    others = [image for image in smuggling[1::2] + images if image not in undeclared]
    hidden = {image: str(rng.choice(list(truth[image]))) for image in undeclared + others[: 2 * each]}
    hidden |= dict.fromkeys(smuggling, contraband)
    faults = [Fault(image, hidden[image]) for image in undeclared]
    for image in others[:each]:
        cover = str(rng.choice([code for code in codes if code not in (*truth[image], contraband)]))
        faults.append(Fault(image, hidden[image], cover, truth[image][hidden[image]]))
    for image in others[each : 2 * each]:
        faults.append(Fault(image, hidden[image], hidden[image], misstated(truth[image][hidden[image]], rng)))
    return sorted(faults)


def misstated(pieces: int, rng: np.random.Generator) -> int:
    factor = rng.uniform(*FACTORS)
    return int(pieces / factor) if pieces >= factor and rng.random() < UNDERSTATED else round(pieces * factor)


def declarations(truth: Loads, faults: Iterable[Fault]) -> Loads:
    """What the manifests say once the faults are in them."""
    declared = dict(truth)
    for fault in faults:
        items = truth[fault.image].items()
        told = ((fault.declared, fault.quantity) if item[0] == fault.hidden else item for item in items)
        declared[fault.image] = {code: pieces for code, pieces in told if code}
    return declared


@dataclass(frozen=True, kw_only=True)
class Score:
    found: tuple[Fault, ...]
    missed: tuple[Fault, ...]
    false_alarms: tuple[Finding, ...]


def score(findings: Iterable[Finding], faults: Sequence[Fault]) -> Score:
    """Compare the flagged findings with the faults. An unsure finding counts for nothing.

    A fault is found if a finding names its false code as wrong, its hidden code as missing or its amount as
    false, or doubts the whole of a manifest that holds a false code. Every other flagged finding is a false
    alarm, even on a faulty container, except `unusual`, which claims nothing about a manifest.
    """
    signs = {sign: fault for fault in faults for sign in _signs(fault)}
    alarms = [finding for finding in findings if finding.flagged == "yes" and finding.finding != "unusual"]
    found = {signs.get(alarm[:3]) for alarm in alarms}
    return Score(
        found=tuple(fault for fault in faults if fault in found),
        missed=tuple(fault for fault in faults if fault not in found),
        false_alarms=tuple(alarm for alarm in alarms if alarm[:3] not in signs),
    )


def _signs(fault: Fault) -> list[tuple[str, str, str]]:
    """The kind, image and tag of each finding that would be right about it."""
    if fault.is_amount:
        return [("amount", fault.image, fault.hidden)]
    false_code = [("wrong", fault.image, fault.declared), ("mismatch", fault.image, "")]
    return [("missing", fault.image, fault.hidden), *(false_code if fault.declared else ())]
