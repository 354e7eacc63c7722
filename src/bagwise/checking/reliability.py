"""Which words can be judged on a collection: those whose real tags outscore their decoys."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bagwise.checking.separation import separation, separations
from bagwise.checking.weighing import Weighing
from bagwise.core.arrays import Floats, Ints

JUDGEABLE = 0.75
"""Below this separation, the answer is `unsure`."""
USUAL = 0.9
PRIOR_CASES = 10


class Trial(NamedTuple):
    """The scores that a weighing gave."""

    observed: Floats
    decoys: Floats
    weighing: Weighing

    def overall(self) -> Floats:
        return _drawn_to(USUAL, separation(self.observed, self.decoys), min(map(len, self[:2])))

    def without_strays(self, measured: Floats) -> Floats:
        """Faults among the observed, and sound decoys, pull a measured separation towards 0.5."""
        purity = max(1 - self.weighing.share - self.weighing.accidents, 0.5)
        return np.clip(0.5 + (measured - 0.5) / purity, 0, 1)


@dataclass(frozen=True)
class Reliability:
    """Separations: the chance that a sound case outscores a fault."""

    of_words: Floats
    usual: float
    of_sets: float

    @classmethod
    def of(cls, tags: Trial, sets: Trial, *, claim_words: Ints, decoy_words: Ints, words: int) -> Self:
        usual = tags.overall()
        by_word = _drawn_to(usual, *separations(tags.observed, tags.decoys, claim_words, decoy_words, words))
        of_sets = sets.without_strays(sets.overall())
        return cls(tags.without_strays(by_word), float(tags.without_strays(usual)), float(of_sets))

    def widened(self, extra: int) -> Self:
        return replace(self, of_words=np.pad(self.of_words, (0, extra), constant_values=self.usual))


def _drawn_to(usual: Floats | float, measured: Floats | float, cases: Ints | int) -> Floats:
    return np.asarray((measured * cases + usual * PRIOR_CASES) / (cases + PRIOR_CASES))
