"""Results as text for a terminal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bagwise.core.words import counted

if TYPE_CHECKING:
    from bagwise.core.findings import Finding
    from bagwise.project.check.findings import Findings

HEADER = ("doubt", "finding", "image", "tag or twin", "reason")
CONSIGNMENT_HEADER = ("risk", "consignment", "reason")
LONGEST_TAG = 36
"""It leaves half of a wide terminal to the reason."""
FEW = 5
"""Findings that are listed where none is flagged."""
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer the terminal."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. The last is not padded, so it may be long."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(_padded, line, widths)).rstrip() for line in lines)


def findings_text(findings: Findings, *, top: int) -> str:
    """Patterns; the consignments to open, or the worst findings, or else the most doubtful; the summary."""
    listed = findings if findings.new is None else findings.new
    shown = listed.highlights(top)
    patterns = (each.reason for each in shown if each.finding == "confusion" and each.tag)
    parts = ["\n".join(f"Pattern: {printable(reason)}" for reason in patterns)]
    closing = [*map(printable, findings.remarks), str(findings.summary)]
    to_open = [line for line in findings.consignments if line.open]
    if findings.consignments:
        rest = " --consignments FILE lists them all." if len(to_open) > top else ""
        closing.append(
            f"To open: {len(to_open):,} of {counted(len(findings.consignments), 'consignment')}.{rest}"
        )
    if findings.new is not None:
        closing.append(f"Flagged since the baseline: {len(findings.new):,}.")

    if to_open and top and listed.is_whole:
        parts.append(
            table(
                CONSIGNMENT_HEADER,
                [(_doubt(line.risk), line.consignment, line.reason) for line in to_open[:top]],
            )
        )
    elif rows := [each for each in shown if each.finding != "confusion"]:
        parts.append(table(HEADER, [_cells(each, findings) for each in rows]))
    elif not shown and (rows := listed.most_doubtful(min(top, FEW))):
        doubts = table(HEADER, [_cells(each, findings) for each in rows])
        parts.append(f"The most doubtful, though not flagged:\n{doubts}")
    return "\n\n".join(filter(None, [*parts, "\n".join(closing)]))


def _doubt(probability: float) -> str:
    return f"{min(probability, 0.99):.2f}"  # "1.00" would promise certainty.


def _cells(finding: Finding, findings: Findings) -> tuple[str, ...]:
    from bagwise.core.answers import TAG_SET_MARK  # It brings NumPy, which `--help` does without.

    reason = finding.reason.partition(TAG_SET_MARK)[0].removesuffix(".") + "."
    word = f"{finding.tag} {findings.describe(finding.tag)}".strip() if finding.tag else ""
    subject = _short(finding.phrase or word) or finding.suggestion
    return _doubt(finding.probability), finding.finding, finding.image, subject, reason


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_TAG else f"{text[: LONGEST_TAG - 1]}…"


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """In a terminal's cells: two for a Chinese character, none for an accent."""
    letters = (letter for letter in text if unicodedata.category(letter) != "Mn")
    return sum(2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1 for letter in letters)
