"""The four weighings that turn evidence into probabilities, and how a collection teaches them."""

import json
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

from bagwise.checking.evidence import Figures
from bagwise.checking.lesson import Lesson
from bagwise.checking.separation import separation, separations
from bagwise.checking.weighing import Weighing
from bagwise.core.arrays import Floats, Ints

USUAL_SEPARATION = 0.9
PRIOR_CASES = 10


@dataclass(frozen=True, kw_only=True)
class Scales:
    wrong: Weighing
    missing: Weighing
    applies: Weighing
    """Whether a word applies to an image, with no regard to its tags."""
    mismatch: Weighing
    separation: Floats
    """Per word, the chance that a claim outscores a decoy."""
    usual_separation: float
    set_separation: float

    @classmethod
    def taught(cls, lesson: Lesson, *, words: int) -> Self:
        weighings, scores = {}, {}
        for kind, prior in priors().items():
            observed, decoys = table(lesson.observed[kind], kind), table(lesson.decoys[kind], kind)
            weighing = prior.refitted(observed, decoys).calibrated(observed, decoys)
            if kind == "applies":
                weighing = replace(weighing, share=(len(decoys) + 1) / (len(decoys) + len(observed) + 2))
            weighings[kind], scores[kind] = weighing, (weighing.score(observed), weighing.score(decoys))
        usual = _overall(*scores["wrong"])
        by_word = _drawn_to(usual, *separations(*scores["wrong"], lesson.claim_words, lesson.decoy_words, words))
        return cls(
            **weighings,
            separation=_without_strays(by_word, weighings["wrong"]),
            usual_separation=float(_without_strays(usual, weighings["wrong"])),
            set_separation=float(_without_strays(_overall(*scores["mismatch"]), weighings["mismatch"])),
        )


def table(figures: Figures, kind: str) -> Floats:
    """The figures as columns, in the order of that weighing's weights."""
    return np.array([figures[name] for name in _prior_file()[kind]["evidence"]], np.float32).T


def priors() -> dict[str, Weighing]:
    """The weights that a collection starts from, and keeps as far as it is too small to teach others."""
    weighings = {}
    for kind, prior in _prior_file().items():
        weights, spreads = np.array(list(prior["evidence"].values()), np.float32).T
        weighings[kind] = Weighing(weights, prior["bias"], spreads)
    return weighings


@cache
def _prior_file() -> dict[str, dict[str, Any]]:
    return json.loads(files(__package__).joinpath("priors.json").read_text())


def _overall(sound: Floats, faulty: Floats) -> Floats:
    return _drawn_to(USUAL_SEPARATION, separation(sound, faulty), min(len(sound), len(faulty)))


def _drawn_to(usual: Floats | float, measured: Floats | float, cases: Ints | int) -> Floats:
    return np.asarray((measured * cases + usual * PRIOR_CASES) / (cases + PRIOR_CASES))


def _without_strays(separation: Floats | float, weighing: Weighing) -> Floats:
    """Faults among the claims, and sound decoys, pull the measured separation towards 0.5."""
    return np.clip(0.5 + (separation - 0.5) / max(1 - weighing.share - weighing.accidents, 0.5), 0, 1)


