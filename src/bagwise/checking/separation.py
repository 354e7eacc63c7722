"""How well scores tell two kinds of case apart: the area under the ROC curve."""

import numpy as np

from bagwise.core.arrays import Floats, Ints


def separation(high: Floats, low: Floats) -> float:
    """The chance that one of `high` outscores one of `low`."""
    return float(separations(high, low, np.zeros(len(high), int), np.zeros(len(low), int), 1)[0][0])


def separations(high: Floats, low: Floats, of_high: Ints, of_low: Ints, count: int) -> tuple[Floats, Ints]:
    """The same within each of `count` groups, and the number of cases on each group's smaller side."""
    groups = np.concatenate([of_high, of_low])
    order = np.lexsort((np.concatenate([high, low]), groups))
    highs, lows = np.bincount(of_high, minlength=count), np.bincount(of_low, minlength=count)
    is_high = order < len(high)
    beaten = np.cumsum(~is_high) - (np.cumsum(lows) - lows)[groups[order]]
    wins = np.bincount(groups[order], beaten * is_high, minlength=count)
    return wins / np.maximum(highs * lows, 1), np.minimum(highs, lows)
