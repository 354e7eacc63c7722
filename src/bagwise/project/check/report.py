"""Gathering what the HTML report shows."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bagwise.core.findings import Example
from bagwise.core.parallel import map_on_threads
from bagwise.formats.report import write_report

if TYPE_CHECKING:
    from bagwise.project.check.findings import Findings

AT_LEAST = 30
"""Where fewer are flagged, the most doubtful of the other tags fill up."""


def report(findings: "Findings", path: PathLike[str] | str, *, top: int) -> None:
    outcome, flagged = findings.outcome, findings.where(flagged="yes")
    shown = findings.highlights(top)
    notes = [f"It shows the worst {len(shown):,} of {len(flagged):,} flagged findings."] * (
        len(shown) < len(flagged)
    )
    if (room := min(top, AT_LEAST) - len(shown)) > 0:
        shown += findings.where(kind="wrong", flagged="no", answered=False).worst(room)
        notes.append("Few findings are flagged, so the most doubtful of the other tags follow them.")

    def thumbnail(example: Example) -> bytes:
        collection = (outcome.basis if example.reference else outcome.checked).collection
        return collection.thumbnail(collection.position(example.image))

    write_report(
        Path(path),
        title=outcome.checked.collection.folder.name,
        summary=str(findings.summary),
        explanations=list(map_on_threads(findings.explain, shown)),
        words=findings.words,
        thumbnail=thumbnail,
        describe=findings.describe,
        canonical=outcome.checked.claims.vocabulary.canonical,
        cargo=outcome.is_cargo,
        notes=[*notes, *outcome.checked.tagging.warnings],
    )
