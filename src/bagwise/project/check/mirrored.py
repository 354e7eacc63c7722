"""`check --preset paper`: MIRRORING as written, with no image model."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from bagwise.checking.neighbours import NeighbourIndex
from bagwise.checking.paper.findings import Histograms, Verifier
from bagwise.checking.survey import NEAREST
from bagwise.core.arrays import Floats
from bagwise.core.errors import InputError
from bagwise.indexing.histograms import HistogramRecipe, split_histograms
from bagwise.project.check.claims import Claims
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.outcome import NEW_SHARE, Outcome
from bagwise.project.check.twins import confirmed, confirmed_survey, copies_between
from bagwise.project.texts import meaning_distances
from bagwise.project.workspace import Workspace
from bagwise.words.coals import coals_distances

log = logging.getLogger(__name__)

MAX_WORDS = 10_000
"""The method holds a distance for every pair of words."""
LEAST_TAGGED = 3


def mirrored(
    workspace: Workspace, trusted: Workspace | None, *, ignore: Sequence[str], corpus: Path | None
) -> Outcome:
    _refuse_unfit([trusted, workspace] if trusted else [workspace], ignore)
    checked = basis = _dossier(workspace, ignore)
    if trusted:
        basis = _dossier(trusted, ignore)
        checked = checked.in_words_of(basis)
    if len(np.unique(basis.claims.image)) < LEAST_TAGGED:
        raise _too_few()

    survey, words = confirmed_survey(basis), len(checked.claims.words)
    tags = basis.claims.matrix.copy()
    tags.resize(tags.shape[0], words)  # The words that only the new images have come last.
    verifier = Verifier(_histograms(basis), tags, survey.groups, _distances(checked.claims.phrases, corpus))
    outcome_of = partial(
        Outcome,
        checked=checked,
        basis=basis,
        basis_survey=survey,
        reliability=verifier.reliability,
        grounded=np.ones(words, bool),
    )
    if not trusted:
        return outcome_of(survey=survey, near=survey.near, scores=verifier.score_own())

    ours, theirs, new_survey = checked.collection, basis.collection, confirmed_survey(checked, survey.space)
    near = NeighbourIndex.of(survey.points).search(new_survey.points, NEAREST)
    return outcome_of(
        survey=new_survey,
        near=near,
        scores=verifier.score_new(_histograms(checked), checked.claims.matrix, least_share=NEW_SHARE),
        reused=confirmed(copies_between(ours, theirs, near, survey.space), ours, theirs),
    )


def _refuse_unfit(workspaces: Sequence[Workspace], ignore: Sequence[str]) -> None:
    """From the tags alone, before any image is read. The first workspace is the one to learn from."""
    claims = [Claims.of(each.names, each.tagging, each.corrections(), ignore=ignore) for each in workspaces]
    if len(np.unique(claims[0].image)) < LEAST_TAGGED:
        raise _too_few()
    words = len({word for each in claims for word in each.words})
    if words > MAX_WORDS:
        raise InputError(
            f"--preset paper compares every pair of words, and takes up to {MAX_WORDS:,}; there are "
            f"{words:,}. Use the default preset, or leave some out with --ignore."
        )


def _too_few() -> InputError:
    return InputError(
        "--preset paper needs at least three tagged images to correlate. Use the default preset."
    )


def _dossier(workspace: Workspace, ignore: Sequence[str]) -> Dossier:
    return Dossier.of(workspace, workspace.represented(HistogramRecipe()), ignore=ignore)


def _histograms(dossier: Dossier) -> Histograms:
    return split_histograms(dossier.collection.vectors[:])


def _distances(phrases: list[str], corpus: Path | None) -> Floats:
    if corpus:
        return coals_distances(corpus, phrases)
    log.info("No --corpus was given, so word distances come from the default word vectors, not from COALS.")
    return meaning_distances(phrases)
