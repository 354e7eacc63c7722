"""Small networks that are cross-fitted: one for each fold, which has never seen that fold's images.

scikit-learn's cannot weigh several kinds of output in one loss, nor be stored without a pickle.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from bagwise.checking.boxes.inputs import FOLDS
from bagwise.core.arrays import Floats, Ints
from bagwise.core.parallel import map_on_threads

Slope = Callable[[Floats, Ints], Floats]
"""The gradient of a loss by the outputs, given those outputs and the rows that they are for."""

BATCH = 256
LEARNING_RATE, WARM_UP, WEIGHT_DECAY = 4e-3, 20, 0.3
"""AdamW's, for a few hundred steps over which the rate falls to zero."""
NOISE_ROWS = 4096
"""Drawing new noise for each step would take longer than the step."""


@dataclass(frozen=True)
class Networks:
    """Perceptrons with ReLUs between their layers."""

    widths: Ints
    mean: Floats
    parameters: Floats
    """A row for each fold: each layer's weights, and then its biases."""

    @classmethod
    def fit(
        cls, features: Floats, folds: Ints, slope: Slope, *, widths: tuple[int, ...], steps: int, noise: float
    ) -> Self:
        """`widths` are those of the hidden layers and of the output. Gaussian `noise` on the features keeps
        the networks from learning cases by heart, faults among them.
        """
        all_widths = np.array([features.shape[1], *widths])
        mean = features.mean(axis=0, dtype=np.float32) if len(features) else np.zeros(all_widths[0], "f4")

        def trained(fold: int) -> Floats:
            rng, others = np.random.default_rng(fold), np.flatnonzero(folds != fold)
            parameters = _initial(all_widths, rng)
            gradient, momentum, variance = np.zeros((3, len(parameters)), np.float32)
            layers, slopes = _layers(parameters, all_widths), _layers(gradient, all_widths)
            offsets = rng.standard_normal((NOISE_ROWS + BATCH, len(mean)), np.float32) * noise - mean
            for step in range(1, steps + 1 if len(others) else 0):
                rows, start = others[rng.integers(len(others), size=BATCH)], rng.integers(NOISE_ROWS)
                *inputs, outputs = _forward(layers, features[rows] + offsets[start : start + BATCH])
                _backward(layers, inputs, slope(outputs, rows) / BATCH, into=slopes)
                momentum += 0.1 * (gradient - momentum)
                variance += 0.01 * (gradient * gradient - variance)
                rate = LEARNING_RATE * min(step / WARM_UP, 1 - step / steps)
                parameters *= 1 - rate * WEIGHT_DECAY
                parameters -= rate * (1 - 0.99**step) ** 0.5 * momentum / (np.sqrt(variance) + 1e-8)
            return parameters

        return cls(all_widths, mean, np.stack(list(map_on_threads(trained, range(FOLDS), workers=FOLDS))))

    def __call__(self, features: Floats, fold: int) -> Floats:
        """The outputs for cases of one fold."""
        return _forward(_layers(self.parameters[fold], self.widths), features - self.mean)[-1]

    def held_out(self, features: Floats, folds: Ints) -> Floats:
        """The outputs for cases of any folds."""
        outputs = np.empty((len(features), self.widths[-1]), np.float32)
        for fold in range(FOLDS):
            outputs[folds == fold] = self(features[folds == fold], fold)
        return outputs


def _layers(parameters: Floats, widths: Ints) -> list[Floats]:
    """Views of shape (inputs + 1, outputs), with the biases last."""
    ends = np.cumsum((widths[:-1] + 1) * widths[1:])
    parts = zip(np.split(parameters, ends[:-1]), widths[1:], strict=True)
    return [part.reshape(-1, width) for part, width in parts]


def _initial(widths: Ints, rng: np.random.Generator) -> Floats:
    layers = [np.vstack([rng.normal(0, a**-0.5, (a, b)), np.zeros(b)]).ravel() for a, b in pairwise(widths)]
    layers[-1] *= 0.1  # So that it starts undecided.
    return np.concatenate(layers, dtype=np.float32)


def _forward(layers: list[Floats], features: Floats) -> list[Floats]:
    """The input of every layer, and then the outputs."""
    values = [features]
    for layer in layers:
        values.append(values[-1] @ layer[:-1] + layer[-1])
        if layer is not layers[-1]:
            np.maximum(values[-1], 0, out=values[-1])
    return values


def _backward(layers: list[Floats], inputs: list[Floats], slope: Floats, *, into: list[Floats]) -> None:
    for depth in reversed(range(len(layers))):
        into[depth][:-1], into[depth][-1] = inputs[depth].T @ slope, slope.sum(axis=0)
        if depth:
            slope = (slope @ layers[depth][:-1].T) * (inputs[depth] > 0)
