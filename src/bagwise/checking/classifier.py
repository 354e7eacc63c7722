"""Logistic regression of a collection's own cases against decoys, where both sides have noisy labels.

The observed cases hold an unknown share π of faults, and a share ε of the decoys is sound by accident. If
sound cases are e^s times as likely as faults at some evidence, then observed cases are

    ((1 − π) e^s + π) / (ε e^s + 1 − ε)

times as likely as decoys. Fitting that, and not e^s, keeps these strays from blunting the weights.

Evidence does not simply add up. Support counts for little if few images carry the word, and a rival only if
it is the stronger. Most collections are too small to teach that, so each kind of finding has a *head*: a
small pretrained network, whose output this regression weighs as one more feature.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from bagwise.checking.evidence.base import Features
from bagwise.core.arrays import Floats, Ints

PRIORS = files(__package__) / "priors.json"
"""Written by `benchmarks/priors.py`. It names the data sets that it was fitted on."""
L2 = 100.0
"""How hard the weights, in units of the evidence's usual spread, are held to the prior ones."""
CALIBRATION_L2 = 3.0
"""The same, for the scale and the logit of the share of faults, when nothing else moves."""
FREEDOM = 5
"""A feature that the priors lack is held this many times less tightly to its first weight, which is zero."""
USUAL_NOISE_RATE = 0.02
"""A curated collection has about this share of wrong tags."""
MOST_OUTLIERS = 0.25
"""Per fault. A trusted collection that seems to have more has faults of its own."""
ENOUGH_CASES = 50
"""Fewer may well be mostly faults."""
STEPS = 12
"""Gauss-Newton has nearly always converged by then."""
JUDGEABLE = 0.75
"""Below this AUC, half-way from chance to certainty, the answer is `unsure`."""
USUAL_AUC, PRIOR_CASES = 0.9, 10
"""A measured AUC is drawn towards the usual one, as if that had been seen on so many cases."""


@dataclass(frozen=True)
class NoisyLogistic:
    weights: Floats
    bias: float
    spreads: Floats
    noise_rate: float = USUAL_NOISE_RATE
    """π, the share of faults among the observed cases."""
    decoy_noise_rate: float = USUAL_NOISE_RATE
    """ε, the share of sound cases among the decoys."""
    outlier_rate: float = 0
    """The share of sound cases that look just like faults. No evidence makes a fault surer than it allows."""

    @classmethod
    def identity(cls) -> Self:
        """For one feature that is a log likelihood ratio already."""
        return cls(np.ones(1, np.float32), 0.0, np.ones(1, np.float32))

    def score(self, features: Floats) -> Floats:
        """The log likelihood ratio s; higher is sounder."""
        return features @ self.weights + self.bias

    def probability(self, features: Floats) -> Floats:
        """Of being a fault. In float64, so that extreme scores keep their order."""
        soundness = self.score(features).astype(np.float64)
        if self.outlier_rate:
            soundness = np.logaddexp(soundness, np.log(self.outlier_rate))
        return expit(logit(self.noise_rate) - soundness)

    def at_least(self, share: float, *, trusted: bool = False) -> Self:
        """For cases that may hold more faults than those that taught it.

        If those were `trusted`, what seemed to be their faults were outliers, and new cases have them too.
        """
        rate = max(self.noise_rate, share)
        outliers = min(self.noise_rate, MOST_OUTLIERS * rate) if trusted else 0
        return replace(self, noise_rate=rate, outlier_rate=outliers)

    def refitted(self, observed: Floats, decoys: Floats, *, l2: float = L2, noise_l2: float = 1.0) -> Self:
        """Move the weights, the bias and the share as far as the cases warrant."""
        if not len(observed) or not len(decoys):
            return self
        cases = np.concatenate([observed, decoys], dtype=np.float32)
        centre = cases.mean(axis=0)
        design = np.column_stack([(cases - centre) / self.spreads, np.ones(len(cases), np.float32)])
        bias = self._plausible_bias(observed) + centre @ self.weights
        rates = self.noise_rate, self.decoy_noise_rate
        prior = np.array([*self.weights * self.spreads, bias, *logit(rates)], np.float32)
        penalty = np.array([*[l2] * len(centre), 1, noise_l2, 1], np.float32)
        *weights, bias, share, accidents = _minimised(design, len(observed), prior, penalty).tolist()
        raw = np.array(weights, np.float32) / self.spreads
        return type(self)(raw, bias - float(centre @ raw), self.spreads, *expit([share, accidents]).tolist())

    def _plausible_bias(self, observed: Floats) -> float:
        """The prior bias, or the nearest one from which a few steps lead to mostly sound cases.

        Far from what the priors have seen, such as 200 tags on an image, every case may score as a fault.
        """
        if len(observed) < ENOUGH_CASES:
            return self.bias
        return self.bias - min(float(np.median(self.score(observed))) + STEPS / 4, 0)

    def calibrated(self, observed: Floats, decoys: Floats) -> Self:
        """Refit the scale, the bias and the share alone. Where the evidence tells little, the scale falls."""
        if not len(observed) or not len(decoys):
            return self
        ours, theirs = self.score(observed)[:, None], self.score(decoys)[:, None]
        fit = self.identity().refitted(ours, theirs, l2=CALIBRATION_L2, noise_l2=CALIBRATION_L2)
        [scale] = fit.weights.clip(0.05).tolist()
        weights, bias = scale * self.weights, scale * self.bias + fit.bias
        return replace(fit, weights=weights, bias=bias, spreads=self.spreads)


def _minimised(design: Floats, observed: int, prior: Floats, penalty: Floats) -> Floats:
    """Gauss-Newton steps, each halved until the loss falls. The last parameters are the logits of π and ε."""
    is_observed = np.arange(len(design)) < observed

    def evaluate(parameters: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The loss, and each case's chance of being observed, sound if observed, and sound if a decoy."""
        share, accidents = parameters[-2:].tolist()
        scores = design @ parameters[:-2]
        as_observed, as_decoy = _log_add(scores, share), _log_add(scores, -accidents)
        odds = np.log(observed / (len(design) - observed) * expit(-share) / expit(accidents))
        logits = as_observed - as_decoy + float(odds)
        loss = (_log_add(logits, 0.0) - is_observed * logits).sum(dtype=np.float64)
        loss += penalty @ (parameters - prior) ** 2 / 2
        return float(loss), expit(logits), np.exp(scores - as_observed), np.exp(scores - as_decoy)

    parameters, (loss, predicted, sound, stray) = prior, evaluate(prior)
    slopes = np.empty((len(design), len(prior)), np.float32)
    for _ in range(STEPS):
        deviation = np.sqrt(predicted * (1 - predicted)) + np.float32(1e-4)
        np.multiply(design, ((sound - stray + np.float32(1e-8)) * deviation)[:, None], out=slopes[:, :-2])
        slopes[:, -2] = (1 - sound - expit(parameters[-2])) * deviation
        slopes[:, -1] = (expit(parameters[-1]) - stray) * deviation
        gradient = slopes.T @ ((predicted - is_observed) / deviation) + penalty * (parameters - prior)
        step = np.linalg.solve(slopes.T @ slopes + np.diag(penalty), gradient)
        step /= max(np.abs(step).max(), 1)
        for halvings in range(8):
            if (result := evaluate(trial := parameters - step / 2**halvings))[0] < loss - 0.05:
                break
        else:
            break
        parameters, (loss, predicted, sound, stray) = trial, result
    return parameters


def _log_add(values: Floats, constant: float) -> Floats:
    """`np.logaddexp`, which is not vectorised."""
    return np.maximum(values, constant) + np.log(1 + np.exp(-np.minimum(np.abs(values - constant), 30)))


@dataclass(frozen=True)
class Head:
    """The classifier of one kind of finding."""

    inputs: list[str]
    """The features that the network reads."""
    units: Floats
    """A row per hidden unit: its weight for each input, its bias, and its weight in the output."""
    model: NoisyLogistic
    """Of the inputs, the output, and then the `extra` features."""
    extra: Sequence[str] = ()
    centre: Floats | float = 0
    """Of the table: half-way between the usual case and the usual decoy."""

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        """At first only the network's output counts."""
        units, spreads = (np.array(saved[name], np.float32) for name in ("units", "spreads"))
        output_alone = np.eye(len(spreads), dtype=np.float32)[-1]
        return cls(saved["features"], units, NoisyLogistic(output_alone, saved["bias"], spreads))

    def refitted(self, observed: Features, decoys: Features, *, calibrate: bool) -> tuple[Self, "Trial"]:
        """With the weights that a collection teaches. Features that the network lacks start at zero."""
        head, prior = replace(self, extra=self.unknown(observed)), self.model
        ours, theirs = head.table(observed), head.table(decoys)
        cases = np.vstack([ours, theirs, np.zeros_like(ours, shape=(1, ours.shape[1]))])
        spreads = np.append(prior.spreads, cases[:, len(prior.spreads) :].std(axis=0) / FREEDOM + 1e-3)
        prior = replace(prior, weights=np.pad(prior.weights, (0, len(head.extra))), spreads=spreads)
        model = prior.refitted(ours, theirs)
        model = model.calibrated(ours, theirs) if calibrate else model
        centre = np.mean([side.sum(axis=0) / max(len(side), 1) for side in (ours, theirs)], axis=0)
        return replace(head, model=model, centre=centre), Trial(model.score(ours), model.score(theirs), model)

    def expecting(self, noise_rate: float) -> Self:
        return replace(self, model=replace(self.model, noise_rate=noise_rate))

    def unknown(self, features: Features) -> list[str]:
        return [name for name in features if name not in self.inputs]

    def table(self, features: Features) -> Floats:
        """One row per case, in the order of the model's weights."""
        inputs = np.array([features[name] for name in self.inputs], np.float32)
        weights, biases, outer = np.hsplit(self.units, [-2, -1])
        output = outer.T @ np.maximum(weights @ inputs + biases, 0)
        return np.vstack([inputs, output, *(features[name] for name in self.extra)], dtype=np.float32).T

    def probability(self, features: Features) -> Floats:
        return self.model.probability(self.table(features))

    def explained(self, features: Features, evidence: Sequence[str]) -> tuple[Floats, Ints]:
        """The probabilities, and which `evidence` moved each most towards its side of 0.5, or −1.

        That goes by gradient × input. A feature's name is that of its evidence, a slash, and its own.
        """
        table, count = self.table(features), len(self.inputs)
        weights, biases, outer = np.hsplit(self.units, [-2, -1])
        gradient = ((table[:, :count] @ weights.T + biases.T > 0) * outer.T) @ weights
        probability, slopes = self.model.probability(table), np.tile(self.model.weights, (len(table), 1))
        slopes[:, :count] += self.model.weights[count] * gradient
        sources = np.array([name.partition("/")[0] for name in (*self.inputs, "", *self.extra)])
        moved = (slopes * (self.centre - table)) @ np.float32(sources[:, None] == evidence)
        moved[probability <= 0.5] *= -1
        return probability, np.where(moved.max(axis=1) > 0, moved.argmax(axis=1), -1)


@cache
def pretrained() -> dict[str, Head]:
    """The heads for `wrong`, `missing` and `mismatch`, and two more. `unseen` stands in for `wrong` where no
    other image carries the word, and `applies` says whether a word applies whatever the tags are.
    """
    return {name: Head.of(saved) for name, saved in json.loads(PRIORS.read_bytes())["networks"].items()}


class Trial(NamedTuple):
    """The scores that a model gave."""

    observed: Floats
    decoys: Floats
    model: NoisyLogistic

    def auc(self) -> Floats:
        return _drawn_to(USUAL_AUC, roc_auc(self.observed, self.decoys), min(map(len, self[:2])))

    def denoised(self, auc: Floats) -> Floats:
        """Faults among the observed, and sound decoys, pull a measured AUC towards 0.5."""
        purity = max(1 - self.model.noise_rate - self.model.decoy_noise_rate, 0.5)
        return np.clip(0.5 + (auc - 0.5) / purity, 0, 1)


@dataclass(frozen=True)
class Reliability:
    """What can be judged on a collection, as AUCs: the chance that a sound case outscores a fault."""

    of_words: Floats
    usual: float
    of_sets: float

    @classmethod
    def of(cls, tags: Trial, sets: Trial, *, tag_words: Ints, decoy_words: Ints, words: int) -> Self:
        usual = tags.auc()
        by_word = _drawn_to(usual, *roc_aucs(tags.observed, tags.decoys, tag_words, decoy_words, words))
        return cls(tags.denoised(by_word), float(tags.denoised(usual)), float(sets.denoised(sets.auc())))

    def with_judgeable(self, words: Sequence[int]) -> Self:
        is_among = np.isin(np.arange(len(self.of_words)), words)
        return replace(self, of_words=np.maximum(self.of_words, is_among * JUDGEABLE))

    def widened(self, words: int) -> Self:
        extra = words - len(self.of_words)
        return replace(self, of_words=np.pad(self.of_words, (0, extra), constant_values=self.usual))


def log_odds(probability: Floats) -> Floats:
    """Finite, yet wide enough for the surest scores to keep their order."""
    return logit(probability.astype(np.float64).clip(1e-15, 1 - 1e-15))


def roc_auc(high: Floats, low: Floats) -> float:
    """The chance that one of `high` outscores one of `low`. A tie counts half."""
    return float(roc_aucs(high, low, np.zeros(len(high), int), np.zeros(len(low), int), 1)[0][0])


def roc_aucs(high: Floats, low: Floats, of_high: Ints, of_low: Ints, count: int) -> tuple[Floats, Ints]:
    """The same within each of `count` groups, and the number of cases on each group's smaller side.

    scikit-learn takes one group at a time, and importing it takes longer than a small check.
    """
    values, ranks = np.unique(np.concatenate([high, low]), return_inverse=True)
    keys = np.concatenate([of_high, of_low]).astype(np.int64) * len(values) + ranks
    ours, theirs = keys[: len(high)], np.sort(keys[len(high) :])
    highs, lows = np.bincount(of_high, minlength=count), np.bincount(of_low, minlength=count)
    beaten = (theirs.searchsorted(ours) + theirs.searchsorted(ours, "right")) / 2
    wins = np.bincount(of_high, beaten - (np.cumsum(lows) - lows)[of_high], minlength=count)
    return wins / np.maximum(highs * lows, 1), np.minimum(highs, lows)


def _drawn_to(usual: Floats | float, measured: Floats | float, cases: Ints | int) -> Floats:
    return np.asarray((measured * cases + usual * PRIOR_CASES) / (cases + PRIOR_CASES))
