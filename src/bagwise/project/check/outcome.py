"""Running the default check: on a collection by itself, or on new images against a reference."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagwise.checking.copies import Copies
from bagwise.checking.docket import Docket
from bagwise.checking.evidence import Knowledge
from bagwise.checking.judge import Judge
from bagwise.checking.neighbours import Neighbours
from bagwise.checking.reliability import JUDGEABLE, Reliability
from bagwise.checking.scores import Scores
from bagwise.checking.survey import NEAREST, Survey
from bagwise.core.arrays import Bools
from bagwise.core.errors import InputError
from bagwise.project.check.borrowing import with_borrowed
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.reference import Fit
from bagwise.project.check.twins import copies_between
from bagwise.project.check.wording import word_vectors
from bagwise.project.collection import Collection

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
    """What the default check has learnt."""
    reused: Copies | None = None
    """The checked images that are copies of the reference's."""

    @property
    def has_reference(self) -> bool:
        return self.basis is not self.checked

    @property
    def is_cargo(self) -> bool:
        return bool(self.checked.tagging.consignments)

    @cached_property
    def judged(self) -> Bools:
        """Per word: whether the check can judge it, with no taught concept to help."""
        return (self.reliability.of_words >= JUDGEABLE) & self.grounded

    @cached_property
    def labels(self) -> list[str]:
        """How each word is spelled where it is suggested: as in the tags, else as in the reference."""
        ours, theirs = self.checked.claims, self.basis.claims
        labels = theirs.labels + ours.labels[len(theirs.words) :]
        canonical = ours.vocabulary.canonical
        for word in np.unique(ours.word_of_spelling):
            if canonical(ours.labels[word]) == canonical(labels[word]):
                labels[word] = ours.labels[word]
        return labels


def on_its_own(dossier: Dossier) -> Outcome:
    survey = dossier.survey()
    dossier = dossier.judged_as(dossier.levels(survey))
    without_words = Outcome(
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
        return without_words
    judge, scores = Judge.taught_and_scores(*dossier.studied(survey))
    return replace(
        without_words,
        scores=scores,
        reliability=judge.scales.reliability,
        grounded=judge.known.grounded(own=1),
        known=judge.known,
    )


def against(dossier: Dossier, reference: Dossier, fit: Fit) -> Outcome:
    if _widths(dossier.collection) != _widths(reference.collection):
        raise InputError("The reference has another kind of vectors. Index both with the same --vectors.")
    dossier = dossier.in_words_of(reference)
    images, claims, survey = dossier.collection, dossier.claims, dossier.survey(fit.survey.space)
    known = fit.judge.known.lexicon.words
    words = word_vectors(
        claims, text_width=images.text_width, with_meanings=reference.reads_words, known=known
    )
    judge = replace(fit.judge, scales=fit.judge.scales.at_least(NEW_SHARE)).knowing(words)
    strangers = np.full(len(images), -1)
    docket = Docket.of(images, claims.matrix, claims.tagged, survey.points, strangers, judge.known.witnesses)
    scores = judge.score(docket)
    wrong, borrows = with_borrowed(judge, dossier, survey.points, scores.wrong)
    near = fit.index.search(survey.points, NEAREST)
    return Outcome(
        checked=dossier,
        survey=survey,
        basis=reference,
        basis_survey=fit.survey,
        near=near,
        scores=replace(scores, wrong=wrong),
        reliability=judge.scales.reliability,
        grounded=judge.known.grounded(own=0) | borrows,
        known=judge.known,
        reused=copies_between(images, reference.collection, near, survey.space),
    )


def _widths(images: Collection) -> tuple[int, int, int]:
    return images.vectors.shape[1], images.bags(slice(0, 1)).vectors.shape[1], images.text_width
