"""Faults planted in a copy of some tags, and how well findings recover them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.metrics import average_precision_score

from bagwise.core.findings import Finding, Kind
from bagwise.core.tags import TagSets
from bagwise.core.words import word_key

Fault = Literal["wrong", "confused", "habit", "swap", "missing", "mismatch"]
FAULTS: dict[Fault, str] = {
    "wrong": "a tag is replaced by any word",
    "confused": "a tag is replaced by a related word",
    "habit": "a word is often called by another",
    "swap": "two words are swapped throughout",
    "missing": "a tag is dropped",
    "mismatch": "a tag set is another image's",
}
TRIES = 50
"""A draw that fails this often has next to nothing to choose from."""
COMMON = 15
"""A pattern needs a word with about so many images."""
HABIT_SHARES = (0.2, 0.6)
"""From a slip that recurs to a name that is used more often than the right one."""


@dataclass(frozen=True)
class Planted:
    fault: Fault
    tag_sets: TagSets
    faults: set[tuple[str, str]]
    """The (image, word) of each; the word is empty for a mismatch."""

    @property
    def kind(self) -> Kind:
        """The kind of finding that should tell of them."""
        return self.fault if self.fault in ("missing", "mismatch") else "wrong"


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
    donors = _Donors(truth, rng)
    count = min(max(round(share * len(donors.images)), 1), len(donors.images))
    if fault in ("habit", "swap"):
        return _patterned(truth, fault, donors.carriers, count, rng)
    tag_sets, faults = dict(truth), set()
    for image in rng.sample(donors.images, count):
        own = truth[image]
        lost = rng.choice(own)
        rest = tuple(word for word in own if word != lost)
        if fault == "missing":
            if rest:
                tag_sets[image] = rest
                faults.add((image, word_key(lost)))
        elif other := donors.tags_for(own, related=fault == "confused"):
            gained = "" if fault == "mismatch" else rng.choice(_beyond(other, own))
            tag_sets[image] = (*rest, gained) if gained else other
            faults.add((image, word_key(gained)))
    return Planted(fault, tag_sets, faults)


def _patterned(
    truth: TagSets, fault: Fault, carriers: Mapping[str, list[str]], count: int, rng: random.Random
) -> Planted:
    """Mix up pairs of common words that seldom share an image, until there are `count` faults."""
    words = [word for word in sorted(carriers) if len(carriers[word]) >= COMMON]
    rng.shuffle(words)
    tag_sets, faults = dict(truth), set[tuple[str, str]]()

    def rename(word: str, other: str, share: float) -> None:
        images = [image for image in carriers[word] if other not in truth[image]]
        for image in rng.sample(images, round(share * len(images))):
            tag_sets[image] = tuple(other if tag == word else tag for tag in tag_sets[image])
            faults.add((image, word_key(other)))

    while words and len(faults) < count:
        word = words.pop()
        own = set(carriers[word])
        other = next((each for each in words if len(own.intersection(carriers[each])) < len(own) / 10), "")
        if other:
            words.remove(other)
            rename(word, other, 1 if fault == "swap" else rng.uniform(*HABIT_SHARES))
            rename(other, word, 1 if fault == "swap" else 0)
    return Planted(fault, tag_sets, faults)


def recovery(planted: Planted, findings: Iterable[Finding]) -> Recovery:
    """A dropped tag that is not listed at all counts as never found."""
    rows = [row for row in findings if row.finding == planted.kind]
    hit = np.array([(row.image, word_key(row.tag)) in planted.faults for row in rows], bool)
    flagged = np.array([row.flagged == "yes" for row in rows], bool)
    probability = np.array([row.probability for row in rows])
    listed = min(hit.sum() / len(planted.faults), 1)
    return Recovery(
        fault=planted.fault,
        planted=len(planted.faults),
        average_precision=float(average_precision_score(hit, probability) * listed) if hit.any() else 0.0,
        recall=float(flagged[hit].mean() * listed) if hit.any() else 0.0,
        precision=float(hit[flagged].mean()) if flagged.any() else None,
        promised=float(probability[flagged].mean()) if flagged.any() else None,
    )


class _Donors:
    """The tagged images, from whose tag sets wrong words are drawn."""

    def __init__(self, truth: TagSets, rng: random.Random) -> None:
        self._truth, self._rng = truth, rng
        self.images = sorted(image for image, tags in truth.items() if tags)
        self.carriers: dict[str, list[str]] = defaultdict(list)
        for image in self.images:
            for word in truth[image]:
                self.carriers[word].append(image)

    def tags_for(self, own: tuple[str, ...], *, related: bool) -> tuple[str, ...]:
        """A tag set with a word that `own` lacks, or none. A related one shares a word, if any does."""
        for attempt in range(TRIES):
            sharing = related and attempt < TRIES // 2
            images = self.carriers[self._rng.choice(own)] if sharing else self.images
            tags = self._truth[self._rng.choice(images)]
            if _beyond(tags, own):
                return tags
        return ()


def _beyond(tags: tuple[str, ...], own: tuple[str, ...]) -> list[str]:
    known = set(map(word_key, own))
    return [word for word in tags if word_key(word) not in known]
