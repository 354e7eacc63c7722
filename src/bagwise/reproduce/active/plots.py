"""The paper's Figure 2, and what the mixed strategy asks about."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bagwise.evaluation.curves import Curves, Estimate
from bagwise.reproduce.active.experiment import CONTROLS, EARLIER, PAPER
from bagwise.reproduce.figures import figure

LINES = {
    "random": "C2--",
    "bags": "C2-o",
    "regions": "C0-s",
    "mixed": "C1-^",
    "random regions": "C0--",
    "random mixed": "C1--",
    "MIU": "C3-o",
    "EGL": "C4-s",
    "random regions, logistic": "C7--",
}
"""A pool has one colour, and random choice is dashed."""
PANELS = {"Set kernel": [*PAPER, *CONTROLS], "The earlier method": [*EARLIER]}
TITLES = {"remaining": "tested on the unlabelled bags", "fixed": "fixed test set"}


def plot_curves(path: Path, overall: Mapping[str, Curves]) -> None:
    with figure(path, rows=len(overall), columns=len(PANELS), sharey=True, squeeze=False) as grid:
        for row, (test_set, curves) in zip(grid, overall.items(), strict=True):
            for axes, (title, names) in zip(row, PANELS.items(), strict=True):
                for name in names:
                    mean, low, high = Estimate.of(curves.auroc[name])
                    (line,) = axes.plot(mean, LINES[name], label="random bags" if name == "random" else name)
                    if name not in CONTROLS:
                        axes.fill_between(
                            range(len(mean)), low, high, color=line.get_color(), alpha=0.1, lw=0
                        )
                _finish(axes, f"{title}: {TITLES[test_set]}")
            row[0].set_ylabel("Mean AUROC, with 95% interval")


def plot_region_share(path: Path, overall: Mapping[str, Curves]) -> None:
    with figure(path, columns=len(overall), sharey=True, squeeze=False) as (row,):
        for axes, (test_set, curves) in zip(row, overall.items(), strict=True):
            for name in ("mixed", "random mixed"):
                axes.plot(np.arange(curves.rounds) + 1, curves.region_share(name), LINES[name], label=name)
            _finish(axes, TITLES[test_set].capitalize())
        row[0].set(ylabel="Share of questions that are about regions", ylim=(-0.02, 1.02))


def _finish(axes: Any, title: str) -> None:
    axes.set(title=title, xlabel="Query round")
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3)
