"""Sections 5.2 to 5.4: other ways from word distances to tag-set distances, all on the same trials."""

from collections.abc import Iterator

import numpy as np

from bagwise.checking.paper.tag_sets import POOLINGS, pool, set_distances, single_words, word_to_set_distances
from bagwise.core.arrays import Floats
from bagwise.core.progress import progress
from bagwise.reproduce.figures import Row
from bagwise.reproduce.mirroring.study import Study, percent

PAPER_TABLE_1 = {
    "min": (58.7, 60.3, 58.2, 58.8),
    "mean": (62.1, 62.1, 60.6, 57.6),
    "median": (60.4, 61.7, 60.1, 57.5),
    "max": (58.9, 58.1, 57.3, 53.3),
}
"""By outer function; the inner ones are in the same order."""


def poolings(study: Study) -> Iterator[Row]:
    """Table 1. `gain` is over the mean of minimums."""
    usual = study.run(study.tag_distances)
    for column, inner in enumerate(progress(POOLINGS, "Table 1")):
        table = word_to_set_distances(study.word_distances, study.tags, inner=inner)
        for outer in POOLINGS:
            won = study.run(pool(table, study.tags, outer))
            yield {
                "outer": outer,
                "inner": inner,
                **_beside(won, usual),
                "paper": PAPER_TABLE_1[outer][column],
            }


def by_frequency(study: Study) -> Iterator[Row]:
    """Section 5.3. `gain` is over a random word."""
    frequencies = np.asarray(study.frequencies, float)
    return _single_words(study, {"most frequent": frequencies, "least frequent": -frequencies})


def by_depth(study: Study, depths: Floats) -> Iterator[Row]:
    """Figure 4a. `gain` is over a random word."""
    return _single_words(study, {"shallowest": -depths, "deepest": depths})


def by_depth_weights(study: Study, depths: Floats) -> Iterator[Row]:
    """Figure 4b. `gain` is over equal weights."""
    usual = study.run(study.tag_distances)
    for alpha in np.linspace(-2, 2, 9):
        won = study.run(set_distances(study.word_distances, study.tags, study.tags, weights=depths**alpha))
        yield {"alpha": alpha, **_beside(won, usual)}


def _single_words(study: Study, choices: dict[str, Floats]) -> Iterator[Row]:
    """The paper's text cuts every tag set down to one word, and its caption only one side. Both are run."""
    rng = study.random("single words")
    cut = {name: single_words(study.tags, rng, by=by) for name, by in {"random": None, **choices}.items()}
    for side in ("offered", "both"):
        won = {
            name: study.run(set_distances(study.word_distances, tags, tags if side == "both" else study.tags))
            for name, tags in {"all": study.tags, **cut}.items()
        }
        yield from ({"cut": side, "word": name, **_beside(won[name], won["random"])} for name in won)


def _beside(won: Floats, usual: Floats) -> dict[str, float]:
    return {**percent(won), **percent(won - usual, "gain")}
