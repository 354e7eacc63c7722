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
from bagwise.core.words import word_key
from bagwise.formats.atomic import write_atomically
from bagwise.formats.tables.cells import guarded
from bagwise.formats.tables.sheet import Sheet, read_sheets
from bagwise.formats.values import flag, number

Verdict = bool | Literal["replace"]
"""Whether a finding is right. "replace" says that it is, and that its suggestion takes the tag's place."""

_VERDICTS: dict[str, Verdict | None] = {
    "replace": "replace",
    **dict.fromkeys(("right", "correct", "confirmed"), True),
    **dict.fromkeys(("incorrect", "rejected"), False),
    "x": None,  # A tick to some and a cross to others.
}
_OPEN = {"", "verdict", "?", "-", "unsure", "skip", "maybe", "n/a", "na", "nan", "null", "none"}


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
    columns = [sheet.find([name]) for name in Finding._fields[:7]]
    verdicts = []
    for at, cell in enumerate(sheet.column(sheet.find(["verdict"]))):
        row, text = sheet.first_row + at, word_key(cell).rstrip(".!")
        if text in _OPEN:
            continue
        if (verdict := _VERDICTS.get(text, flag(text))) is None:
            fix = "Write yes if the finding is right, no if not, replace to take its suggestion, or nothing"
            raise bad_row(path, row, cause=f"the verdict {cell[:40]!r} is neither yes nor no", fix=fix)
        finding = _finding([sheet.cell(at, column) for column in columns], sheet.path, row)
        if verdict == "replace" and not (finding.finding == "wrong" and finding.suggestion):
            cause = "the verdict is replace, but it is not a `wrong` finding with a suggestion"
            raise bad_row(path, row, cause=cause, fix="Fill in the suggestion, or write yes or no")
        verdicts.append((row, finding, verdict))
    return iter(verdicts)


def _finding(cells: list[str], path: Path, row: int) -> Finding:
    kind, image, tag, probability, flagged, *rest = cells
    kind = word_key(kind)
    if kind not in get_args(Kind) or not image or (kind in ("wrong", "missing") and not tag):
        cause = "its finding, image or tag is missing or was changed"
        raise bad_row(path, row, cause=cause, fix="Restore the row as bagwise check wrote it")
    # A spreadsheet may have reformatted the probability, on which no answer depends.
    return Finding(kind, image, tag, max(0.0, number(probability)), flagged.lower() or "no", *rest)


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
    special = re.compile('[",;\r\n]').search

    @lru_cache(maxsize=1 << 16)
    def cell(text: str) -> str:
        text = guarded(text)
        return '"' + text.replace('"', '""') + '"' if special(text) else text

    yield ",".join(Finding._fields[:7]) + (",split\r\n" if splits else "\r\n")
    for kind, image, tag, probability, flagged, suggestion, reason, *_ in findings:
        start = f"{kind},{cell(image)},{cell(tag)},{float(probability)!r},{flagged}"
        split = f",{cell(splits.get(image, ''))}" if splits else ""
        yield f"{start},{cell(suggestion)},{cell(reason)}{split}\r\n"


def _json_lines(findings: Iterable[Finding], splits: Mapping[str, str] | None) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=float).encode
    for finding in findings:
        yield (
            encode(
                dict(zip(Finding._fields[:7], finding, strict=False))
                | ({"split": splits.get(finding.image, "")} if splits else {})
            )
            + "\n"
        )
