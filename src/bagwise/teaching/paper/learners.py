"""A classifier together with its bags and the answers so far: all that a strategy may look at."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.teaching.paper.logistic import MILogisticRegression
from bagwise.teaching.paper.samples import KernelTable, Samples
from bagwise.teaching.paper.tuning import Cost, Gamma, choose_parameters, fit_svc

Pool = Literal["bags", "regions", "mixed"]


class Learner(ABC):
    """The state of Algorithm 1. A subclass says how to train and how to score.

    Attributes:
        samples: The bags, and the numbering of bags and regions that every method here uses.
        labelled, labels: The samples that have been answered, and the answers. Shape (answers,).
        askable: Whether each bag and its regions may be asked about. Shape (bags,).
    """

    def __init__(self, bags: Iterable[ArrayLike]) -> None:
        self.samples = Samples(Bags.of(bags))
        self.labelled: Ints = np.empty(0, np.intp)
        self.labels: Bools = np.empty(0, bool)
        self.askable: Bools = np.ones(len(self.samples.bags), bool)

    def told(self, samples: ArrayLike, labels: ArrayLike) -> Self:
        """A copy that is trained on these answers as well. This learner stays as it was."""
        learner = copy(self)
        learner.labelled = np.concatenate([self.labelled, np.asarray(samples, np.intp)])
        learner.labels = np.concatenate([self.labels, np.asarray(labels) > 0])
        if len(learner.labels) != len(learner.labelled):
            raise InputError("The samples and the labels differ in number. Give one label for each sample.")
        if learner.labels.all() or not learner.labels.any():
            raise InputError("A learner needs at least one yes and one no. Give it both at the start.")
        learner.train()
        return learner

    def among(self, bags: ArrayLike) -> Self:
        """A copy whose pools hold only these bags and their regions."""
        learner = copy(self)
        learner.askable = np.isin(np.arange(len(self.askable)), bags)
        return learner

    def pool(self, kind: Pool = "mixed") -> Ints:
        """The open questions (section 2.3): unlabelled bags, unlabelled regions of positive bags, or both."""
        if kind not in ("bags", "regions", "mixed"):
            raise InputError(f'There is no pool {kind!r}. Use "bags", "regions" or "mixed".')
        positive = self.labelled[self.labels & ~self.samples.is_region(self.labelled)]
        is_open = np.zeros(len(self.samples), bool)
        is_open[: len(self.askable)] = kind != "regions"
        is_open[self.samples.regions_of(positive)] = kind != "bags"
        is_open[self.labelled] = False
        return np.flatnonzero(is_open & self.askable[self.samples.owners])

    @abstractmethod
    def train(self) -> None:
        """Fit on `labelled` and `labels`. Replace attributes rather than change them: copies share them."""

    @abstractmethod
    def decision(self, samples: Ints) -> Floats:
        """A score for each sample, positive for yes. Shape (len(samples),)."""


class SetKernelLearner(Learner):
    """The learner of Liu et al. 2009. It equals `SetKernelSVC`, but keeps kernel values between rounds.

    γ and C are chosen once, on the answers that it is first told, and are then in `gamma_` and `C_`.
    """

    def __init__(
        self, bags: Iterable[ArrayLike], *, gamma: Gamma = "cv", C: Cost = "cv", xi: float = 4.0
    ) -> None:
        super().__init__(bags)
        self.gamma, self.C, self.xi = gamma, C, xi

    def train(self) -> None:
        if not hasattr(self, "_kernel"):
            first = self.samples.take(self.labelled)
            self.gamma_, self.C_ = choose_parameters(
                first, self.labels, gamma=self.gamma, C=self.C, xi=self.xi
            )
            self._kernel = KernelTable(self.samples, gamma=self.gamma_)
        self.svc_ = fit_svc(self._kernel(self.labelled, self.labelled), self.labels, C=self.C_, xi=self.xi)

    def similarity(self, few: Ints, many: Ints) -> Floats:
        """The normalised set kernel, without ξ. Shape (len(few), len(many))."""
        return self._kernel(few, many)

    def decision(self, samples: Ints) -> Floats:
        """Eq. 5."""
        support = self.labelled[self.svc_.support_]
        return self.svc_.dual_coef_[0] @ self.similarity(support, samples) + self.svc_.intercept_[0]

    def uncertainty(self, samples: Ints) -> Floats:
        """Eq. 6: 1 − |f|."""
        return 1 - np.abs(self.decision(samples))

    def novelty(self, samples: Ints) -> Floats:
        """Eq. 7: 1 less the greatest similarity to a labelled sample."""
        return 1 - self.similarity(self.labelled, samples).max(axis=0)


class LogisticLearner(Learner):
    """The learner of Settles et al. 2007. A bag and its m labelled regions each weigh 1 / (m + 1)."""

    def __init__(self, bags: Iterable[ArrayLike], *, model: MILogisticRegression | None = None) -> None:
        super().__init__(bags)
        self.model = model or MILogisticRegression()

    def train(self) -> None:
        owners = self.samples.owners[self.labelled]
        weights = 1 / np.bincount(owners)[owners]
        self.model = clone(self.model).fit(self.samples.take(self.labelled), self.labels, weights)

    def decision(self, samples: Ints) -> Floats:
        return self.model.predict_proba(self.samples.take(samples))[:, 1] - 0.5
