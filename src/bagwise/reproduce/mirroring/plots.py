"""Drawing the figures, each from the rows of its table."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bagwise.reproduce.figures import PALETTE, Row, figure

CORRECT = "right tag set chosen, %"


def one_trial(path: Path, rows: Sequence[Row]) -> None:
    with figure(path, rows=len(rows) // 2, columns=2, panel=(4.5, 3.4), sharex=True, sharey="row") as axes:
        for panel, row in zip(axes.flat, rows, strict=True):
            words = textwrap.shorten(str(row["words"]), 44)
            _cloud(panel, row, f"{row['tag_set']}: {words}\nρ = {row['correlation']:.3f}")
            panel.set(xlabel="tag-set distance", ylabel=f"distance by {row['appearance']}")
            panel.label_outer()


def word_pairs(path: Path, rows: Sequence[Row]) -> None:
    with figure(path, columns=len(rows), panel=(4.2, 3.6)) as axes:
        for panel, row in zip(axes, rows, strict=True):
            _cloud(panel, row, f"Spearman's ρ = {row['spearman']:.2f}, p = {row['p']:.3f}")
            panel.set(xlabel="word distance", ylabel=f"mean image distance by {row['appearance']}")


def by_reference_size(path: Path, rows: Sequence[Row]) -> None:
    with figure(path, panel=(8.5, 5)) as panel:
        for method, own in _grouped(rows, "method").items():
            _curve(panel, own, "k", "correct", label=method, fmt="o-" if "MIRRORING" in method else "s--")
        _size_axis(panel, rows)
        panel.axhline(50, color="grey", linewidth=1)
        panel.legend(loc="upper left", bbox_to_anchor=(1, 1))


def by_depth(path: Path, single: Sequence[Row], weighted: Sequence[Row]) -> None:
    with figure(path, columns=2, panel=(5.2, 4)) as (left, right):
        labels = {"offered": "in the offered tag set", "both": "in the reference tag sets too"}
        for side, own in _grouped([row for row in single if row["word"] != "all"], "cut").items():
            _curve(left, own, "word", "correct", label=labels[side], fmt="o")
        left.set(title="(a) One word in place of a tag set", ylabel=CORRECT, xlim=(-0.5, 2.5))
        left.margins(y=0.25)
        left.legend()

        plain: Any = next(row for row in weighted if row["alpha"] == 0)
        low, high = plain["correct"] - plain["correct_margin"], plain["correct"] + plain["correct_margin"]
        right.axhspan(low, high, color=PALETTE[0], alpha=0.12)
        right.axhline(plain["correct"], color=PALETTE[0], label="equal weights")
        _curve(right, weighted, "alpha", "correct", label="weighted", color=PALETTE[1], fmt="o-")
        right.set(title="(b) Words weighted by depth to the power α", xlabel="α")
        right.legend()


def hunted(path: Path, rows: Sequence[Row]) -> None:
    with figure(path) as panel:
        _curve(panel, rows, "k", "random", label="random", fmt="o-")
        _curve(panel, rows, "k", "hunted", label="hunted, on other images", fmt="o-")
        _curve(panel, rows, "k", "on_own_trials", label="hunted, on the hunt's trials", fmt=":", color="grey")
        _size_axis(panel, rows)
        panel.legend()


def _grouped(rows: Sequence[Row], column: str) -> dict[str, list[Row]]:
    return {str(key[column]): [row for row in rows if row[column] == key[column]] for key in rows}


def _curve(panel: Any, rows: Sequence[Row], x: str, y: str, **style: Any) -> None:
    panel.errorbar(*([row[column] for row in rows] for column in (x, y, f"{y}_margin")), **style)


def _size_axis(panel: Any, rows: Sequence[Row]) -> None:
    sizes = list(_grouped(rows, "k"))
    panel.set_xscale("log", base=2)
    panel.set_xticks([int(size) for size in sizes], sizes)
    panel.set(xlabel="reference images, k", ylabel=CORRECT)


def _cloud(panel: Any, row: Any, title: str) -> None:
    """A scatter plot with its least-squares line."""
    x, y = row["points"]
    panel.scatter(x, y, s=6, alpha=float(np.clip(1000 / len(x), 0.08, 0.8)), linewidths=0)
    if np.ptp(x) > 0:
        panel.plot(*np.polynomial.Polynomial.fit(x, y, 1).linspace(2), color=PALETTE[1])
    panel.set_title(title)
