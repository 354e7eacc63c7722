"""Gathering what the HTML report shows."""

import io
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bagwise.core.errors import InputError
from bagwise.core.findings import Example, Finding
from bagwise.core.parallel import map_on_threads
from bagwise.formats.report import write_report
from bagwise.images.decode import as_seen, open_image

if TYPE_CHECKING:
    from bagwise.project.check.findings import Findings

DOUBTED_SIDE = 640
AT_LEAST = 10
"""Where fewer are flagged, the most doubtful of the other tags fill up."""


def report(findings: "Findings", path: PathLike[str] | str, *, top: int, title: str) -> None:
    outcome = findings.outcome
    shown, notes = _chosen(findings, top)
    tagging = findings.outcome.checked.tagging
    doubted = {finding.image for finding in shown}

    def thumbnail(example: Example) -> bytes:
        collection = (outcome.basis if example.reference else outcome.checked).collection
        if example.image in doubted and not example.reference:
            with suppress(InputError):  # The file may have gone, or never have been there.
                return _enlarged(collection.folder / example.image)
        return collection.thumbnail(collection.position(example.image))

    write_report(
        Path(path),
        title=title or outcome.checked.collection.folder.name,
        summary=str(findings.summary),
        explanations=list(map_on_threads(findings.explain, shown)),
        words=findings.words,
        thumbnail=thumbnail,
        describe=findings.describe,
        canonical=outcome.checked.claims.vocabulary.canonical,
        cargo=outcome.is_cargo,
        notes=[*notes, *(tagging.in_full.get(warning, warning) for warning in tagging.warnings)],
    )


def _chosen(findings: "Findings", top: int) -> tuple[list[Finding], list[str]]:
    """The findings to show, and notes on the choice."""
    shown, flagged = findings.highlights(top), len(findings.where(flagged="yes"))
    if len(shown) == top < flagged:
        return shown, [f"It shows the worst {top:,} of {flagged:,} flagged findings."]
    notes = ["A fault that gave several findings is shown once."] if len(shown) < flagged else []
    room = max(min(top, AT_LEAST) - len(shown), 0)
    if others := findings.where(kind="wrong", flagged="no", answered=False).worst(room):
        notes.append("Few findings are flagged, so the most doubtful of the other tags follow them.")
    return shown + others, notes


def _enlarged(path: Path) -> bytes:
    with open_image(path) as image:
        seen = as_seen(image, at_least=DOUBTED_SIDE)
    seen.thumbnail((DOUBTED_SIDE, DOUBTED_SIDE))
    seen.info.clear()  # The report is mailed, so it must not carry the file's comments.
    jpeg = io.BytesIO()
    seen.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()
