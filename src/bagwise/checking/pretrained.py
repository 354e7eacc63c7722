"""What is known before a collection is seen: how features combine, and the weights to start from.

Evidence does not simply add up. Support counts for little if few images carry the word, and a rival only if
it is the stronger. Most collections are too small to teach that, so a small fixed network knows it, and its
output is weighed as one more feature.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from bagwise.checking.classifier import NoisyLogistic
from bagwise.checking.evidence.base import Features
from bagwise.core.arrays import Floats

FILE = files(__package__) / "priors.json"
"""Written by `benchmarks/priors.py`. It names the data sets that it was fitted on."""


@dataclass(frozen=True)
class PretrainedNetwork:
    features: list[str]
    units: Floats
    """A row per hidden unit: its weight for each feature, its bias, and its weight in the output."""
    model: NoisyLogistic
    """Of the features and then the output. A collection keeps it as far as it cannot teach another."""

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        units, spreads = (np.array(saved[name], np.float32) for name in ("units", "spreads"))
        output_alone = np.eye(len(spreads), dtype=np.float32)[-1]
        return cls(saved["features"], units, NoisyLogistic(output_alone, saved["bias"], spreads))

    def table(self, features: Features) -> Floats:
        """One row per case, in the order of the model's weights."""
        inputs = np.array([features[name] for name in self.features], np.float32)
        weights, biases, outer = np.hsplit(self.units, [-2, -1])
        return np.vstack([inputs, outer.T @ np.maximum(weights @ inputs + biases, 0)]).T

    def gradient(self, inputs: Floats) -> Floats:
        """Of the output, at each row of (cases, features)."""
        weights, biases, outer = np.hsplit(self.units, [-2, -1])
        return ((inputs @ weights.T + biases.T > 0) * outer.T) @ weights

    def unknown(self, features: Features) -> list[str]:
        return [name for name in features if name not in self.features]


@cache
def pretrained() -> dict[str, PretrainedNetwork]:
    """By the name of the head."""
    saved = json.loads(FILE.read_bytes())["networks"]
    return {head: PretrainedNetwork.of(network) for head, network in saved.items()}
