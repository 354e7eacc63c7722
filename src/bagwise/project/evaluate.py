"""How well `check` finds faults that are planted in a copy of this project's tags."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bagwise.core.errors import InputError
from bagwise.core.findings import Finding
from bagwise.core.progress import progress
from bagwise.core.tags import TagSets
from bagwise.evaluation.faults import FAULTS, Fault, Planted, Recovery, plant, recovery
from bagwise.findings.claims import Claims
from bagwise.project.check.findings import Findings
from bagwise.project.check.run import Checker
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.corrections import Corrections

MAX_SHARE = 0.5


def evaluate(
    checker: Checker, *, share: float, seed: int, faults: Sequence[Fault] = (*FAULTS,)
) -> list[Recovery]:
    """Kinds of fault that cannot be planted, such as a dropped tag where each image has one, are left out."""
    if not 0 < share <= MAX_SHARE:
        raise InputError(f"The share of images to spoil is {share}. Give one above 0 and up to {MAX_SHARE}.")
    tagged = checker.tagged()
    truth = _truth(tagged)
    plantings = [plant(truth, fault, share=share, seed=seed) for fault in faults]
    plantings = [planted for planted in plantings if planted.faults]
    if not plantings:
        raise InputError("No fault can be planted: that needs images with differing tags. Give --tags.")
    return [
        recovery(planted, _as_planted(checked_with(checker, tagged, planted.tag_sets), planted))
        for planted in progress(plantings, "Evaluating", unit="checks")
    ]


def checked_with(checker: Checker, tagged: TaggedCollection, tag_sets: TagSets) -> Findings:
    """The findings if these were the tags, with no answer or taught concept to help.

    The first view of a consignment speaks for the others.
    """
    names = tagged.collection.names
    first_views = {name: names[first] for name, first in zip(names, tagged.claims.views, strict=True)}
    tag_sets = {name: tag_sets[first] for name, first in first_views.items() if first in tag_sets}
    tagging = replace(tagged.tagging, tag_sets=tag_sets)
    corrections = Corrections(tag_sets=tag_sets, ignored=tagged.corrections.ignored)
    claims = Claims.of(names, tagging, corrections)
    spoiled = replace(tagged, tagging=tagging, corrections=corrections, claims=claims)
    return Findings(checker.result(spoiled))


def _truth(tagged: TaggedCollection) -> TagSets:
    """The tags as they stand, with one spelling for each word and one view for each consignment."""
    claims, names = tagged.claims, tagged.collection.names
    return {
        names[view]: tuple(dict.fromkeys(claims.labels[claims.column(tag)] for tag in claims.tags(view)))
        for view in np.unique(claims.views[claims.tagged]).tolist()
    }


def _as_planted(findings: Findings, planted: Planted) -> Iterator[Finding]:
    """The findings of the planted kind, named as the faults are.

    A finding may name another view of the consignment, or a sibling of a dropped code.
    """
    collection, claims = findings.result.checked.collection, findings.result.checked.claims
    spellings = {(image, claims.column(word)): word for image, word in planted.faults}
    told = set()
    for finding in findings.where(kind=planted.kind):
        image = collection.names[claims.views[collection.position(finding.image)]]
        case = image, claims.column(finding.tag)
        if case not in told:
            told.add(case)
            yield finding._replace(image=image, tag=spellings.get(case, finding.tag))
