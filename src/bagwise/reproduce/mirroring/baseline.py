"""Section 5.1: one trial in full (Figure 2), and performance by the size of the reference set (Figure 3)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bagwise.checking.paper.baselines import BinaryRelevance, MLkNN
from bagwise.checking.paper.correlation import pearson, sums
from bagwise.checking.paper.trials import Trials, draw_trials, outcomes
from bagwise.core.arrays import Floats, Ints
from bagwise.core.progress import progress
from bagwise.reproduce.figures import Row
from bagwise.reproduce.mirroring.study import Learner, Study, percent

FITS = 10
"""A learner cannot be fitted afresh for every trial, so the trials share this many reference sets."""


def one_trial(study: Study) -> Iterator[Row]:
    """The points of Figure 2. It shows the first of the trials, whether or not MIRRORING wins it."""
    trials, _ = study.shared_trials
    image, decoy = trials.images[0], trials.decoys[0]
    others = np.setdiff1d(np.arange(study.size), [image, decoy])
    for name in study.histograms:
        for offered, owner in (("right", image), ("wrong", decoy)):
            x, y = study.tag_distances[owner, others], study.appearances[name][image, others]
            yield {
                "appearance": name,
                "tag_set": offered,
                "words": "; ".join(study.words[word] for word in study.tags[[owner]].indices),
                "correlation": float(pearson(*sums(x, y))),
                "points": (x, y),
            }


def by_reference_size(study: Study) -> Iterator[Row]:
    """Figure 3, with the per-word baselines and the study's own learners beside MIRRORING."""
    sizes = study.sizes(study.shared_trials[1].shape[1])
    for name, appearance in study.appearances.items():
        for k in progress(sizes, f"MIRRORING, {name}"):
            won = study.run(study.tag_distances, appearance=appearance, k=k)
            yield {"method": f"MIRRORING, {name}", "k": k, **percent(won)}
    baselines = {"binary relevance": BinaryRelevance(), "ML-kNN": MLkNN()}
    learners = {name: _on_histograms(study, model) for name, model in baselines.items()}
    for name, learner in {**learners, **study.learners}.items():
        for k in progress(sizes, name):
            yield {"method": name, "k": k, **percent(_performances(study, learner, k))}


def _performances(study: Study, learner: Learner, k: int) -> Floats:
    """The share of trials won with each reference set."""
    rng, shares = study.random(f"learners {k}"), []
    for _ in range(FITS):
        references, others = np.split(rng.permutation(study.size), [k])
        trials = draw_trials(study.ids, -(-study.trials // FITS), rng, among=others)
        shares.append(outcomes(learner(references, trials)).mean())
    return np.array(shares)


def _on_histograms(study: Study, model: Any) -> Learner:
    """A per-word model on what the hybrid sees: the square-rooted histograms, each with the same spread."""
    roots = [np.sqrt(part) for part in study.histograms.values()]
    vectors = np.hstack([root / (np.sqrt(root.var(axis=0).sum()) or 1) for root in roots])

    def learner(references: Ints, trials: Trials) -> Floats:
        labels = study.tags[references].toarray()
        probabilities = model.fit(vectors[references], labels).predict_proba(vectors[trials.images])
        # Both tag sets are real ones, so a word's being common is no evidence. Only the surplus counts.
        prior = labels.mean(axis=0)
        spread = np.sqrt(prior * (1 - prior))
        surplus = (probabilities - prior) / np.where(spread > 0, spread, np.inf)
        offered = (study.tags[owners] for owners in trials)
        return np.array([(tags * surplus).sum(axis=1) / tags.sum(axis=1) for tags in offered])

    return learner
