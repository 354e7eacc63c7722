"""Heat maps that are finer than the regions.

A region's vector starts with the mean of its DINOv2 tokens. So a linear model that is fitted to the stored
regions holds for single tokens too, and only the image that is being looked at has to be encoded again.
"""

import numpy as np
from scipy.ndimage import gaussian_filter

from bagwise.core.arrays import Floats, unit
from bagwise.regions.masks import regridded
from bagwise.teaching.prior import Linear, ridge

SLOPE = 6.0
NOISE = 3.0
BLURS = ((1.2, 0.55), (4.0, 0.3))
"""Widths, in cells of half a token, and weights: one keeps small things sharp, one fills large ones in."""
REGIONS_BLUR = (3.0, 0.15)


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
    fine = regridded(model(unit(tokens)), shape)
    layers = [*((fine, *blur) for blur in BLURS), (regridded(coarse, shape), *REGIONS_BLUR)]
    heat = np.sum(
        [weight * gaussian_filter(each, width, mode="nearest") for each, width, weight in layers], 0
    )
    return heat.clip(0, 1)
