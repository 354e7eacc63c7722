"""Heat maps that are finer than the regions."""

import numpy as np
from scipy.ndimage import gaussian_filter

from bagwise.core.arrays import Floats, unit
from bagwise.teaching.model import probability
from bagwise.teaching.prior import Linear, ridge

NOISE = 3.0
BLUR = 1.0


def token_model(looks: Floats, scores: Floats) -> Linear:
    """A model of single tokens that imitates the regions' `scores`, from their mean tokens `looks`."""
    centre, targets = looks.mean(axis=0), probability(0.75 * (scores + 0.2))
    weights = ridge(looks - centre, targets - targets.mean(), np.full(len(looks), NOISE))
    return Linear(weights, float(targets.mean() - centre @ weights))


def fine_heat(model: Linear, tokens: Floats) -> Floats:
    """Tokens (rows, columns, width) → heat (rows, columns), from 0 to 1."""
    return gaussian_filter(model(unit(tokens)), BLUR, mode="nearest").clip(0, 1)
