"""Which words name a kind of thing that a picture shows, unlike names, places, ratings and other languages.

Only such a word can be said to fit none of its images: nothing in a photo says that it shows Alice.
"""

from collections.abc import Callable, Sequence

import numpy as np

from bagwise.core.arrays import Bools, Floats

THINGS = """horse tulips truck sofa hammer banana church boat jacket guitar eagle fish kettle helicopter trees
bridge laptop sandwich waterfall bottles fence child newspaper lighthouse"""
OTHERS = """maria james rex fluffy mum smith norway chicago favourite approved draft good damaged normal
holiday autumn family archive unsorted other misc vintage haus maison"""
PENALTY, MARGIN = 0.1, 0.25
"""The examples score about ±1. A doubtful word counts as no thing, since that raises no false alarm."""


def is_concrete(looks: Floats, encode: Callable[[Sequence[str]], Floats]) -> Bools:
    """Per row of `looks`, by ridge regression on the examples above, which `encode` puts in that space."""
    things, others = THINGS.split(), OTHERS.split()
    examples, targets = encode(things + others), np.repeat([1, -1], [len(things), len(others)])
    centred = examples - examples.mean(axis=0)
    direction = centred.T @ np.linalg.solve(centred @ centred.T + PENALTY * np.eye(len(centred)), targets)
    return ((looks - examples.mean(axis=0)) @ direction > MARGIN) & looks.any(axis=1)
