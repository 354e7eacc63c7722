"""Every strategy on every concept, with the paper's test set and with a fixed one."""

import logging
import zlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from bagwise.core.errors import InputError
from bagwise.core.words import word_key
from bagwise.evaluation.curves import Curves
from bagwise.evaluation.simulate import simulate
from bagwise.formats.bag_tables import BagTable
from bagwise.teaching.paper.learners import LogisticLearner
from bagwise.teaching.paper.strategies import (
    ExpectedGradientLength,
    MIUncertainty,
    Random,
    Strategy,
    paper_strategies,
)

log = logging.getLogger(__name__)

PAPER = paper_strategies()
CONTROLS: dict[str, Strategy] = {"random regions": Random("regions"), "random mixed": Random("mixed")}
"""The paper has one random curve. These give the other two pools a control of their own."""
EARLIER: dict[str, Strategy] = {
    "MIU": MIUncertainty(),
    "EGL": ExpectedGradientLength(),
    "random regions, logistic": Random("regions", learner=LogisticLearner),
}
TEST_SETS = {"remaining": 0.0, "fixed": 0.5}
"""The share that each holds out."""


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The paper's section 3.1."""

    start: int = 20
    rounds: int = 18
    batch_size: int = 10
    runs: int = 5


def choose_concepts(table: BagTable, asked: Sequence[str], *, start: int) -> list[str]:
    """The concepts asked for; by default, all that leave as many bags of each kind as the start takes."""
    counts = {word: int(table.positive(word).sum()) for word in table.concepts}
    listing = ", ".join(f"{word} {count}" for word, count in list(counts.items())[:30])
    found = f"Of {len(table.bags)} bags, these many are positive: {listing}"
    known = {word_key(word): word for word in counts}
    if unknown := [word for word in asked if word_key(word) not in known]:
        raise InputError(f"There is no concept {unknown[0]!r}. {found}.")
    rarer = {word: min(count, len(table.bags) - count) for word, count in counts.items()}
    if concepts := list(dict.fromkeys(known[word_key(word)] for word in asked)):
        if rarer[rarest := min(concepts, key=rarer.__getitem__)] <= start:
            raise InputError(f"{rarest!r} needs over {start} bags of each kind. {found}. Lower --start.")
        return concepts
    concepts = [word for word in counts if rarer[word] >= 2 * start]
    if not concepts:
        raise InputError(
            f"No concept has {2 * start} positive and {2 * start} negative bags. {found}. Lower --start."
        )
    if len(concepts) < len(counts):
        log.info(
            "Using the %d of %d concepts that have %d bags of each kind.",
            len(concepts),
            len(counts),
            2 * start,
        )
    return concepts


def run_concepts(
    table: BagTable, concepts: Sequence[str], protocol: Protocol, *, seed: int
) -> dict[str, dict[str, Curves]]:
    """The curves by test set and concept. Starting sets depend on the seed and the concept's name alone."""
    results: dict[str, dict[str, Curves]] = {name: {} for name in TEST_SETS}
    for number, word in enumerate(concepts, 1):
        log.info("Concept %d of %d: %s", number, len(concepts), word)
        for name, held_out in TEST_SETS.items():
            results[name][word] = simulate(
                table.bags,
                table.concepts[word],
                PAPER | CONTROLS | EARLIER,
                held_out=held_out,
                random_state=(seed, zlib.crc32(word.encode())),
                **asdict(protocol),
            )
    return results


def over_concepts(each: Collection[Curves]) -> Curves:
    """Run by run, the mean AUROC of the concepts and the sum of their questions."""
    names = next(iter(each)).auroc
    return Curves(
        auroc={name: np.mean([curves.carried(name) for curves in each], axis=0) for name in names},
        questions={name: np.sum([curves.questions[name] for curves in each], axis=0) for name in names},
        region_questions={
            name: np.sum([curves.region_questions[name] for curves in each], axis=0) for name in names
        },
    )
