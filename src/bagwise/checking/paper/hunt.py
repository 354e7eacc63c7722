"""Hunting for a good reference set (Boyd and Griffin, section 5.5)."""

import numpy as np

from bagwise.checking.paper.correlation import pearson
from bagwise.checking.paper.trials import Trials, outcomes, trial_sums
from bagwise.core.arrays import Floats, Ints
from bagwise.core.errors import InputError


def hunt(
    appearance: Floats,
    tag_distances: Floats,
    trials: Trials,
    start: Ints,
    spares: Ints,
    rng: np.random.Generator,
    *,
    swaps: int = 256,
) -> Ints:
    """Improve the reference set `start`: swap a random member for a random spare, and keep it if that helps.

    The hunt fits itself to `trials`, so its result must be judged on other ones.
    """
    if len(spares) == 0 or np.isin(np.stack(trials), np.union1d(start, spares)).any():
        raise InputError("A hunt needs spare images, and trials that use neither them nor the reference set.")
    chosen, spares = np.array(start), np.array(spares)

    def sums_over(references: Ints) -> Floats:
        return trial_sums(appearance, tag_distances, trials, references)

    totals = sums_over(chosen)
    best = outcomes(pearson(*totals)).mean()
    for old, new in rng.integers([len(chosen), len(spares)], size=(swaps, 2)):
        swapped = totals - sums_over(chosen[[old]]) + sums_over(spares[[new]])
        if (performance := outcomes(pearson(*swapped)).mean()) > best:
            totals, best = swapped, performance
            chosen[old], spares[new] = spares[new], chosen[old]
    return chosen
