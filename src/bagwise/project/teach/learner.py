"""What `Concept` needs of a preset."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter

from bagwise.core.answers import unpack_mask
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.questions import Kinds, Question
from bagwise.core.tags import Box
from bagwise.project.collection import Collection
from bagwise.project.teach.labels import Labels
from bagwise.regions.boxes import heat_boxes
from bagwise.teaching.linear import probability

SPECK = 0.7
"""In cells of the regions' grid: a lone cell keeps a third of its heat, too little for a box."""

Positives = Mapping[int, Sequence[Bools]]
"""By position, the images whose regions may be asked about, with their answered and pending masks."""


class ConceptLearner(ABC):
    """A fit to one collection and its labels. It never changes, so any thread may use it."""

    collection: Collection
    labels: Labels

    @abstractmethod
    def refitted(self, labels: Labels) -> Self:
        """A learner that is fitted to these labels instead."""

    @abstractmethod
    def scores(self, positions: Ints) -> Floats:
        """Positive for the images that probably show the concept, by their stored vectors."""

    @property
    @abstractmethod
    def slope(self) -> float:
        """What turns a score into log odds."""

    @abstractmethod
    def coarse_heat(self, position: int) -> Floats:
        """A 2-D map from 0 to 1 over the whole image, by its stored regions."""

    @abstractmethod
    def choose(
        self, count: int, images: Ints, positives: Positives, rng: np.random.Generator
    ) -> list[Question]:
        """The `count` best questions on these images and on the regions of those, or all that are left."""

    def closer_scores(self, positions: Ints) -> Floats:
        """Like `scores`, but it may look at the images' files again."""
        return self.scores(positions)

    def heat(self, position: int) -> Floats:
        """Like `coarse_heat`, but it may look at the image's file again."""
        return self.coarse_heat(position)

    def likeliest(self, count: int) -> Ints:
        """Positions among which the `count` best matches are to be found."""
        return np.arange(len(self.collection))

    def predict(self, positions: Ints | None = None, *, closely: bool = False) -> Floats:
        """Probabilities, by default for all images. They are 0 or 1 where a person has answered."""
        positions = np.arange(len(self.collection)) if positions is None else positions
        answers = self.answers()
        answered, found = np.isin(positions, list(answers)), np.empty(len(positions))
        score = self.closer_scores if closely else self.scores
        found[~answered] = probability(score(positions[~answered]), self.slope)
        found[answered] = [answers[at] for at in positions[answered]]
        return found

    def boxes(self, position: int) -> tuple[Box, ...]:
        is_shown = self.predict(np.array([position]), closely=True)[0] > 0.5
        return heat_boxes(self.heat(position)) if is_shown else ()

    def rough_boxes(self, position: int) -> tuple[Box, ...]:
        """From the stored regions, whose specks are blurred away; none for the user's own vectors."""
        if self.collection.labels(position) is None:
            return ()
        return heat_boxes(gaussian_filter(self.coarse_heat(position), SPECK, mode="nearest"))

    def answers(self) -> dict[int, bool]:
        """What a person has said of whole images, by position."""
        return {at: own.answer for at, own in self.labels.items() if own.answer is not None}

    def ask(
        self, count: int, allowed: Bools, kinds: Kinds, without: Sequence[Question], rng: np.random.Generator
    ) -> list[Question]:
        """Questions about the `allowed` images that are neither answered nor in `without`."""
        images = self.open_images(allowed, without)
        positives = {} if kinds == "images" else self._positives(allowed, without)
        if kinds != "regions":
            return self.choose(count, images, positives, rng)
        regions = self.choose(count, images[:0], positives, rng)
        return regions + (self.choose(count - len(regions), images, {}, rng) if len(regions) < count else [])

    def open_images(self, allowed: Bools, without: Sequence[Question]) -> Ints:
        collection, is_open = self.collection, allowed.copy()
        pending = [each.image for each in without if not each.region and each.image in collection]
        is_open[[*self.answers(), *map(collection.position, pending)]] = False
        return np.flatnonzero(is_open)

    def _positives(self, allowed: Bools, without: Sequence[Question]) -> Positives:
        """One of each set of identical twins, since they share their answers."""
        collection, pending = self.collection, defaultdict[str, dict[str, bool]](dict)
        for question in without:
            if question.region and question.image in collection:
                pending[collection.hashes[collection.position(question.image)]][question.region] = True
        first = {collection.hashes[at]: at for at, yes in self.answers().items() if yes and allowed[at]}
        return {
            at: list(map(unpack_mask, self.labels[at].parts | pending[content_hash]))
            for content_hash, at in first.items()
            if collection.labels(at) is not None
        }
