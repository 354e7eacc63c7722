"""The rows of the experiment's tables. Every mean comes with its 95% interval over the runs."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from bagwise.evaluation.curves import Curves, Estimate
from bagwise.formats.bag_tables import BagTable
from bagwise.reproduce.figures import Row

COMPARISONS = (
    *(("bags", "random"), ("regions", "random"), ("mixed", "random")),
    *(("regions", "random regions"), ("mixed", "random mixed")),
    *(("mixed", "bags"), ("mixed", "regions"), ("regions", "bags")),
    *(("MIU", "random regions, logistic"), ("EGL", "random regions, logistic"), ("mixed", "MIU")),
)
"""The pairs that the paper's claims, and those of the earlier method, are about."""


def table_1(table: BagTable, used: Collection[str]) -> Iterator[Row]:
    for word, regions in table.concepts.items():
        images = table.positive(word).sum()
        yield {
            "concept": word,
            "images": images,
            "regions": regions.sum(),
            "used": "yes" if word in used else "no",
        }
    yield {"concept": "ALL", "images": len(table.bags), "regions": len(table.bags.vectors)}


def table_2(overall: Mapping[str, Curves]) -> Iterator[Row]:
    """The AUROC gained, with a row for each round and a column for each strategy."""
    for test_set, curves in overall.items():
        gains = {name: curves.gain(name) for name in curves.auroc}
        for number in range(1, curves.rounds + 1):
            means = {name: gain.mean[number] for name, gain in gains.items()}
            margins = {f"{name} margin": gain.margin[number] for name, gain in gains.items()}
            yield {"test_set": test_set, "round": number, **means, **margins}


def figure_2(overall: Mapping[str, Curves]) -> Iterator[Row]:
    for test_set, curves in overall.items():
        for name, runs in curves.auroc.items():
            estimate, shares = Estimate.of(runs), [np.nan, *curves.region_share(name)]
            for number, share in enumerate(shares):
                key = {"test_set": test_set, "strategy": name, "round": number}
                yield {**key, **_cells("auroc", estimate, number), "region_share": share}


def differences(overall: Mapping[str, Curves]) -> Iterator[Row]:
    for test_set, curves in overall.items():
        for name, other in COMPARISONS:
            estimate = curves.difference(name, other)
            for number in range(1, curves.rounds + 1):
                key = {"test_set": test_set, "strategy": name, "against": other, "round": number}
                yield {**key, **_cells("difference", estimate, number)}


def by_concept(results: Mapping[str, Mapping[str, Curves]]) -> Iterator[Row]:
    """Each concept at the last round. A run ends early when its test bags are all of one class."""
    for test_set, concepts in results.items():
        for word, curves in concepts.items():
            for name, runs in curves.auroc.items():
                yield {
                    "test_set": test_set,
                    "concept": word,
                    "strategy": name,
                    "start": runs[:, 0].mean(),
                    **_cells("gain", curves.gain(name), -1),
                    "questions": curves.questions[name].sum(axis=1).mean(),
                    "runs_ended_early": np.isnan(runs[:, -1]).sum(),
                }


def _cells(name: str, estimate: Estimate, number: int) -> Row:
    return {name: estimate.mean[number], "low": estimate.low[number], "high": estimate.high[number]}
