"""How well `check` finds faults that are planted in a copy of this project's tags."""

from collections.abc import Sequence
from dataclasses import replace

from bagwise.core.errors import InputError
from bagwise.core.progress import progress
from bagwise.core.tags import TagSets
from bagwise.evaluation.faults import FAULTS, Fault, Recovery, plant, recovery
from bagwise.project.check.checker import Checker
from bagwise.project.check.claims import Claims
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.findings import Findings
from bagwise.project.corrections import Corrections


def evaluate(
    checker: Checker, *, share: float, seed: int, faults: Sequence[Fault] = (*FAULTS,)
) -> list[Recovery]:
    """Kinds of fault that cannot be planted, such as a dropped tag where each image has one, are left out."""
    dossier = checker.dossier()
    claims, names = dossier.claims, dossier.collection.names
    truth = {
        names[first]: tuple(dict.fromkeys(claims.labels[claims.column(tag)] for tag in claims.tags(first)))
        for first in map(int, sorted(set(claims.views[claims.tagged])))
    }
    plantings = [
        planted for fault in faults if (planted := plant(truth, fault, share=share, seed=seed)).faults
    ]
    if not plantings:
        raise InputError("No fault can be planted: that needs images with differing tags. Give --tags.")
    first_views = set(truth)
    return [
        recovery(
            planted,
            (row for row in checked_with(checker, dossier, planted.tag_sets) if row.image in first_views),
        )
        for planted in progress(plantings, "Evaluating", unit="checks")
    ]


def checked_with(checker: Checker, dossier: Dossier, tag_sets: TagSets) -> Findings:
    """The findings if these were the tags, with no answer or taught concept to help."""
    names, views = dossier.collection.names, dossier.claims.views
    everyone = {
        name: tag_sets[names[first]]
        for name, first in zip(names, views, strict=True)
        if names[first] in tag_sets
    }
    tagging, corrections = replace(dossier.tagging, tag_sets=everyone), Corrections(tag_sets=everyone)
    claims = Claims.of(names, tagging, corrections)
    return Findings.of(
        checker.outcome(replace(dossier, tagging=tagging, corrections=corrections, claims=claims)), {}
    )
