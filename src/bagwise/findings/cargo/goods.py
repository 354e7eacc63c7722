"""Findings about goods that a manifest does not explain, and about those that are watched for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from bagwise.checking.cargo.model import Cargo, CargoModel, strongest
from bagwise.core.arrays import Bools, Floats, highest
from bagwise.core.bags import Bags
from bagwise.core.findings import Finding
from bagwise.core.tags import Box
from bagwise.findings.reasons import quoted
from bagwise.findings.scored import Scored
from bagwise.regions.masks import bounding_box

LISTED = 0.1
"""A lesser doubt gets neither a name nor a row."""
EXPLAINED, EXPLAINED_IF_DESCRIBED = 0.6, 0.3
"""Left-over goods are a word of the archive that would explain this share of them. One that explains less is
often only a look-alike, unless its text fits best too."""
FURTHER = 3
"""Kinds of goods that are looked for after the first. A scan's twenty regions hardly show more."""
DESCRIPTIONS = 3
"""A reason offers this many at most."""
FITS, RUNNER_UP = 2, 0.8
"""A description must fit by this many standard deviations. Others are given from this share of the best."""


class Descriptions(NamedTuple):
    """Words that unknown goods may be called, and their vectors."""

    tags: Sequence[str]
    texts: Floats


class Sighting(NamedTuple):
    """A doubt about one consignment, on the view that shows most."""

    finding: Finding
    scan: int
    place: Box | None = None
    listed: bool = False
    """Whether it is a row of the findings. If not, it still counts towards the risk."""
    watched: bool = False


@dataclass(frozen=True, kw_only=True)
class GoodsFindings:
    result: Scored
    model: CargoModel
    cargo: Cargo
    leftover: Bags
    threshold: float
    describe: Callable[[], Descriptions]
    """It is called only if there is something to name: a whole tariff takes a while to encode."""

    def unexplained(self) -> Iterator[Sighting]:
        """At least one for each consignment. Those with no manifest are for the check of tags to list."""
        for scan, doubt in self._most_doubtful(self._unexplained):
            if doubt < LISTED or not self.result.checked.claims.tagged[scan]:
                why = "something in the scan is not explained."
                yield Sighting(self._finding(scan, "", doubt, "undeclared goods", why), scan)
                continue
            yield self._left_over(scan, self.leftover[scan], doubt)
            yield from self._further(scan)

    def watched(
        self, tag: str, scores: Sequence[Floats], doubts: Floats, declared: Bools
    ) -> Iterator[Sighting]:
        """One for each consignment that has not `declared` these goods. `scores` are those of its regions."""
        for scan, doubt in self._most_doubtful(doubts):
            if not declared[scan]:
                regions = self.model.around(self.cargo, scan, scores[scan]) if doubt >= LISTED else None
                if regions is not None and self._is_something_else(scan, regions, tag):
                    continue
                listed, place = regions is not None, None if regions is None else self.box(scan, regions)
                why = f"{_what(place)} looks like {self._quoted(tag)}, which is not declared."
                yield Sighting(
                    self._finding(scan, tag, doubt, "watched goods", why), scan, place, listed, watched=True
                )

    def box(self, scan: int, regions: Bools) -> Box | None:
        labels = self.cargo.scans.labels(scan)
        return None if labels is None else bounding_box(_without_specks(regions[labels]))

    def _left_over(self, scan: int, leftover: Floats, doubt: float) -> Sighting:
        regions = self.model.around(self.cargo, scan, leftover)
        (tag, looks), place = self._named(scan, leftover, regions), self.box(scan, regions)
        why = f"nothing that is declared explains {_what(place)}. {looks}"
        return Sighting(self._finding(scan, tag, doubt, "undeclared goods", why), scan, place, listed=True)

    def _further(self, scan: int) -> Iterator[Sighting]:
        """Known goods beside the first that are left over. Unknown ones may only be more of the first."""
        leftover = self.leftover[scan]
        for _ in range(FURTHER):
            leftover = self.model.set_aside(self.cargo, scan, leftover)
            [doubt] = self.model.tail.probability(strongest([leftover])).tolist()
            if doubt <= self.threshold:
                return
            if self.model.known_as(self.cargo, scan, leftover)[1] > EXPLAINED:
                yield self._left_over(scan, leftover, doubt)

    def _finding(self, scan: int, tag: str, doubt: float, what: str, why: str) -> Finding:
        """Goods that have no name make the scan `unusual`."""
        image, is_flagged = self.result.checked.collection.names[scan], doubt > self.threshold
        reason = f"{what.capitalize()}: {why}" if is_flagged else f"Perhaps {what}: {why}"
        return Finding(
            "missing" if tag else "unusual", image, tag, doubt, "yes" if is_flagged else "no", "", reason
        )

    def _most_doubtful(self, doubts: Floats) -> Iterator[tuple[int, float]]:
        order = np.argsort(-doubts, kind="stable")
        scans = order[np.unique(self.cargo.consignments[order], return_index=True)[1]]
        return zip(scans.tolist(), doubts[scans].tolist(), strict=True)

    @cached_property
    def _unexplained(self) -> Floats:
        return self.model.tail.probability(strongest(self.leftover))

    def _is_something_else(self, scan: int, regions: Bools, tag: str) -> bool:
        """Any unknown goods fit a description better than the archive's usual regions do. Where they are
        flagged in any case, they are not called by one that fits clearly worse than another.
        """
        if self._unexplained[scan] <= self.threshold:
            return False
        tags, fit = self._descriptions
        fits = fit(self.cargo.regions(scan)[regions]).mean(axis=1)
        return tag in tags and bool(fits[tags.index(tag)] < RUNNER_UP * fits.max())

    def _named(self, scan: int, leftover: Floats, regions: Bools) -> tuple[str, str]:
        """The word for the goods in these regions, if there is one, and a sentence on what they look like."""
        word, explained = self.model.known_as(self.cargo, scan, leftover)
        tags = [] if explained > EXPLAINED else self._likeliest(scan, regions)
        first = self.result.checked.claims.column(tags[0]) if tags else -1
        if explained > (EXPLAINED_IF_DESCRIBED if first == word else EXPLAINED):
            return self.result.labels[word], f"It looks like {self._quoted(self.result.labels[word])}."
        unknown = (
            "Nothing in the reference is like it" if self.result.has_reference else "No other scan shows it"
        )
        if not tags:
            return "", f"{unknown}."
        # A word of the archive that fits by its text, but not by its look, is only the nearest that it knows.
        tag = "" if self.model.is_familiar(first) else tags[0]
        return tag, f"{unknown}; the likeliest description is {', then '.join(map(self._quoted, tags))}."

    def _likeliest(self, scan: int, regions: Bools) -> list[str]:
        """The descriptions that fit these regions well, other than the declared ones."""
        claims, (tags, fit) = self.result.checked.claims, self._descriptions
        fits, declared = (
            fit(self.cargo.regions(scan)[regions]).mean(axis=1),
            set(map(claims.column, claims.tags(scan))),
        )
        best = [
            at
            for at in highest(fits, DESCRIPTIONS + len(declared))
            if claims.column(tags[at]) not in declared
        ]
        return [tags[at] for at in best[:DESCRIPTIONS] if fits[at] > max(FITS, RUNNER_UP * fits[best[0]])]

    @cached_property
    def _descriptions(self) -> tuple[Sequence[str], Callable[[Floats], Floats]]:
        tags, texts = self.describe()
        return tags, self.model.describing(texts)

    def _quoted(self, tag: str) -> str:
        return quoted(self.result.checked.claims.vocabulary, tag)


def _what(place: Box | None) -> str:
    if place is None:
        return "what the scan shows"
    if place.right - place.left > 2 / 3:
        return "what lies across the scan"
    return (
        f"what is {('on the left', 'in the middle', 'on the right')[int(1.5 * (place.left + place.right))]}"
    )


def _without_specks(mask: Bools) -> Bools:
    """A region gathers like cells from all over a scan, and a stray one would stretch the outline."""
    parts, _ = ndimage.label(mask, np.ones((3, 3)))
    sizes = np.bincount(parts.ravel())
    return np.asarray(mask & (4 * sizes > sizes[1:].max())[parts])
