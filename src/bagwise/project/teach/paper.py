"""The learner and strategy of Liu et al. 2009 on a stored collection. It needs the `papers` extra."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bagwise.core.answers import pack_mask
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.questions import Question
from bagwise.project.collection import Collection
from bagwise.project.teach.labels import Labels
from bagwise.project.teach.learner import ConceptLearner, Positives
from bagwise.regions.masks import region_shares
from bagwise.teaching.batch import greedy_batch
from bagwise.teaching.linear import probability
from bagwise.teaching.paper.learners import SetKernelLearner
from bagwise.teaching.paper.samples import standardised

FIRST_IMAGES = 20
"""γ and C are chosen on this many answered images, as the paper chooses them on its initial set."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PaperLearner(ConceptLearner):
    """It knows no description, so it asks about random images until it has both a yes and a no."""

    collection: Collection
    unfitted: SetKernelLearner
    labels: Labels = field(default_factory=dict)
    tuned: dict[tuple[tuple[int, bool], ...], SetKernelLearner] = field(default_factory=dict)
    """The learner after the first images. All refits share it, with the kernel values that it keeps."""
    lock: threading.RLock = field(default_factory=threading.RLock)

    @classmethod
    def on(cls, collection: Collection) -> Self:
        return cls(
            collection=collection, unfitted=SetKernelLearner(standardised(collection.bags(slice(None))))
        )

    def refitted(self, labels: Labels) -> Self:
        return replace(self, labels=labels)

    def scores(self, positions: Ints) -> Floats:
        with self.lock:
            return self._trained.decision(positions) if self._trained else np.zeros(len(positions))

    @property
    def slope(self) -> float:
        """The paper gives no probabilities. These keep its order, but are not calibrated."""
        return 3.0

    def coarse_heat(self, position: int) -> Floats:
        scores = self.scores(self.unfitted.samples.regions_of(np.array([position])))
        return probability(scores, self.slope).astype(np.float32)[self.collection.labels(position)]

    def choose(
        self, count: int, images: Ints, positives: Positives, rng: np.random.Generator
    ) -> list[Question]:
        samples = self.unfitted.samples
        regions = {at: samples.regions_of(np.array([at])) for at in positives}
        unasked = [np.delete(regions[at], self._regions(at, asked)) for at, asked in positives.items()]
        parts = np.concatenate([np.empty(0, int), *unasked])
        pool = np.concatenate([rng.permutation(images), parts])
        with self.lock:
            if (svm := self._trained) and len(pool):
                doubts = svm.uncertainty(pool), svm.novelty(pool)
                pool = pool[greedy_batch(*doubts, lambda at: svm.similarity(pool[[at]], pool)[0], count)]
        return [self._question(*samples.place(sample)) for sample in pool[:count]]

    def _question(self, position: int, region: int | None) -> Question:
        mask = "" if region is None else pack_mask(np.asarray(self.collection.labels(position)) == region)
        return Question(self.collection.names[position], mask)

    def _regions(self, position: int, masks: Sequence[Bools]) -> list[int]:
        """The segment that each mask stands for."""
        return region_shares(masks, np.asarray(self.collection.labels(position))).argmax(axis=1).tolist()

    @cached_property
    def _trained(self) -> SetKernelLearner | None:
        bags = [(at, own.yes) for at, own in self.labels.items() if own.yes is not None]
        answers = [yes for _, yes in bags]
        if all(answers) or not any(answers):
            return None
        first = tuple(bags[: max(FIRST_IMAGES, answers.index(not answers[0]) + 1)])
        if first not in self.tuned:
            self.tuned.clear()
            self.tuned[first] = self.unfitted.told(*zip(*first, strict=True))
        regions = {
            self.unfitted.samples.number(at, region): yes
            for at, own in self.labels.items()
            for region, yes in zip(self._regions(at, own.masks), own.parts.values(), strict=True)
        }
        later = dict(bags[len(first) :]) | regions
        return self.tuned[first].told(list(later), list(later.values()))
