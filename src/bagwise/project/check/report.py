"""Gathering what the HTML report shows."""

import os
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bagwise.core.findings import Finding
from bagwise.core.parallel import map_on_threads
from bagwise.formats.report import write_report
from bagwise.formats.report.pictures import Cutout
from bagwise.project.pictures import picture

if TYPE_CHECKING:
    from bagwise.project.check.findings import Findings

SIDE = 640
"""In pixels. The report shrinks a picture further, by its area."""
AT_LEAST = 10
"""Where fewer are flagged, the most doubtful of the other tags fill up."""


def report(findings: "Findings", path: PathLike[str] | str, *, top: int, title: str) -> None:
    checked, basis = findings.result.checked, findings.result.basis
    shown, notes = _chosen(findings, top)
    # The report is mailed, and its reader has no use for the way to the folder.
    options = " ".join(findings.options).replace(f"{checked.collection.folder.parent}{os.sep}", "")
    notes += [f"Options in force: {options}"] if options else []
    warnings = (checked.tagging.in_full.get(warning, warning) for warning in checked.tagging.warnings)

    def jpeg(cutout: Cutout, is_large: bool) -> bytes:
        collection = (basis if cutout.reference else checked).collection
        if is_large or cutout.crop:
            return picture(collection, cutout.image, side=SIDE, crop=cutout.crop)
        return collection.thumbnail(collection.position(cutout.image))

    write_report(
        Path(path),
        title=title or checked.collection.folder.name,
        summary=str(findings.summary),
        explanations=list(map_on_threads(findings.explain, shown)),
        words=findings.words,
        jpeg=jpeg,
        describe=findings.describe,
        canonical=checked.claims.vocabulary.canonical,
        domain=findings.domain,
        consignments=findings.consignments,
        notes=[*findings.remarks, *notes, *warnings],
    )


def _chosen(findings: "Findings", top: int) -> tuple[list[Finding], list[str]]:
    """The findings to show, and notes on the choice."""
    shown, flagged = findings.highlights(top), len(findings.where(flagged="yes"))
    if len(shown) == top < flagged:
        return shown, [f"It shows the worst {top:,} of {flagged:,} flagged findings."]
    notes = ["A fault that gave several findings is shown once."] if len(shown) < flagged else []
    if others := findings.most_doubtful(max(min(top, AT_LEAST) - len(shown), 0)):
        notes.append("Few findings are flagged, so the most doubtful of the others follow them.")
    return shown + others, notes
