"""Choosing a batch of questions that do not repeat each other."""

from collections.abc import Callable

import numpy as np

from bagwise.core.arrays import Floats, Ints


def greedy_batch(
    uncertainty: Floats,
    novelty: Floats,
    similarity: Callable[[int], Floats],
    count: int,
    *,
    trade_off: float = 0.7,
) -> Ints:
    """Pick up to `count` candidates one by one, the most informative first (Liu et al. 2009, Algorithm 1).

    A candidate's informativeness is λ·uncertainty + (1 − λ)·novelty·diversity (Eq. 9), where λ is
    `trade_off` and diversity is 1 less its mean similarity to those already picked (Eq. 8). That mean
    is undefined for the first pick, whose diversity is taken as 1.

    `uncertainty` and `novelty` have shape (candidates,). `similarity(i)` gives candidate i's similarity
    to every candidate, from 0 to 1, and is called only for picked ones. Returns their positions.
    """
    picked: list[int] = []
    overlap = np.zeros(len(uncertainty))
    for _ in range(min(count, len(uncertainty))):
        if picked:
            overlap += similarity(picked[-1])
        diversity = 1 - overlap / max(len(picked), 1)
        informativeness = trade_off * uncertainty + (1 - trade_off) * novelty * diversity
        informativeness[picked] = -np.inf
        picked.append(int(informativeness.argmax()))
    return np.array(picked, dtype=np.intp)
