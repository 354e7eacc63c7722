"""MIRRORING as a check. Its correlations alone set the order; decoys only turn them into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bagwise.checking.decoys import decoy_sets
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.neighbours import row_of
from bagwise.checking.paper.mirroring import Mirroring
from bagwise.checking.reliability import Reliability, Trial
from bagwise.checking.scores import MISSING_PER_IMAGE, Scores
from bagwise.checking.weighing import Weighing
from bagwise.core.arrays import Floats, Ints, highest

REFERENCES = 4096
"""Where the paper's accuracy levels off."""
PRIOR = Weighing(np.float32([10]), 0.0, np.float32([0.1]))
Histograms = Mapping[str, Floats]


@dataclass(frozen=True)
class _Correlations:
    claims: Floats
    decoys: Floats
    decoy_words: Ints
    best: Floats
    """Of each image's likeliest unclaimed words, `best_words`."""
    best_words: Ints


def mirrored_scores(
    histograms: Histograms,
    tags: TagMatrix,
    groups: Ints,
    word_distances: Floats,
    *,
    new: tuple[Histograms, TagMatrix] | None = None,
    least_share: float = 0.0,
) -> tuple[Scores, Reliability]:
    """Score the reference images, each left out with its group, or else the `new` ones against them."""
    rng, tagged = np.random.default_rng(0), np.flatnonzero(np.diff(tags.indptr))
    model = Mirroring(range(tags.shape[1]), word_distances, k=REFERENCES)
    model.fit(_rows(histograms, tagged), _sets(tags[tagged]), groups[tagged])

    own, swapped = (
        _correlations(model, None, tags[tagged], rng),
        decoy_sets(tags[tagged], tags[tagged], rng=rng),
    )
    differs = np.diff(swapped.indptr) > 0
    own_sets = model.score_sets()
    swapped_sets = model.score_sets(_sets(swapped))[differs]
    wrong = _taught(own.claims, own.decoys).at_least(least_share)
    missing = _taught(-own.best[np.isfinite(own.best)], -own.claims)
    mismatch = _taught(own_sets, swapped_sets).at_least(least_share)
    reliability = Reliability.of(
        Trial(own.claims, own.decoys, wrong),
        Trial(own_sets, swapped_sets, mismatch),
        claim_words=tags.indices,
        decoy_words=own.decoy_words,
        words=tags.shape[1],
    )

    if new is None:  # The untagged images are new to the model.
        others = np.flatnonzero(np.diff(tags.indptr) == 0)
        best, best_words = (
            np.zeros((tags.shape[0], own.best.shape[1]), part.dtype) for part in (own.best, own.best_words)
        )
        best[tagged], best_words[tagged] = own.best, own.best_words
        if len(others):
            rest = _correlations(model, _rows(histograms, others), tags[others], rng)
            best[others], best_words[others] = rest.best, rest.best_words
        claims, sets = own.claims, np.zeros(tags.shape[0])
        sets[tagged] = own_sets
    else:
        found = _correlations(model, *new, rng)
        claims, best, best_words = found.claims, found.best, found.best_words
        sets, tags = model.score_sets(_sets(new[1]), new[0]), new[1]

    image = np.arange(tags.shape[0]).repeat(np.diff(tags.indptr))
    scores = Scores(
        wrong=wrong.probability(claims[:, None]),
        lookalikes=np.full(len(claims), -1),
        better=np.where(best[image, 0] > claims, best_words[image, 0], -1),
        missing_words=np.where(np.isfinite(best), best_words, -1),
        missing=missing.probability(-best.clip(-1)[..., None]),
        missing_lookalikes=np.full(best.shape, -1),
        mismatch=mismatch.probability(sets[:, None]),
    )
    return scores, reliability


def _correlations(
    model: Mirroring, images: Histograms | None, tags: TagMatrix, rng: np.random.Generator
) -> _Correlations:
    parts = []
    unknown = np.setdiff1d(np.arange(tags.shape[1]), model.tags_.indices)
    for rows, scores in model.score_words_in_blocks(images):
        image, word = tags[rows].nonzero()
        claims = scores[image, word]
        scores[image, word] = scores[:, unknown] = -np.inf
        drawn = rng.choice(model.tags_.indices, len(image))
        kept = np.isfinite(decoys := scores[image, drawn])
        best = highest(scores, MISSING_PER_IMAGE)
        parts.append((claims, decoys[kept], drawn[kept], np.take_along_axis(scores, best, axis=1), best))
    return _Correlations(*map(np.concatenate, zip(*parts, strict=True)))


def _taught(observed: Floats, decoys: Floats) -> Weighing:
    return PRIOR.calibrated(observed[:, None], decoys[:, None])


def _rows(histograms: Histograms, rows: Ints) -> Histograms:
    return {name: values[rows] for name, values in histograms.items()}


def _sets(tags: TagMatrix) -> list[list[int]]:
    """The model refuses an empty tag set, so any word stands in for one; its score is not used."""
    return [row_of(tags, row).tolist() or [0] for row in range(tags.shape[0])]
