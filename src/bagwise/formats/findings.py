"""The findings file: written for people and scripts, and read back with a person's verdicts."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.core.findings import Finding
from bagwise.formats.atomic import write_atomically
from bagwise.formats.tables.cells import guarded, unguarded


def write_findings(
    path: PathLike[str] | str, findings: Iterable[Finding], *, splits: Mapping[str, str] | None = None
) -> None:
    """Write a `.csv` or `.jsonl` file. With `splits`, the last column is each image's split."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise bad_file(path, cause="findings are written as CSV or JSON Lines", fix="End the name in .csv")
    header = (*Finding._fields, "split") if splits else Finding._fields
    rows = ((*row, splits.get(row.image, "")) for row in findings) if splits else findings
    with write_atomically(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        if suffix == ".jsonl":
            file.writelines(
                json.dumps(dict(zip(header, row, strict=True)), default=float) + "\n" for row in rows
            )
        else:
            writer = csv.writer(file)
            writer.writerow(header)
            writer.writerows([guarded(str(cell)) for cell in row] for row in rows)


def read_verdicts(path: PathLike[str] | str) -> Iterator[tuple[int, Finding, bool]]:
    """Yield (row number, finding, whether it is right) for each row with a verdict."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        for number, row in enumerate(csv.DictReader(file), 2):
            if row["verdict"]:
                finding = Finding._make(unguarded(row[name]) for name in Finding._fields)
                yield number, finding._replace(probability=float(row["probability"])), row["verdict"] == "yes"
