"""From scores to probabilities that mean what they say."""

from collections.abc import Sequence

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.bags import Bags
from bagwise.teaching.lessons import Lesson
from bagwise.teaching.model import Priors, learn

USUAL_SLOPE, SLOPE_DEVIATION = 8.0, 3.0
SLOPES = np.linspace(0.5, 14, 55)
FOLDS = 4
ENOUGH = 100
"""Once this many lessons have been held out, further folds are not worth their time."""


def probability(scores: Floats, slope: float) -> Floats:
    """The logistic function, in float64 and never quite 0 or 1, so that the order of the scores is kept."""
    return 1 / (1 + np.exp(-(slope * scores.astype(np.float64)).clip(-35, 35)))


def calibrated_slope(priors: Priors, lessons: Sequence[Lesson]) -> float:
    """The posterior mean of the logistic slope, given how well held-out images were predicted.

    It stays near the usual value where the concept can be learnt, and falls towards zero where it cannot.
    """
    known = [lesson for lesson in lessons if lesson.yes is not None]
    margins: list[float] = []
    for fold in range(min(FOLDS, len(known))):
        model = learn(priors, [lesson for at, lesson in enumerate(known) if at % FOLDS != fold])
        held = known[fold::FOLDS]
        scores = model.scores(np.stack([each.vector for each in held]), Bags.of(each.bag for each in held))
        margins.extend(np.where([bool(each.yes) for each in held], scores, -scores))
        if len(margins) >= ENOUGH:
            break
    surprise = np.logaddexp(0, -np.outer(SLOPES, margins)).sum(axis=1)
    surprise += ((SLOPES - USUAL_SLOPE) / SLOPE_DEVIATION) ** 2 / 2
    return float(np.average(SLOPES, weights=np.exp(surprise.min() - surprise)))
