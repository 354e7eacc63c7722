"""The default learner on a stored collection of any size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bagwise.core.arrays import Floats, Ints, blocks, highest
from bagwise.core.errors import InputError
from bagwise.core.progress import progress
from bagwise.indexing.tokens import fine_tokens
from bagwise.project.collection import Collection
from bagwise.project.teach.evidence import Evidence, lessons_of
from bagwise.project.teach.learner import Learner, Place
from bagwise.project.teach.survey import sample_of, sketch_of
from bagwise.teaching.calibration import calibrated_slope
from bagwise.teaching.choice import Candidates, choose
from bagwise.teaching.heat import fine_heat, region_heat, token_model
from bagwise.teaching.lessons import Lesson
from bagwise.teaching.model import Model, Priors, learn
from bagwise.teaching.prior import Linear

SHORTLIST = 600
"""The regions of only this many images are read for a batch of questions, however many there are."""
BLOCK = 32
"""Images whose regions fit in a core's cache."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DefaultLearner(Learner):
    collection: Collection
    priors: Priors
    evidence: Evidence = field(default_factory=dict)
    imported: Sequence[Lesson] = ()
    """Lessons on images that need not be in this collection."""
    detail: bool = False

    def told(self, evidence: Evidence) -> Self:
        return replace(self, evidence=evidence)

    @cached_property
    def lessons(self) -> list[Lesson]:
        """One for each picture. An answer here outranks an imported one, and that outranks a tag."""
        ranked = sorted([*self.imported, *self._own_lessons.values()], key=lambda each: not each.from_tags)
        return list({lesson.picture: lesson for lesson in ranked}.values())

    @cached_property
    def model(self) -> Model:
        return learn(self.priors, self.lessons)

    @cached_property
    def slope(self) -> float:
        return calibrated_slope(self.priors, self.lessons)

    def scores(self, positions: Ints) -> Floats:
        vectors, bags = self.collection.vectors, self.collection.bags
        parts = [positions[block] for block in blocks(len(positions), BLOCK)]
        scores = [self.model.scores(vectors[part], bags(part)) for part in progress(parts, "Predicting")]
        return np.concatenate([np.empty(0, np.float32), *scores])

    def likeliest(self, count: int) -> Ints:
        if len(self.collection) <= SHORTLIST + count:
            return super().likeliest(count)
        return highest(self._skimmed, SHORTLIST + count)

    def heat(self, position: int) -> Floats:
        collection = self.collection
        if (labels := collection.labels(position)) is None:
            return self.predict(np.array([position]))[None].astype(np.float32)
        path, picture = collection.folder / collection.names[position], collection.pictures[position]
        bag = collection.bags(np.array([position])).vectors
        try:
            tokens = fine_tokens(path, picture, detail=self.detail).astype(np.float32)
        except InputError:  # The file is gone, so each region's mean token stands in for its own.
            tokens = self._looks(bag)[labels].repeat(2, axis=0).repeat(2, axis=1)
        return fine_heat(self._token_model, tokens, region_heat(self.model.regions(bag))[labels])

    def open_regions(self, position: int) -> Iterable[int]:
        if not self._has_masks or len(answered := self._own_lessons[position].answered) == 1:
            return ()
        return np.flatnonzero(~answered).tolist()

    def choose(
        self, count: int, images: Ints, regions: Sequence[Place], rng: np.random.Generator
    ) -> list[Place]:
        seeking = not any(lesson.yes for lesson in self.lessons)
        images = self._shortlist(rng.permutation(images) if seeking else images, count, seeking=seeking)
        answered = [lesson for lesson in self.lessons if not lesson.from_tags]
        whole, part = self.priors
        vectors = _rows([self._own_lessons[at].bag[region] for at, region in regions], part.centre)
        picked = choose(
            Candidates(
                vectors=self.collection.vectors[images],
                scores=self.scores(images),
                answered=_rows([lesson.vector for lesson in answered], whole.centre),
                prior=whole,
            ),
            Candidates(
                vectors=vectors,
                scores=self.model.regions(vectors),
                answered=_rows([lesson.parts @ lesson.bag for lesson in answered], part.centre),
                prior=part,
            ),
            count,
            seeking=seeking,
        )
        return [Place(int(images[at])) if at < len(images) else regions[at - len(images)] for at in picked]

    def _shortlist(self, images: Ints, count: int, *, seeking: bool) -> Ints:
        """By the image model alone: the likeliest, and as many that lie nearest its boundary."""
        half = max(SHORTLIST // 2, count)
        if len(images) <= 2 * half:
            return images
        scores = self._skimmed[images]
        likeliest = highest(scores, 2 * half if seeking else half)
        return images[likeliest if seeking else np.union1d(likeliest, highest(-np.abs(scores), half))]

    def _looks(self, regions: Floats) -> Floats:
        """The columns that are a mean of DINOv2's tokens."""
        return regions[:, : regions.shape[1] - self.collection.text_width]

    @cached_property
    def _own_lessons(self) -> dict[int, Lesson]:
        return lessons_of(self.collection, self.evidence)

    @cached_property
    def _has_masks(self) -> bool:
        return self.collection.labels(0) is not None

    @cached_property
    def _skimmed(self) -> Floats:
        """Roughly the image model's score, for every image."""
        model, collection = self.model.images, self.collection
        return sketch_of(collection).scores(model.weights) + model(sample_of(collection).vectors.mean(axis=0))

    @cached_property
    def _token_model(self) -> Linear:
        regions = np.vstack([sample_of(self.collection).bags.vectors, *(each.bag for each in self.lessons)])
        return token_model(self._looks(regions), region_heat(self.model.regions(regions)))


def _rows(vectors: Sequence[Floats], like: Floats) -> Floats:
    """Stack vectors, even none."""
    return np.vstack([like[None][:0], *vectors])
