"""Findings about whole images: copies, and images that are unlike the rest or spoilt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bagwise.checking.alignment import same_picture
from bagwise.checking.duplicates import Copies, originals, tagged_alike
from bagwise.checking.quality import find_defects
from bagwise.core.findings import Explanation, Finding, Flag, Section
from bagwise.findings.explain import examples, explain_image
from bagwise.findings.kinds import TERMS, domain_of
from bagwise.findings.reasons import SETTLED
from bagwise.findings.rows import Cause
from bagwise.findings.scored import NamedImages, Scored

ODDEST = 0.98
"""Images from this rank on are listed, or the three oddest if that is more."""
STRANGE = 0.45
"""An image is flagged if it is less like its nearest images than this share of what is usual."""
ENOUGH_TO_BE_ODD = 10
"""Among fewer images, nothing is usual."""
EXACT_COPY = 0.99
"""A copy with the same tags is flagged only from this similarity on: an augmented set has many by design."""
DEFECTS = {"blank": "It is blank", "dark": "It is too dark to show much", "blurred": "It is blurred"}


class ImageFindings:
    def __init__(self, result: Scored) -> None:
        self._result, self._images = result, result.checked.collection
        self._terms = TERMS[domain_of(result.checked.tagging)]

    def section(self) -> Section:
        settled = self._result.checked.corrections.settled
        found = [*self._unusual(), *self._reused(), *self._own_copies()]
        answered = {
            finding: finding._replace(flagged="no", reason=f"{SETTLED[Cause.ANSWER]}.")
            for finding in found
            if (finding.image, finding.finding) in settled
        }
        return Section(
            findings=[answered.get(finding, finding) for finding in found],
            explain=self._explain,
            answered=set(answered.values()),
            urgent={finding for finding in found if self._is_leak(finding)},
        )

    def copies_of(self, name: str) -> tuple[str, ...]:
        """Its confirmed copies and its consignment's other views, which one answer may cover."""
        position, views = self._images.position(name), self._result.checked.claims.views
        head = position if self._original[position] < 0 else int(self._original[position])
        others = {head, *self._copies.get(head, ()), *np.flatnonzero(views == views[position]).tolist()}
        return tuple(self._images.names[at] for at in sorted(others - {position}))

    def _explain(self, finding: Finding) -> Explanation:
        result, explanation = self._result, explain_image(self._result, finding)
        if finding.finding == "unusual":
            return explanation
        # Both collections may have an image of the twin's name.
        home = result.basis if self._images.position(finding.image) in self._in_reference else result.checked
        twin = np.array([home.collection.position(finding.suggestion)])
        return replace(explanation, lookalikes=examples(result, home, twin))

    def _unusual(self) -> Iterator[Finding]:
        result, images = self._result, self._images
        familiar, usual = result.near.familiarity, np.sort(result.basis_graph.near.familiarity)
        # Ties take the lower rank: among images that are all the same, none is odd.
        as_odd = np.searchsorted(usual, familiar, side="right") - (not result.has_reference)
        rank = 1 - as_odd / len(usual)
        strange = (familiar < STRANGE * np.median(usual)) & (len(usual) >= ENOUGH_TO_BE_ODD)
        listed = np.flatnonzero((rank > min(ODDEST, 1 - 3 / len(usual))) & (len(usual) > 1))
        others = "the reference" if result.has_reference else f"the other {self._terms.image}s"

        spoilt = {}
        if images.sketches is not None:
            defects = find_defects(images.sketches, images.thumbnail, images.thumbnail_lengths)
            spoilt = {at: DEFECTS[defect] for defect, found in defects.items() for at in found.tolist()}
        for at, why in spoilt.items():
            yield Finding("unusual", images.names[at], "", 1.0, "yes", reason=f"{why}.")
        for at in (at for at in listed.tolist() if at not in spoilt):
            why = f"unlike {others}; see if it belongs" if strange[at] else f"among the least like {others}"
            flag: Flag = "yes" if strange[at] else "no"
            yield Finding("unusual", images.names[at], "", float(rank[at]), flag, reason=f"It is {why}.")

    def _reused(self) -> Iterator[Finding]:
        reason = f"A copy of one of the reference's {self._terms.image}s."
        for image, (twin, similarity) in self._in_reference.items():
            name = self._result.basis.collection.names[twin]
            yield Finding("duplicate", self._images.names[image], "", similarity, "yes", name, reason)

    def _own_copies(self) -> Iterator[Finding]:
        names, tags, candidates = self._images.names, f"{self._terms.tag}s", self._candidates
        similarity = np.zeros(len(names))
        for side in (candidates.first, candidates.second):
            np.maximum.at(similarity, side, candidates.similarity)
        images = np.setdiff1d(np.flatnonzero(self._original >= 0), list(self._in_reference)).astype(int)
        twins = self._original[images]
        alike = tagged_alike(self._result.checked.claims.matrix, images, twins)
        for image, twin, is_alike in zip(images, twins, alike, strict=True):
            finding = Finding("duplicate", names[image], "", float(similarity[image]), "yes", names[twin])
            if self._is_leak(finding):
                yield finding._replace(reason="A leak: a copy of an image in another split.")
            elif not is_alike:
                yield finding._replace(reason=f"A copy, but their {tags} differ.")
            else:
                flag: Flag = "yes" if finding.probability > EXACT_COPY else "no"
                yield finding._replace(flagged=flag, reason=f"A copy, with the same {tags}.")

    def _is_leak(self, finding: Finding) -> bool:
        splits = self._result.checked.tagging.splits
        if finding.finding != "duplicate" or self._images.position(finding.image) in self._in_reference:
            return False
        return splits.get(finding.image) != splits.get(finding.suggestion)

    @cached_property
    def _candidates(self) -> Copies:
        """Two views of one consignment are meant to be alike."""
        copies, views = self._result.graph.copies, self._result.checked.claims.views
        apart = views[copies.first] != views[copies.second]
        return Copies(copies.first[apart], copies.second[apart], copies.similarity[apart])

    @cached_property
    def _original(self) -> np.ndarray:
        images, splits = self._images, self._result.checked.tagging.splits
        order = {split: at for at, split in enumerate(["train", *sorted({"", *splits.values()} - {"train"})])}
        numbers = np.array([order[splits.get(name, "")] for name in images.names])
        return originals(self._candidates, lambda a, b: _confirmed(images, a, images, b), splits=numbers)

    @cached_property
    def _copies(self) -> dict[int, Sequence[int]]:
        copies = defaultdict(list)
        for image in np.flatnonzero(self._original >= 0).tolist():
            copies[int(self._original[image])].append(image)
        return dict(copies)

    @cached_property
    def _in_reference(self) -> dict[int, tuple[int, float]]:
        """By image, its twin in the reference and their similarity."""
        if (reused := self._result.reused) is None:
            return {}
        pairs = zip(reused.first.tolist(), reused.second.tolist(), reused.similarity.tolist(), strict=True)
        theirs = self._result.basis.collection
        return {a: (b, similarity) for a, b, similarity in pairs if _confirmed(self._images, a, theirs, b)}


def _confirmed(ours: NamedImages, first: int, theirs: NamedImages, second: int) -> bool:
    """The user's own vectors come without pixels, and are taken at their word."""
    if ours.sketches is None or theirs.sketches is None:
        return True
    return same_picture(ours.thumbnail(first), theirs.thumbnail(second))
