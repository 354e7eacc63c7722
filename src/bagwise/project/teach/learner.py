"""What `Concept` needs of a preset."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from bagwise.core.answers import pack_mask
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.questions import Kinds, Question
from bagwise.core.tags import Box
from bagwise.project.collection import Collection
from bagwise.project.teach.evidence import Evidence
from bagwise.regions.boxes import heat_boxes
from bagwise.teaching.calibration import probability
from bagwise.teaching.lessons import region_shares


class Place(NamedTuple):
    """An image, or one of its stored regions."""

    position: int
    region: int | None = None


class Learner(ABC):
    """A fit to one collection and one body of evidence. It never changes, so any thread may use it."""

    collection: Collection
    evidence: Evidence

    @abstractmethod
    def told(self, evidence: Evidence) -> Self:
        """A learner that is fitted to this evidence instead."""

    @abstractmethod
    def scores(self, positions: Ints) -> Floats:
        """Positive for the images that probably show the concept."""

    @property
    @abstractmethod
    def slope(self) -> float:
        """What turns a score into log odds."""

    @abstractmethod
    def heat(self, position: int) -> Floats:
        """A 2-D map from 0 to 1 over the whole image."""

    @abstractmethod
    def choose(
        self, count: int, images: Ints, regions: Sequence[Place], rng: np.random.Generator
    ) -> list[Place]:
        """The `count` best questions among these, or all of them."""

    @abstractmethod
    def open_regions(self, position: int) -> Iterable[int]:
        """The regions of a positive image that were not answered."""

    def predict(self, positions: Ints | None = None) -> Floats:
        """Probabilities, by default for all images. They are 0 or 1 where a person has answered."""
        positions = np.arange(len(self.collection)) if positions is None else positions
        found, answers = probability(self.scores(positions), self.slope), self._answers()
        answered = np.isin(positions, list(answers))
        found[answered] = [answers[at] for at in positions[answered]]
        return found

    def boxes(self, position: int) -> tuple[Box, ...]:
        return heat_boxes(self.heat(position)) if self.predict(np.array([position]))[0] > 0.5 else ()

    def likeliest(self, count: int) -> Ints:
        """Positions among which the `count` best matches are to be found."""
        return np.arange(len(self.collection))

    def ask(
        self, count: int, allowed: Bools, kinds: Kinds, without: Sequence[Question], rng: np.random.Generator
    ) -> list[Question]:
        """Questions about the `allowed` images that are neither answered nor in `without`."""
        closed = set(self._places(without))
        regions = [
            Place(position, region)
            for position, told in self.evidence.items()
            if kinds != "images" and told.answer and allowed[position]
            for region in self.open_regions(position)
            if (position, region) not in closed
        ]
        images = self.open_images(allowed, without)
        if kinds == "regions":
            places = self.choose(count, images[:0], regions, rng)
            places += self.choose(count - len(places), images, [], rng) if len(places) < count else []
        else:
            places = self.choose(count, images, regions, rng)
        return [self._question(place) for place in places]

    def open_images(self, allowed: Bools, without: Sequence[Question]) -> Ints:
        is_open = allowed.copy()
        is_open[list(self._answers())] = False
        is_open[[place.position for place in self._places(without) if place.region is None]] = False
        return np.flatnonzero(is_open)

    def _answers(self) -> dict[int, bool]:
        return {at: told.answer for at, told in self.evidence.items() if told.answer is not None}

    def _places(self, questions: Sequence[Question]) -> Iterator[Place]:
        for question in questions:
            if question.image in self.collection:
                position, mask = self.collection.position(question.image), question.mask
                if mask is None:
                    yield Place(position)
                elif (labels := self.collection.labels(position)) is not None:
                    yield Place(position, int(region_shares([mask], labels).argmax()))

    def _question(self, place: Place) -> Question:
        image = self.collection.names[place.position]
        if place.region is None or (labels := self.collection.labels(place.position)) is None:
            return Question(image)
        return Question(image, pack_mask(labels == place.region))
