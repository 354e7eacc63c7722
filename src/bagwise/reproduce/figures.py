"""The look of the papers' figures, and their tables as CSV."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bagwise.core.errors import needs_extra
from bagwise.formats.atomic import write_atomically
from bagwise.formats.tables.cells import guarded

with needs_extra("papers", purpose="Drawing the papers' figures"):
    from cycler import cycler
    from matplotlib import rc_context
    from matplotlib.figure import Figure

Row = Mapping[str, object]

PALETTE = ("#0072b2", "#d55e00", "#000000", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "grid.color": "#e6e6e6",
    "errorbar.capsize": 2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "text.parse_math": False,  # A user's word may hold dollar signs.
}


@contextmanager
def figure(
    path: Path, *, rows: int = 1, columns: int = 1, panel: tuple[float, float] = (6.0, 4.2), **sharing: Any
) -> Iterator[Any]:
    """Yield the axes, as `plt.subplots` gives them, and then save the figure. `panel` is in inches."""
    with rc_context(STYLE):
        canvas = Figure(figsize=(panel[0] * columns, panel[1] * rows), layout="constrained")
        yield canvas.subplots(rows, columns, **sharing)
        with write_atomically(path) as draft:
            canvas.savefig(draft, dpi=150)


def write_table(path: Path, rows: Sequence[Row]) -> None:
    """Write rows as CSV, with a column for every key. Floats get four decimals, and NaN an empty cell."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with write_atomically(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.4f}"
    return guarded(value) if isinstance(value, str) else value
