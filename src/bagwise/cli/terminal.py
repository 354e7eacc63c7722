"""Results as text for a terminal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bagwise.project.check.findings import Findings

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer the terminal."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. The last is not padded, so it may be long."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def findings_text(findings: Findings, *, top: int) -> str:
    """The worst findings, and the summary."""

    def shown(word: str) -> str:
        description = findings.describe(word) if word else ""
        return _short(f"{word} {description}".strip())

    rows = [
        (
            f"{min(row.probability, 0.99):.2f}",
            row.finding,
            row.image,
            shown(row.tag) if row.tag else row.suggestion,
            row.reason,
        )
        for row in findings.highlights(top)
    ]
    listing = [table(("doubt", "finding", "image", "tag or twin", "reason"), rows), ""] if rows else []
    return "\n".join([*listing, str(findings.summary)])


def _short(text: str, most: int = 36) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
