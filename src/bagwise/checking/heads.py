"""One classifier for each kind of finding, which turns features into probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagwise.checking.classifier import NoisyLogistic, Reliability, Trial
from bagwise.checking.decoys import TrainingPairs
from bagwise.checking.evidence.base import Features
from bagwise.checking.features import CANDIDATES
from bagwise.checking.pretrained import PretrainedNetwork
from bagwise.core.arrays import Floats
from bagwise.core.parallel import map_on_threads

FREEDOM = 5
"""A feature that the priors lack is held this many times less tightly to its first weight, which is zero."""


@dataclass(frozen=True)
class Head:
    network: PretrainedNetwork
    extra: list[str]
    """The features that the network lacks."""
    model: NoisyLogistic
    centre: Floats
    """Of the table: half-way between the usual case and the usual decoy."""

    @classmethod
    def fit(
        cls, network: PretrainedNetwork, observed: Features, decoys: Features, *, calibrate: bool
    ) -> tuple[Self, Trial]:
        head, prior = cls(network, network.unknown(observed), network.model, np.empty(0)), network.model
        ours, theirs = head.table(observed), head.table(decoys)
        cases = np.vstack([ours, theirs, np.zeros_like(ours, shape=(1, ours.shape[1]))])
        spreads = np.append(prior.spreads, cases[:, len(prior.spreads) :].std(axis=0) / FREEDOM + 1e-3)
        prior = replace(prior, weights=np.pad(prior.weights, (0, len(head.extra))), spreads=spreads)
        model = prior.refitted(ours, theirs)
        model = model.calibrated(ours, theirs) if calibrate else model
        centre = np.mean([side.sum(axis=0) / max(len(side), 1) for side in (ours, theirs)], axis=0)
        return replace(head, model=model, centre=centre), Trial(model.score(ours), model.score(theirs), model)

    def table(self, features: Features) -> Floats:
        table = self.network.table(features)
        if not self.extra:
            return table
        return np.column_stack([table, np.array([features[name] for name in self.extra], np.float32).T])

    def probability(self, features: Features) -> Floats:
        return self.model.probability(self.table(features))

    def contributions(self, features: Features, evidence: Sequence[str]) -> Floats:
        """Shape (cases, evidence): how far each kind raises the log odds, as gradient × input."""
        table, count, weights = self.table(features), len(self.network.features), self.model.weights
        slopes = np.tile(weights, (len(table), 1))
        slopes[:, :count] += weights[count] * self.network.gradient(table[:, :count])
        sources = [name.partition("/")[0] for name in (*self.network.features, "", *self.extra)]
        return (slopes * (self.centre - table)) @ np.float32(np.array(sources)[:, None] == evidence)


@dataclass(frozen=True, kw_only=True)
class Heads:
    wrong: Head
    unseen: Head
    """In place of `wrong`, for a word that no other image carries."""
    missing: Head
    applies: Head
    """Whether a word applies to an image, with no regard to its tags."""
    mismatch: Head
    reliability: Reliability

    @classmethod
    def fit(
        cls,
        pairs: TrainingPairs,
        networks: Mapping[str, PretrainedNetwork],
        *,
        words: int,
        least_rate: float,
        trusted: bool,
    ) -> Self:
        """At least `least_rate` of the tags, and of the images, are taken to be faulty."""

        def fit(name: str) -> tuple[Head, Trial]:
            calibrate = name not in ("applies", "unseen")
            return Head.fit(networks[name], pairs.observed[name], pairs.decoys[name], calibrate=calibrate)

        fits = dict(zip(pairs.observed, map_on_threads(fit, pairs.observed), strict=True))
        (applies, tried), trials = fits["applies"], {name: trial for name, (_, trial) in fits.items()}
        models = {name: head.model for name, (head, _) in fits.items()}
        # Text alone is too weak to count the faults by.
        models["unseen"] = replace(models["unseen"], noise_rate=models["wrong"].noise_rate)
        least = {
            "wrong": least_rate,
            "unseen": least_rate,
            "mismatch": least_rate,
            "missing": least_rate / CANDIDATES,
        }
        models |= {name: models[name].at_least(rate, trusted=trusted) for name, rate in least.items()}
        # Here the decoys are real tags, in their true proportion.
        applying = (len(tried.decoys) + 1) / (len(tried.decoys) + len(tried.observed) + 2)
        models["applies"] = replace(models["applies"], noise_rate=applying)

        # A decoy ousts a real tag, which gives it away whatever its word. So a word is tried on its own.
        tags, decoys = (
            -applies.model.score(applies.table(s["wrong"])) for s in (pairs.observed, pairs.decoys)
        )
        reliability = Reliability.of(
            Trial(tags, decoys, trials["wrong"].model),
            trials["mismatch"],
            tag_words=pairs.tag_words,
            decoy_words=pairs.decoy_words,
            words=words,
        )
        heads = {name: replace(head, model=models[name]) for name, (head, _) in fits.items()}
        return cls(**heads, reliability=reliability)
