"""The findings file: written for people and scripts, and read back with a person's verdicts."""

import codecs
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from bagwise.core.errors import InputError, bad_file, bad_row
from bagwise.core.findings import Finding
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.findings.kinds import KINDS, kind_named
from bagwise.formats.atomic import write_atomically
from bagwise.formats.tables.cells import guarded
from bagwise.formats.tables.file_types import read_sheets
from bagwise.formats.tables.sheet import Sheet
from bagwise.formats.values import flag, number

Verdict = bool | Literal["replace"]
"""Whether a finding is right. "replace" says that it is, and takes its suggestion."""

_VERDICTS: dict[str, Verdict | None] = {
    "replace": "replace",
    **dict.fromkeys(("right", "correct", "confirmed"), True),
    **dict.fromkeys(("incorrect", "rejected"), False),
    "x": None,  # A tick to some and a cross to others.
}
_OPEN = {"", "verdict", "?", "-", "unsure", "skip", "maybe", "n/a", "na", "nan", "null", "none"}
_COLUMNS = ("finding", "image", "tag", "probability", "flagged", "suggestion", "reason")
"""Every findings file starts with these."""


class VerdictRow(NamedTuple):
    row: int
    finding: Finding
    verdict: Verdict
    by: str = ""
    note: str = ""


class VerdictFile(NamedTuple):
    rows: list[VerdictRow]
    words: set[str]
    """Every tag and suggestion in the file. One that a spreadsheet would change shows that none has."""


def write_findings(
    path: PathLike[str] | str,
    findings: Iterable[Finding],
    *,
    splits: Mapping[str, str] | None = None,
    boxes: bool = False,
    phrases: bool = False,
) -> None:
    """Write a `.csv` or `.jsonl` file. The columns `box`, `phrase` and `split` come last, if at all."""
    is_csv = findings_suffix(path) == ".csv"
    lines = (_csv_lines if is_csv else _json_lines)(findings, splits, boxes, phrases)
    with write_atomically(path) as draft, draft.open("wb+") as file:
        # Excel needs a byte-order mark to read more than ASCII. Without such text, scripts are spared it.
        lacks_mark = is_csv
        while text := "".join(islice(lines, 10_000)):
            if lacks_mark and not text.isascii():
                file.seek(0)
                written, lacks_mark = file.read(), False
                file.seek(0)
                file.write(codecs.BOM_UTF8 + written)
            file.write(text.encode("utf-8", "backslashreplace"))


def findings_suffix(path: PathLike[str] | str) -> str:
    """`.csv` or `.jsonl`. Call it early to refuse any other name before the work is done."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise bad_file(
            path, cause="findings are written as CSV or JSON Lines", fix="End the name in .csv or .jsonl"
        )
    return suffix


def refuse_unless_csv(path: PathLike[str] | str) -> None:
    """For the list of consignments. Call it early too."""
    if Path(path).suffix.lower() != ".csv":
        raise bad_file(path, cause="the list of consignments is written as CSV", fix="End the name in .csv")


def box_text(box: Box | None) -> str:
    """Its four corners, to a fifth of a pixel in 10,000."""
    return " ".join(f"{round(float(corner), 5) + 0:g}" for corner in box) if box else ""


def columns_of(path: Path) -> set[str]:
    """The columns of any table; none if it is not one. With the header of `check`, it is not read on."""
    with path.open("rb") as file:
        header = file.readline(1000).removeprefix(codecs.BOM_UTF8).rstrip().decode("latin-1").split(",")
    if {*_COLUMNS} <= {*header} <= {*Finding._fields, "split"}:
        return {*header}
    try:
        return {key for sheet in read_sheets(path) for key in sheet.keys}
    except InputError:
        return set()


def read_findings(path: PathLike[str] | str) -> Iterator[Finding]:
    """The flagged rows of a findings file, as `check` wrote it or as a spreadsheet saved it."""
    for sheet in _findings_sheets(Path(path)):
        columns = {name: sheet.find([name]) for name in Finding._fields}
        for at, flagged in enumerate(sheet.column(columns["flagged"])):
            if flag(flagged):
                cells = {name: unscrambled(sheet.cell(at, column)) for name, column in columns.items()}
                if finding := _finding(cells):
                    yield finding


def read_verdicts(path: PathLike[str] | str) -> VerdictFile:
    """The rows with a verdict. A mistake in any of them is an error, so that no file is half applied."""
    sheet = _verdict_sheet(Path(path))
    columns = {name: sheet.find([name]) for name in (*Finding._fields, "by", "note")}
    rows = []
    for at, cell in enumerate(sheet.column(sheet.find(["verdict"]))):
        row, text = sheet.first_row + at, word_key(cell).rstrip(".!")
        if text in _OPEN:
            continue
        if (verdict := _VERDICTS.get(text, flag(text))) is None:
            fix = "Write yes if the finding is right, no if not, replace to take its suggestion, or nothing"
            raise bad_row(path, row, cause=f"the verdict {cell[:40]!r} is neither yes nor no", fix=fix)
        cells = {name: sheet.cell(at, column) for name, column in columns.items()}
        if (finding := _finding(cells)) is None:
            cause = "its finding, image, tag, box or phrase is missing or was changed"
            raise bad_row(path, row, cause=cause, fix="Restore the row as bagwise check wrote it")
        if verdict == "replace" and not (KINDS[finding.finding].replaceable and finding.suggestion):
            cause = "the verdict is replace, but the row has no suggestion that can take its tag's place"
            raise bad_row(path, row, cause=cause, fix="Fill in the suggestion, or write yes or no")
        rows.append(VerdictRow(row, finding, verdict, cells["by"], cells["note"]))
    return VerdictFile(rows, {*sheet.column(columns["tag"]), *sheet.column(columns["suggestion"])})


def unscrambled(cell: str) -> str:
    """UTF-8 that was read as Windows-1252 or Mac Roman, as it was: "cafÃ©" is "café". Other text is kept."""
    if cell.isascii():
        return cell
    for encoding in ("cp1252", "mac_roman"):
        try:  # Windows keeps the five bytes that its code page lacks as control characters.
            return b"".join(c.encode("latin-1" if "\x80" <= c <= "\x9f" else encoding) for c in cell).decode()
        except UnicodeError:
            continue
    return cell


def _finding(cells: dict[str, str]) -> Finding | None:
    try:
        kind = kind_named(cells["finding"])
    except InputError:
        return None
    target, corners = KINDS[kind].target, [number(text) for text in cells["box"].split()]
    box = Box(*corners) if len(corners) == 4 and all(map(math.isfinite, corners)) else None
    needed = {
        "pattern": [],
        "tag set": ["image"],
        "image": ["image"],
        "phrase": ["image", "tag", "phrase"],
    }
    if not all(cells[name] for name in needed.get(target, ["image", "tag"])) or (target == "box" and not box):
        return None
    return Finding(
        kind,
        cells["image"],
        cells["tag"],
        max(
            0.0, number(cells["probability"])
        ),  # A spreadsheet may have reformatted it; no answer depends on it.
        "yes" if flag(cells["flagged"]) else "unsure" if word_key(cells["flagged"]) == "unsure" else "no",
        cells["suggestion"],
        unscrambled(cells["reason"]),
        box if target == "box" else None,
        cells["phrase"],
    )


def _findings_sheets(path: Path) -> list[Sheet]:
    sheets = [sheet for sheet in read_sheets(path) if {"finding", "image"} <= set(sheet.keys)]
    if not sheets:
        cause = "it has no columns `finding` and `image`, so it is not a findings file"
        raise bad_file(path, cause=cause, fix="Start from the file that bagwise check --out writes")
    return sheets


def _verdict_sheet(path: Path) -> Sheet:
    if not (sheets := [sheet for sheet in _findings_sheets(path) if "verdict" in sheet.keys]):
        fix = "Add one, with yes where the finding is right and no where it is not"
        raise bad_file(path, cause="it has no column `verdict`", fix=fix)
    if len(sheets) > 1 or sheets[0].keys.count("verdict") > 1:
        raise bad_file(path, cause="it has several columns `verdict`", fix="Keep one")
    return sheets[0]


def _csv_lines(
    findings: Iterable[Finding], splits: Mapping[str, str] | None, boxes: bool, phrases: bool
) -> Iterator[str]:
    """Images, words and reasons recur, so remembering their cells is faster than `csv.writer`."""
    special = re.compile('[",;\r\n]').search

    @lru_cache(maxsize=1 << 16)
    def cell(text: str) -> str:
        text = guarded(text)
        return '"' + text.replace('"', '""') + '"' if special(text) else text

    yield ",".join(_COLUMNS) + ",box" * boxes + ",phrase" * phrases + ",split" * bool(splits) + "\r\n"
    for kind, image, tag, probability, flagged, suggestion, reason, box, phrase in findings:
        start = f"{kind},{cell(image)},{cell(tag)},{float(probability)!r},{flagged}"
        end = f",{box_text(box)}" if boxes else ""
        end += f",{cell(phrase)}" if phrases else ""
        end += f",{cell(splits.get(image, ''))}" if splits else ""
        yield f"{start},{cell(suggestion)},{cell(reason)}{end}\r\n"


def _json_lines(
    findings: Iterable[Finding], splits: Mapping[str, str] | None, boxes: bool, phrases: bool
) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=float).encode
    for finding in findings:
        record: dict[str, object] = dict(zip(_COLUMNS, finding, strict=False))
        if boxes:
            record["box"] = box_text(finding.box)
        if phrases:
            record["phrase"] = finding.phrase
        if splits:
            record["split"] = splits.get(finding.image, "")
        yield encode(record) + "\n"
