"""`check --preset paper`: MIRRORING as written, with no image model."""

import logging
from pathlib import Path

import numpy as np

from bagwise.checking.neighbours import NeighbourIndex
from bagwise.checking.paper.findings import mirrored_scores
from bagwise.checking.survey import NEAREST, Survey
from bagwise.core.arrays import Floats
from bagwise.core.errors import InputError
from bagwise.indexing.histograms import split_histograms
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.outcome import NEW_SHARE, Outcome, in_words_of
from bagwise.project.texts import meaning_vectors
from bagwise.words.coals import coals_distances

log = logging.getLogger(__name__)


def mirrored(dossier: Dossier, reference: Dossier | None, *, corpus: Path | None) -> Outcome:
    """Both collections hold histograms."""
    basis = reference or dossier
    if len(np.unique(basis.claims.image)) < 3:
        raise InputError(
            "--preset paper needs at least three tagged images to correlate. Use the default preset."
        )
    survey = basis_survey = basis.survey()
    near, tags, new = survey.near, basis.claims.matrix, None
    if reference:
        dossier = in_words_of(reference, dossier)
        survey = Survey.of(dossier.collection, dossier.claims.matrix, space=basis_survey.space)
        near = NeighbourIndex.of(basis_survey.points).search(survey.points, NEAREST)
        tags = in_words_of(dossier, reference).claims.matrix
        new = split_histograms(dossier.collection.vectors[:]), dossier.claims.matrix
    scores, reliability = mirrored_scores(
        split_histograms(basis.collection.vectors[:]),
        tags,
        basis_survey.groups,
        _word_distances(dossier.claims.phrases, corpus),
        new=new,
        least_share=NEW_SHARE if reference else 0,
    )
    return Outcome(
        checked=dossier,
        survey=survey,
        basis=basis,
        basis_survey=basis_survey,
        near=near,
        scores=scores,
        reliability=reliability,
        grounded=np.ones(tags.shape[1], bool),
    )


def _word_distances(phrases: list[str], corpus: Path | None) -> Floats:
    if corpus:
        return coals_distances(corpus, phrases)
    log.info(
        "No --corpus was given, so word distances come from the default word vectors and not from COALS."
    )
    vectors = meaning_vectors(phrases)
    return ((1 - vectors @ vectors.T) / 2).clip(0, 1)
