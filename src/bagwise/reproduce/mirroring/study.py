"""A tagged collection, as all of the experiments see it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bagwise.checking.paper.appearance import appearance_distances
from bagwise.checking.paper.tag_sets import set_distances
from bagwise.checking.paper.trials import Trials, draw_references, draw_trials, run_trials, tag_set_ids
from bagwise.core.arrays import Floats, Ints
from bagwise.core.errors import InputError
from bagwise.core.sparse import TagMatrix
from bagwise.evaluation.curves import Estimate

SMALL_K = 32
"""The size of the reference set in every experiment that does not vary it."""
MIN_IMAGES = 4 * SMALL_K

Learner = Callable[[Ints, Trials], Floats]
"""Learns from reference images, and scores each trial's right and wrong tag set. Shape (2, trials)."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    """The input of the experiments. It keeps tables of images × images, so pass thousands, not millions."""

    histograms: Mapping[str, Floats]
    """Each description of appearance by name, of shape (images, bins)."""
    tags: TagMatrix
    words: Sequence[str]
    word_distances: Floats
    frequencies: Floats
    """How common each word is."""
    depths: Floats | None = None
    """Each word's depth in WordNet. Without them there is no Figure 4."""
    learners: Mapping[str, Learner] = field(default_factory=dict)
    """Further methods for Figure 3."""
    trials: int = 10_000
    seed: int = 0

    def __post_init__(self) -> None:
        require_enough(self.size)

    @property
    def size(self) -> int:
        return self.tags.shape[0]

    @cached_property
    def appearances(self) -> dict[str, Floats]:
        """The distances between images, by each description and by their hybrid."""
        single = {name: appearance_distances(part) for name, part in self.histograms.items()}
        return {**single, "hybrid": appearance_distances(self.histograms)}

    @property
    def appearance(self) -> Floats:
        """The distances of the experiments that vary something else: the paper's best, colour."""
        return self.appearances.get("colour", self.appearances["hybrid"])

    @cached_property
    def tag_distances(self) -> Floats:
        """The mean of minimums between the tag sets of every two images."""
        return set_distances(self.word_distances, self.tags, self.tags)

    @cached_property
    def ids(self) -> Ints:
        return tag_set_ids(self.tags)

    def random(self, purpose: str) -> np.random.Generator:
        """A generator of its own for each experiment, so that none depends on which ran before."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def sizes(self, limit: float) -> list[int]:
        """The sizes of reference set to try: 2, 4, 8 and so on."""
        return [2**power for power in range(1, 13) if 2**power <= limit]

    @cached_property
    def shared_trials(self) -> tuple[Trials, Ints]:
        """The trials and reference sets on which every variant is run, which pairs their results."""
        rng = self.random("trials")
        trials = draw_trials(self.ids, self.trials, rng)
        return trials, draw_references(trials, self.size, self.sizes(0.9 * self.size)[-1], rng)

    def run(self, tag_distances: Floats, *, appearance: Floats | None = None, k: int = SMALL_K) -> Floats:
        """The outcome of each of the shared trials."""
        trials, references = self.shared_trials
        appearance = self.appearance if appearance is None else appearance
        return run_trials(appearance, tag_distances, trials, references[:, :k])


def require_enough(images: int) -> None:
    if images < MIN_IMAGES:
        raise InputError(f"The experiments need {MIN_IMAGES} tagged images, but there are {images}.")


def percent(samples: Floats, name: str = "correct") -> dict[str, float]:
    """Two cells of a table: the mean of some shares, and half of its 95% interval, in percent."""
    estimate = Estimate.of(100 * np.asarray(samples, float))
    return {name: float(estimate.mean), f"{name}_margin": float(estimate.margin)}
