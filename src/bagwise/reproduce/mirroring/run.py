"""Running every experiment, and writing its table and figure."""

from collections.abc import Iterable
from pathlib import Path

from bagwise.reproduce.figures import Row, write_table
from bagwise.reproduce.mirroring import appearance_hypothesis, baseline, plots, subsets, variants
from bagwise.reproduce.mirroring.study import Study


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
