"""The findings file: written for people and scripts, and read back with a person's verdicts."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

from bagwise.core.errors import bad_file, bad_row
from bagwise.core.findings import Finding, Kind
from bagwise.formats.atomic import write_atomically
from bagwise.formats.claims import number
from bagwise.formats.tables.cells import NO, YES, guarded
from bagwise.formats.tables.sheet import Sheet, read_sheets

Verdict = bool | Literal["replace"]
"""Whether a finding is right. "replace" says that it is, and that its suggestion takes the tag's place."""

_RIGHT = YES - {"x"} | {"right", "correct", "confirmed", "t", "si", "sí"}  # An x may be a tick or a cross.
_WRONG = NO | {"incorrect", "rejected", "f"}
_OPEN = {"", "?", "-", "unsure", "skip", "maybe", "n/a", "na", "nan", "null", "none"}


def write_findings(
    path: PathLike[str] | str, findings: Iterable[Finding], *, splits: Mapping[str, str] | None = None
) -> None:
    """Write a `.csv` or `.jsonl` file. With `splits`, the last column is each image's split."""
    suffix = findings_suffix(path)
    lines = _json_lines(findings, splits) if suffix == ".jsonl" else _csv_lines(findings, splits)
    with (
        write_atomically(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        while text := "".join(islice(lines, 10_000)):
            file.write(text)


def findings_suffix(path: PathLike[str] | str) -> str:
    """`.csv` or `.jsonl`. Call it early to refuse any other name before the work is done."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".jsonl"):
        raise bad_file(
            path, cause="findings are written as CSV or JSON Lines", fix="End the name in .csv or .jsonl"
        )
    return suffix


def read_verdicts(path: PathLike[str] | str) -> Iterator[tuple[int, Finding, Verdict]]:
    """Yield (row number, finding, verdict) for each row with a verdict.

    The whole file is checked first, so that a mistake far down does not leave it half applied.
    """
    sheet = _verdict_sheet(Path(path))
    columns = [sheet.find([name]) for name in Finding._fields]
    verdicts: list[tuple[int, Finding, Verdict]] = []
    for at, cell in enumerate(sheet.column(sheet.find(["verdict"]))):
        verdict, row = cell.lower().rstrip(".!"), sheet.first_row + at
        if verdict in _OPEN or verdict == "verdict":
            continue
        if verdict not in _RIGHT and verdict not in _WRONG and verdict != "replace":
            fix = "Write yes if the finding is right, no if not, replace to take its suggestion, or nothing"
            raise bad_row(path, row, cause=f"the verdict {cell[:40]!r} is neither yes nor no", fix=fix)
        kind, image, tag, probability, flagged, suggestion, reason = (
            sheet.cell(at, column) for column in columns
        )
        if (
            kind.lower() not in get_args(Kind)
            or not image
            or (kind.lower() in ("wrong", "missing") and not tag)
        ):
            cause = "its finding, image or tag is missing or was changed"
            raise bad_row(path, row, cause=cause, fix="Restore the row as bagwise check wrote it")
        if verdict == "replace" and not (kind.lower() == "wrong" and suggestion):
            cause = "the verdict is replace, but it is not a `wrong` finding with a suggestion"
            raise bad_row(path, row, cause=cause, fix="Fill in the suggestion, or write yes or no")
        values = (
            kind.lower(),
            image,
            tag,
            max(0.0, number(probability)),
            flagged.lower() or "no",
            suggestion,
            reason,
        )
        verdicts.append(
            (row, Finding._make(values), "replace" if verdict == "replace" else verdict in _RIGHT)
        )
    return iter(verdicts)


def _verdict_sheet(path: Path) -> Sheet:
    sheets = [sheet for sheet in read_sheets(path) if {"finding", "image"} <= set(sheet.keys)]
    if not sheets:
        cause = "it has no columns `finding` and `image`, so it is not a findings file"
        raise bad_file(path, cause=cause, fix="Start from the file that bagwise check --out writes")
    if not (sheets := [sheet for sheet in sheets if "verdict" in sheet.keys]):
        fix = "Add one, with yes where the finding is right and no where it is not"
        raise bad_file(path, cause="it has no column `verdict`", fix=fix)
    if len(sheets) > 1 or sheets[0].keys.count("verdict") > 1:
        raise bad_file(path, cause="it has several columns `verdict`", fix="Keep one")
    return sheets[0]


def _csv_lines(findings: Iterable[Finding], splits: Mapping[str, str] | None) -> Iterator[str]:
    """Images, words and reasons recur, so remembering their cells is faster than `csv.writer`."""
    special = re.compile('[",\r\n]').search

    @lru_cache(maxsize=1 << 16)
    def cell(text: str) -> str:
        text = guarded(text)
        return '"' + text.replace('"', '""') + '"' if special(text) or ";" in text else text

    yield ",".join(Finding._fields) + (",split\r\n" if splits else "\r\n")
    for kind, image, tag, probability, flagged, suggestion, reason in findings:
        split = f",{cell(splits.get(image, ''))}" if splits else ""
        yield f"{kind},{cell(image)},{cell(tag)},{float(probability)!r},{flagged},{cell(suggestion)},{cell(reason)}{split}\r\n"


def _json_lines(findings: Iterable[Finding], splits: Mapping[str, str] | None) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=float).encode
    for finding in findings:
        yield encode(finding._asdict() | ({"split": splits.get(finding.image, "")} if splits else {})) + "\n"
