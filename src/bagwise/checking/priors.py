"""What is known before a collection is seen: patterns in the evidence, and the weights to start from.

Evidence does not simply add up. Support counts for little if few images carry the word, and a rival only if
it is the stronger. Most collections are too small to teach that, so a small fixed network knows it, and its
verdict is weighed as one more piece of evidence.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from bagwise.checking.evidence import Figures
from bagwise.checking.weighing import Weighing
from bagwise.core.arrays import Floats

FILE = files(__package__) / "priors.json"
"""Written by `benchmarks/priors.py`."""


@dataclass(frozen=True)
class Prior:
    evidence: list[str]
    patterns: Floats
    """The network, a row per hidden unit: its weight for each piece of evidence, its bias, and its worth."""
    weighing: Weighing
    """Of the evidence and then the verdict. A collection keeps it as far as it cannot teach another."""

    def table(self, figures: Figures) -> Floats:
        """One row per case, in the order of the weights."""
        evidence = np.array([figures[name] for name in self.evidence], np.float32)
        weights, biases, worths = np.hsplit(self.patterns, [-2, -1])
        return np.vstack([evidence, worths.T @ np.maximum(weights @ evidence + biases, 0)]).T


@cache
def priors() -> dict[str, Prior]:
    """By the name of the weighing."""
    found = {}
    for kind, saved in json.loads(FILE.read_bytes()).items():
        patterns, spreads = (np.array(saved[name], np.float32) for name in ("patterns", "spreads"))
        verdict_alone = np.eye(len(spreads), dtype=np.float32)[-1]
        found[kind] = Prior(saved["evidence"], patterns, Weighing(verdict_alone, saved["bias"], spreads))
    return found


def table(figures: Figures, kind: str) -> Floats:
    return priors()[kind].table(figures)
