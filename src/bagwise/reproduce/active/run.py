"""From a data set to the paper's tables and figures."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bagwise.core.errors import bad_file
from bagwise.evaluation.curves import Curves
from bagwise.formats.bag_tables import BagTable, read_bag_table, write_bag_table
from bagwise.formats.options import ReadOptions
from bagwise.reproduce.active import plots, tables
from bagwise.reproduce.active.experiment import Protocol, choose_concepts, over_concepts, run_concepts
from bagwise.reproduce.active.segmenting import segment_folder
from bagwise.reproduce.figures import write_table

log = logging.getLogger(__name__)


def load_regions(data: Path, out: Path, options: ReadOptions, *, classes: Path | None = None) -> BagTable:
    """Read a table, or segment a folder. A folder's regions are saved in `out`, as a table for later runs."""
    if not data.is_dir():
        table = read_bag_table(data, classes=classes, encoding=options.encoding)
        if not table.concepts:
            fix = "Add a column instance_label (0 or 1) or instance_class (words)"
            raise bad_file(classes or data, cause="no region is labelled as positive", fix=fix)
        log.info("Read %d bags: %d regions of %d features.", len(table.bags), *table.bags.vectors.shape)
        return table
    if classes:
        raise bad_file(data, cause="a folder's classes come from its outlines", fix="Leave out --classes")
    table, saved = segment_folder(data, options), out / "regions.csv.gz"
    write_bag_table(saved, table)
    log.info("Saved %d regions in %s. Give that as DATA to skip segmenting.", len(table.bags.vectors), saved)
    return table


def reproduce_active(
    table: BagTable, out: Path, protocol: Protocol, *, concepts: Sequence[str] = (), seed: int = 0
) -> dict[str, Curves]:
    """Write the tables and figures into the folder `out`. Returns the mean curves for each test set."""
    used = choose_concepts(table, concepts, start=protocol.start)
    write_table(out / "table1.csv", list(tables.table_1(table, used)))
    results = run_concepts(table, used, protocol, seed=seed)
    overall = {name: over_concepts(each.values()) for name, each in results.items()}
    write_table(out / "table2.csv", list(tables.table_2(overall)))
    write_table(out / "figure2.csv", list(tables.figure_2(overall)))
    write_table(out / "differences.csv", list(tables.differences(overall)))
    write_table(out / "concepts.csv", list(tables.by_concept(results)))
    plots.plot_curves(out / "figure2.png", overall)
    plots.plot_region_share(out / "region_share.png", overall)
    last = [runs[:, -1] for curves in results["remaining"].values() for runs in curves.auroc.values()]
    if ended := np.isnan(last).sum():
        log.warning(
            "%d of %d runs labelled every remaining bag of one class, and keep their last AUROC from "
            "then on. The fixed test set is not affected.",
            ended,
            np.size(last),
        )
    return overall
