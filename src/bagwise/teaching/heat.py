"""Heat maps that are finer than the regions.

A region's vector starts with the mean of its DINOv2 tokens. So a linear model that is fitted to the stored
regions holds for single tokens too, and only the image that is being looked at has to be encoded again.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter

from bagwise.core.arrays import Floats, unit
from bagwise.regions.masks import regridded
from bagwise.teaching.prior import Linear, ridge

SLOPE = 6.0
NOISE = 3.0
REACH = 7
"""Often only one part of a thing is telling, so heat is also spread over this many cells around it."""
BLURS, WEIGHTS = (1.2, 3.0, 3.0), (0.6, 0.25, 0.15)
"""For the tokens' heat, its spread and the regions' heat. Widths are in cells of half a token."""


def region_heat(scores: Floats) -> Floats:
    """The probability that regions with these scores show the concept."""
    return (1 + np.tanh(SLOPE / 2 * scores)) / 2


def token_model(looks: Floats, heat: Floats) -> Linear:
    """Ridge regression from the regions' mean tokens, (regions, width), to their `heat`."""
    centre = looks.mean(axis=0)
    weights = ridge(looks - centre, heat - heat.mean(), np.full(len(looks), NOISE))
    return Linear(weights, float(heat.mean() - centre @ weights))


def fine_heat(model: Linear, tokens: Floats, coarse: Floats) -> Floats:
    """Tokens (rows, columns, width), and the regions' heat on any grid → (2 rows, 2 columns), from 0 to 1."""
    shape = 2 * len(tokens), 2 * tokens.shape[1]
    fine = regridded(model(unit(tokens)), shape).clip(0, 1)
    layers = fine, maximum_filter(fine, REACH), regridded(coarse, shape)
    blurred = [
        gaussian_filter(each, width, mode="nearest") for each, width in zip(layers, BLURS, strict=True)
    ]
    return np.average(blurred, axis=0, weights=WEIGHTS).clip(0, 1).astype(np.float32)
