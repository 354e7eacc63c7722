"""Faults planted in a copy of some tags, and how well findings recover them."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.metrics import average_precision_score

from bagwise.core.findings import Finding
from bagwise.core.tags import TagSets
from bagwise.core.words import word_key

Fault = Literal["wrong", "confused", "missing", "mismatch"]
FAULTS: dict[Fault, str] = {
    "wrong": "a tag is replaced by any word",
    "confused": "a tag is replaced by a related word",
    "missing": "a tag is dropped",
    "mismatch": "a tag set is another image's",
}
TRIES = 50


@dataclass(frozen=True)
class Planted:
    fault: Fault
    tag_sets: TagSets
    faults: set[tuple[str, str]]
    """The (image, word) of each; the word is empty for a mismatch."""


@dataclass(frozen=True, kw_only=True)
class Recovery:
    fault: Fault
    planted: int
    average_precision: float
    """Of the ranking: 1 if every planted fault comes before everything else."""
    recall: float
    """The share of the planted faults that are flagged."""
    precision: float | None
    """The share of the flagged that were planted. The tags' own faults count against it."""
    promised: float | None
    """The mean probability of the flagged, which is near `precision` if probabilities are honest."""


def plant(truth: TagSets, fault: Fault, *, share: float, seed: int) -> Planted:
    """Spoil about `share` of the tagged images. One that cannot be spoiled in this way is left alone."""
    rng = random.Random(f"{fault} {seed}")
    images = sorted(image for image, tags in truth.items() if tags)
    carriers: dict[str, list[str]] = {}
    for image in images:
        for word in truth[image]:
            carriers.setdefault(word, []).append(image)

    def donor(own: tuple[str, ...]) -> tuple[str, ...]:
        """The tags of another image, with at least one word that `own` lacks; or none."""
        for attempt in range(TRIES):
            related = fault == "confused" and attempt < TRIES // 2
            tags = truth[rng.choice(carriers[rng.choice(own)] if related else images)]
            if _beyond(tags, own):
                return tags
        return ()

    tag_sets, faults = dict(truth), set()
    for image in rng.sample(images, min(max(round(share * len(images)), 1), len(images))):
        own = truth[image]
        lost = rng.choice(own)
        rest = tuple(word for word in own if word != lost)
        if fault == "missing":
            if rest:
                tag_sets[image] = rest
                faults.add((image, word_key(lost)))
        elif other := donor(own):
            gained = "" if fault == "mismatch" else rng.choice(_beyond(other, own))
            tag_sets[image] = (*rest, gained) if gained else other
            faults.add((image, word_key(gained)))
    return Planted(fault, tag_sets, faults)


def recovery(planted: Planted, findings: Iterable[Finding]) -> Recovery:
    """A dropped tag that is not listed at all counts as never found."""
    kind = "wrong" if planted.fault == "confused" else planted.fault
    rows = [
        ((row.image, word_key(row.tag)) in planted.faults, row.flagged == "yes", row.probability)
        for row in findings
        if row.finding == kind
    ]
    table = np.array(rows, float).reshape(-1, 3)
    hit, flagged, probability = table[:, 0] > 0, table[:, 1] > 0, table[:, 2]
    listed = min(hit.sum() / len(planted.faults), 1)
    return Recovery(
        fault=planted.fault,
        planted=len(planted.faults),
        average_precision=float(average_precision_score(hit, probability) * listed) if hit.any() else 0.0,
        recall=float(flagged[hit].mean() * listed) if hit.any() else 0.0,
        precision=float(hit[flagged].mean()) if flagged.any() else None,
        promised=float(probability[flagged].mean()) if flagged.any() else None,
    )


def _beyond(tags: tuple[str, ...], own: tuple[str, ...]) -> list[str]:
    known = set(map(word_key, own))
    return [word for word in tags if word_key(word) not in known]
