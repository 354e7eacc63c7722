"""The learner and strategy of Liu et al. 2009 on a stored collection. It needs the `papers` extra."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bagwise.core.arrays import Floats, Ints
from bagwise.project.collection import Collection
from bagwise.project.teach.evidence import Evidence, lessons_of
from bagwise.project.teach.learner import Learner, Place
from bagwise.teaching.batch import greedy_batch
from bagwise.teaching.calibration import probability
from bagwise.teaching.lessons import Lesson
from bagwise.teaching.paper.learners import SetKernelLearner
from bagwise.teaching.paper.samples import standardised

FIRST_IMAGES = 20
"""γ and C are chosen on this many answered images, as the paper chooses them on its initial set."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PaperLearner(Learner):
    """It knows no description, so it asks about random images until it has both a yes and a no."""

    collection: Collection
    untold: SetKernelLearner
    evidence: Evidence = field(default_factory=dict)
    tuned: dict[tuple[tuple[int, bool], ...], SetKernelLearner] = field(default_factory=dict)
    """The learner after the first images. All refits share it, with the kernel values that it keeps."""
    lock: threading.RLock = field(default_factory=threading.RLock)

    @classmethod
    def on(cls, collection: Collection) -> Self:
        return cls(collection=collection, untold=SetKernelLearner(standardised(collection.bags(slice(None)))))

    def told(self, evidence: Evidence) -> Self:
        return replace(self, evidence=evidence)

    def scores(self, positions: Ints) -> Floats:
        with self.lock:
            return self._trained.decision(positions) if self._trained else np.zeros(len(positions))

    @property
    def slope(self) -> float:
        """The paper gives no probabilities. These keep its order, but are not calibrated."""
        return 3.0

    def heat(self, position: int) -> Floats:
        scores = self.scores(self.untold.samples.regions_of(np.array([position])))
        return probability(scores, self.slope).astype(np.float32)[self.collection.labels(position)]

    def open_regions(self, position: int) -> Iterable[int]:
        lesson = self._lessons[position]
        return sorted(set(range(len(lesson.bag))) - set(lesson.parts.argmax(axis=1).tolist()))

    def choose(
        self, count: int, images: Ints, regions: Sequence[Place], rng: np.random.Generator
    ) -> list[Place]:
        samples = self.untold.samples
        parts = np.array([samples.number(*place) for place in regions], int)
        pool = np.concatenate([rng.permutation(images), parts])
        with self.lock:
            if (svm := self._trained) and len(pool):
                doubts = svm.uncertainty(pool), svm.novelty(pool)
                pool = pool[greedy_batch(*doubts, lambda at: svm.similarity(pool[[at]], pool)[0], count)]
        return [Place(*samples.place(sample)) for sample in pool[:count]]

    @cached_property
    def _lessons(self) -> dict[int, Lesson]:
        return lessons_of(self.collection, self.evidence)

    @cached_property
    def _trained(self) -> SetKernelLearner | None:
        bags = [(at, lesson.yes) for at, lesson in self._lessons.items() if lesson.yes is not None]
        answers = [yes for _, yes in bags]
        if all(answers) or not any(answers):
            return None
        first = tuple(bags[: max(FIRST_IMAGES, answers.index(not answers[0]) + 1)])
        if first not in self.tuned:
            self.tuned.clear()
            self.tuned[first] = self.untold.told(*zip(*first, strict=True))
        regions = {
            self.untold.samples.number(at, int(part.argmax())): yes
            for at, lesson in self._lessons.items()
            for part, yes in zip(lesson.parts, lesson.parts_yes, strict=True)
        }
        later = dict(bags[len(first) :]) | regions
        return self.tuned[first].told(list(later), list(later.values()))
