"""Learning from a collection how to weigh the evidence, by telling its own cases from decoys.

The observed cases hold an unknown share π of faults, and a share ε of the decoys is sound by accident. If
sound cases are e^s times as likely as faults at some evidence, then observed cases are

    ((1 − π) e^s + π) / (ε e^s + 1 − ε)

times as likely as decoys. Fitting that, and not e^s, keeps these strays from blunting the weights.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from bagwise.core.arrays import Floats

STIFFNESS = 100.0
"""How hard the weights, in units of the evidence's usual spread, are held to the prior ones."""
CALIBRATION_STIFFNESS = 3.0
"""The same, for the scale and the logit of the share of faults, when nothing else moves."""
USUAL_SHARE = 0.02
STEPS = 12


@dataclass(frozen=True)
class Weighing:
    weights: Floats
    bias: float
    spreads: Floats
    share: float = USUAL_SHARE
    """π, the share of faults among the observed cases."""
    accidents: float = USUAL_SHARE
    """ε, the share of sound cases among the decoys."""

    def score(self, evidence: Floats) -> Floats:
        """The log likelihood ratio s; higher is sounder."""
        return evidence @ self.weights + self.bias

    def probability(self, evidence: Floats) -> Floats:
        """Of being a fault. In float64, so that extreme scores keep their order."""
        return expit(logit(self.share) - self.score(evidence).astype(np.float64))

    def at_least(self, share: float) -> Self:
        """For cases that may hold more faults than those that taught it."""
        return replace(self, share=max(self.share, share))

    def refitted(
        self, observed: Floats, decoys: Floats, *, stiffness: float = STIFFNESS, share_stiffness: float = 1.0
    ) -> Self:
        """Move the weights, the bias and the share as far as the cases warrant."""
        if not len(observed) or not len(decoys):
            return self
        cases = np.concatenate([observed, decoys], dtype=np.float32)
        centre = cases.mean(axis=0)
        design = np.column_stack([(cases - centre) / self.spreads, np.ones(len(cases), np.float32)])
        prior = np.array(
            [
                *self.weights * self.spreads,
                self.bias + centre @ self.weights,
                *logit([self.share, self.accidents]),
            ],
            np.float32,
        )
        penalty = np.array([*[stiffness] * len(centre), 1, share_stiffness, 1], np.float32)
        *weights, bias, share, accidents = _minimised(design, len(observed), prior, penalty).tolist()
        raw = np.array(weights, np.float32) / self.spreads
        return type(self)(raw, bias - float(centre @ raw), self.spreads, *expit([share, accidents]).tolist())

    def calibrated(self, observed: Floats, decoys: Floats) -> Self:
        """Refit the scale, the bias and the share alone. Where the evidence tells little, the scale falls."""
        if not len(observed) or not len(decoys):
            return self
        fit = type(self)(np.ones(1, np.float32), 0.0, np.ones(1, np.float32))
        ours, theirs = self.score(observed)[:, None], self.score(decoys)[:, None]
        fit = fit.refitted(
            ours, theirs, stiffness=CALIBRATION_STIFFNESS, share_stiffness=CALIBRATION_STIFFNESS
        )
        [scale] = fit.weights.clip(0.05).tolist()
        return replace(
            fit, weights=scale * self.weights, bias=scale * self.bias + fit.bias, spreads=self.spreads
        )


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
        trials = (parameters - step / 2**halvings for halvings in range(8))
        better = next(
            ((trial, result) for trial in trials if (result := evaluate(trial))[0] < loss - 0.05), None
        )
        if better is None:
            break
        parameters, (loss, predicted, sound, stray) = better
    return parameters


def _log_add(values: Floats, constant: float) -> Floats:
    """`np.logaddexp`, which is not vectorised."""
    return np.maximum(values, constant) + np.log(1 + np.exp(-np.minimum(np.abs(values - constant), 30)))
