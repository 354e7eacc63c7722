"""The demo's folder: a port's trusted archive of scans, and one day's new scans with faulty manifests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.demo.faults import Fault, Loads, declarations, plant_faults
from bagwise.demo.goods import GOODS, Goods
from bagwise.demo.scans import draw_scans
from bagwise.formats.atomic import write_atomically
from bagwise.formats.tables.delimited import write_rows

DESCRIPTIONS = {kind.code: kind.description for kind in GOODS}
NEW_TODAY = ("pistols", "trumpets")
"""Kinds that the archive has never seen."""
CONTRABAND = "9302.00"
"""The pistols are smuggled. The trumpets are just new."""
FAULTY_SHARE = 0.225
"""Six faults of each of the three sorts, among the usual 80 scans."""
MANIFEST = "manifest.csv"
MARKER = ".bagwise-demo"


@dataclass(frozen=True, kw_only=True)
class Port:
    archive: Path
    today: Path
    vocabulary: Path
    faults: list[Fault]


def build_port(folder: Path, *, archived: int = 240, new: int = 80) -> Port:
    """Fill `folder`, which must be absent, empty or an earlier demo. The same files are drawn each time."""
    _claim(folder)
    archive, today, vocabulary = folder / "archive", folder / "today", folder / "vocabulary.csv"
    familiar = [kind for kind in GOODS if kind.description not in NEW_TODAY]
    _write_manifest(archive, _scan(archive, archived, familiar, seed=1))
    truth = _scan(today, new, GOODS, seed=2)
    faults = plant_faults(
        truth, list(DESCRIPTIONS), each=round(FAULTY_SHARE * new / 3), seed=3, contraband=CONTRABAND
    )
    _write_manifest(today, declarations(truth, faults))
    _write_table(vocabulary, ("code", "description"), sorted(DESCRIPTIONS.items()))
    _write_table(folder / "planted-faults.csv", Fault._fields, faults)
    return Port(archive=archive, today=today, vocabulary=vocabulary, faults=faults)


def _claim(folder: Path) -> None:
    """Mark the folder before anything else is written, so that an interrupted demo can run again."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MARKER).is_file():
        raise bad_file(folder, cause="it holds files that are not a demo", fix="Name a new or empty folder")
    with write_atomically(folder / MARKER) as draft:
        draft.write_text("`bagwise demo` drew this folder, and may draw over it.\n", "utf-8")


def _scan(folder: Path, count: int, goods: Sequence[Goods], *, seed: int) -> Loads:
    scans = draw_scans(folder, count, seed=seed, goods=goods)
    return {image: {item.code: len(item.boxes) for item in items} for image, items in scans.items()}


def _write_manifest(folder: Path, declared: Loads) -> None:
    rows = (
        (Path(image).stem, code, DESCRIPTIONS[code], pieces, "pcs")
        for image, items in declared.items()
        for code, pieces in items.items()
    )
    _write_table(folder / MANIFEST, ("container", "hs_code", "description", "quantity", "unit"), rows)


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with write_atomically(path) as draft:
        write_rows(draft, [header, *(list(map(str, row)) for row in rows)])
