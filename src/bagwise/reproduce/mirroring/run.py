"""Running every experiment, and writing its table and figure."""

from collections.abc import Iterable
from pathlib import Path

from bagwise.reproduce.figures import Row, write_table
from bagwise.reproduce.mirroring import appearance_hypothesis, baseline, plots, subsets, variants
from bagwise.reproduce.mirroring.study import SMALL_K, Study


def reproduce(study: Study, out: Path) -> dict[str, list[Row]]:
    """Write the tables and figures into the folder `out`, and return the tables by name."""
    tables: dict[str, list[Row]] = {}

    def table(name: str, experiment: Iterable[Row]) -> list[Row]:
        rows = list(experiment)
        if rows:
            tables[name] = [{key: value for key, value in row.items() if key != "points"} for row in rows]
            write_table(out / f"{name}.csv", tables[name])
        return rows

    plots.one_trial(out / "figure2.png", table("figure2", baseline.one_trial(study)))
    plots.by_reference_size(out / "figure3.png", table("figure3", baseline.by_reference_size(study)))
    table("table1", variants.poolings(study))
    table("frequency", variants.by_frequency(study))
    if study.depths is not None:
        single = table("figure4a", variants.by_depth(study, study.depths))
        weighted = table("figure4b", variants.by_depth_weights(study, study.depths))
        plots.by_depth(out / "figure4.png", single, weighted)
    table("spread", subsets.spread(study))
    plots.hunted(out / "figure5.png", table("figure5", subsets.hunted(study)))
    if pairs := table("hypothesis", appearance_hypothesis.word_pairs(study)):
        plots.word_pairs(out / "hypothesis.png", pairs)
    table("evidence", appearance_hypothesis.evidence(study))
    return tables


def headline(tables: dict[str, list[Row]]) -> tuple[list[str], list[list[str]]]:
    """Figure 3 at k = 32 and at the largest k, as a header and lines of text."""
    rows = tables["figure3"]
    sizes = SMALL_K, rows[-1]["k"]
    cells = {(row["method"], row["k"]): f"{row['correct']:.1f} ± {row['correct_margin']:.1f}" for row in rows}
    methods = dict.fromkeys(str(row["method"]) for row in rows)
    lines = [[method, *(cells[method, k] for k in sizes)] for method in methods]
    return ["method", *(f"k = {k}" for k in sizes)], lines
