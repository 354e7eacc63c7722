"""Running a check's method: on a collection by itself, or on new images against a reference."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagwise.checking.docket import Docket
from bagwise.checking.evidence import Knowledge
from bagwise.checking.levels import level_of
from bagwise.checking.neighbours import Neighbours
from bagwise.checking.reliability import Reliability
from bagwise.checking.scores import Scores
from bagwise.checking.survey import NEAREST, Survey
from bagwise.core.arrays import Bools
from bagwise.core.errors import InputError
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.reference import Fit
from bagwise.project.check.wording import word_vectors

NEW_SHARE = 0.05
"""The share of faults that new images are taken to have. It is not measured on them, so that no image's
score depends on the others."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    checked: Dossier
    survey: Survey
    basis: Dossier
    """What the images were compared with: the reference, or themselves."""
    basis_survey: Survey
    near: Neighbours
    """Each checked image's nearest images of the basis."""
    scores: Scores
    reliability: Reliability
    grounded: Bools
    """Per word: whether there is anything to judge it by, in other images or in its text."""
    known: Knowledge | None = None

    @property
    def has_reference(self) -> bool:
        return self.basis is not self.checked

    @property
    def is_cargo(self) -> bool:
        return bool(self.checked.tagging.consignments)

    @cached_property
    def labels(self) -> list[str]:
        """How each word is spelled where it is suggested: as the basis has it."""
        theirs = self.basis.claims.labels
        return theirs + self.checked.claims.labels[len(theirs) :]


def on_its_own(dossier: Dossier) -> Outcome:
    survey = dossier.survey()
    dossier = dossier.judged_as(dossier.levels(survey))
    outcome = Outcome(
        checked=dossier,
        survey=survey,
        basis=dossier,
        basis_survey=survey,
        near=survey.near,
        scores=Scores.empty(len(dossier.collection)),
        reliability=Reliability(np.empty(0), 0, 0),
        grounded=np.empty(0, bool),
    )
    if not dossier.claims.words:
        return outcome
    judge, docket = dossier.taught(survey)
    scores, reliability, known = judge.score(docket), judge.scales.reliability, judge.known
    return replace(
        outcome, scores=scores, reliability=reliability, grounded=known.grounded(own=1), known=known
    )


def against(dossier: Dossier, reference: Dossier, fit: Fit) -> Outcome:
    images = dossier.collection
    if images.vectors.shape[1] != reference.collection.vectors.shape[1]:
        raise InputError("The reference has another kind of vectors. Index both with the same --vectors.")
    dossier = in_words_of(reference, dossier)
    claims, known = dossier.claims, fit.judge.known.lexicon.words
    survey = Survey.of(images, claims.matrix, views=claims.views, space=fit.survey.space)
    words = word_vectors(
        claims, text_width=images.text_width, with_meanings=reference.reads_words, known=known
    )
    judge = replace(fit.judge, scales=fit.judge.scales.at_least(NEW_SHARE)).knowing(words)
    strangers = np.full(len(images), -1)
    docket = Docket.of(images, claims.matrix, claims.tagged, survey.points, strangers, judge.known.witnesses)
    return Outcome(
        checked=dossier,
        survey=survey,
        basis=reference,
        basis_survey=fit.survey,
        near=fit.index.search(survey.points, NEAREST),
        scores=judge.score(docket),
        reliability=judge.scales.reliability,
        grounded=judge.known.grounded(own=0),
        known=judge.known,
    )


def in_words_of(reference: Dossier, dossier: Dossier) -> Dossier:
    """With the reference's words first, and codes at the levels at which the reference judges them."""
    theirs, judged = reference.claims, set(reference.claims.words)
    levels = {
        theirs.vocabulary.canonical(s): theirs.words[w]
        for s, w in zip(theirs.spellings, theirs.word_of_spelling, strict=True)
    }
    lineage = dossier.claims.vocabulary.lineage
    ours = [levels.get(word) or level_of(lineage(word), judged) for word in dossier.claims.words]
    return dossier.judged_as(ours, after=theirs.words)
