"""Pairs of an image and a word, with their evidence."""

from dataclasses import dataclass, field, replace
from typing import Self

from bagwise.checking.evidence import Figures, Pairs, View, from_other_images, from_regions, from_text
from bagwise.checking.priors import priors
from bagwise.core.arrays import Bools, Floats, Ints

LOOKALIKES = 10
APPLYING = 0.2
"""About what share of an image's most promising words apply to it."""
FOR_UNSEEN_WORDS = (
    *("text", "text cosine", "text against words", "text against tags", "text readable"),
    *("region", "region cosine", "relatives", "likeness most", "likeness mean"),
)
"""The evidence that needs no other image to carry the word."""


@dataclass(frozen=True)
class WordCases:
    pairs: Pairs
    carried: Floats
    alone: Figures
    """The evidence that does not look at the image's other tags."""
    belief: Floats
    """From that alone, and by fixed weights, how likely the word is to apply."""
    in_company: Figures = field(default_factory=dict)

    @classmethod
    def of(cls, view: View, pairs: Pairs) -> Self:
        carried, (named, detected) = view.carried(pairs), view.best_regions(pairs)
        alone = from_other_images(view, pairs, carried)
        alone |= from_text(view, pairs, named) | from_regions(view, pairs, detected)
        return cls(pairs, carried, alone, _belief(alone))

    @property
    def image(self) -> Ints:
        return self.pairs.image

    @property
    def word(self) -> Ints:
        return self.pairs.word

    @property
    def figures(self) -> Figures:
        return self.alone | self.in_company

    @property
    def seen(self) -> Bools:
        """Whether any other witness carries the word."""
        return self.alone["examples"] > 0

    @property
    def as_if_unseen(self) -> Figures:
        figures = self.figures
        return {name: figures[name] for name in FOR_UNSEEN_WORDS}

    @property
    def lookalikes(self) -> Ints:
        """How many of the image's nearest witnesses carry the word."""
        return (self.carried[:, :LOOKALIKES] > 0).sum(axis=1)


def _belief(alone: Figures) -> Floats:
    prior = priors()["applies"]
    return replace(prior.weighing, share=APPLYING).probability(prior.table(alone))
