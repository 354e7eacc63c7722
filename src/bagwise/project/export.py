"""Writing the tags with the answers applied, or the answers themselves."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.core.tags import Prediction
from bagwise.core.words import counted
from bagwise.formats.answers import is_answers_file, write_answers
from bagwise.formats.export import Export
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.write import write_tags
from bagwise.project.corrections import Corrections
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)

_EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".txt")


@dataclass(frozen=True, kw_only=True)
class Exported:
    """What an export wrote. Printing it gives a sentence or two."""

    path: Path
    answers: int | None = None
    """Only for the format `answers`."""
    added: int = 0
    removed: int = 0
    replaced: int = 0
    excluded: int = 0
    predictions: int | None = None
    to_annotate: Path | None = None
    """The list of tags that were left out because the format needs a box."""

    @property
    def changed(self) -> int:
        return self.added + self.removed + self.replaced

    def __str__(self) -> str:
        if self.answers is not None:
            return f"Wrote {counted(self.answers, 'answer')} to {self.path}."
        parts = [f"{counted(self.changed, 'tag')} changed"]
        if self.changed:
            parts[0] += f" ({self.added:,} added, {self.removed:,} removed, {self.replaced:,} replaced)"
        if self.excluded:
            parts.append(f"{counted(self.excluded, 'image')} excluded")
        if self.predictions is not None:
            parts.append(counted(self.predictions, "prediction"))
        text = f"Wrote {self.path}: {', '.join(parts)}."
        if self.to_annotate:
            text += f"\nTags that need a box are not in it, but in {self.to_annotate}."
        return text


def export(
    workspace: Workspace,
    out: Path,
    *,
    format: str = "csv",
    predictions: bool = False,
    options: ReadOptions | None = None,
) -> Exported:
    """With `options`, the tag source is read afresh."""
    if format == "answers":
        if predictions:
            raise InputError("An answers file holds no predictions. Choose another --format.")
        return _export_answers(workspace, out)
    in_project = out.resolve().is_relative_to(workspace.home.resolve())
    if in_project and out.is_file() and out.suffix.lower() not in _EXPORT_SUFFIXES:
        raise bad_file(out, cause="the project keeps its own state there", fix="Write to another place")
    tagging = workspace.read_tags(options) if options else workspace.tagging
    corrections = workspace.corrections()
    if corrections.conflicts:
        image, word = next(iter(corrections.conflicts))
        message = "Tags edited in the source after their answer stay as edited (%d), such as %r on %s."
        log.warning(message, len(corrections.conflicts), word, image)
    content = Export(
        names=ImageNames(workspace.folder, workspace.names),
        options=ReadOptions(**tagging.options),
        tagging=tagging,
        tag_sets=corrections.tag_sets,
        replaced=corrections.replaced,
        excluded=corrections.excluded,
        predictions=_predictions(workspace, corrections, format) if predictions else None,
    )
    to_annotate = write_tags(content, format, out)
    _keep_source(workspace, out)
    changed = list(filter(content.changed, content.images))
    fates = [
        (word, content.fate(image, word)) for image in changed for word in tagging.tag_sets.get(image, ())
    ]
    return Exported(
        path=out,
        added=sum(len(content.added(image)) for image in changed),
        removed=sum(not fate for _, fate in fates),
        replaced=sum(fate not in ("", word) for word, fate in fates),
        excluded=len(corrections.excluded),
        predictions=None if content.predictions is None else sum(map(len, content.predictions.values())),
        to_annotate=to_annotate,
    )


def _export_answers(workspace: Workspace, out: Path) -> Exported:
    """It reads no tags, so that a broken tag file cannot keep a person from saving their answers."""
    if out.is_file() and out.stat().st_size and not is_answers_file(out):
        raise bad_file(out, cause="it exists, and is not an answers file", fix="Write to another place")
    answers = workspace.records.answers()
    write_answers(out, answers)
    return Exported(path=out, answers=len(answers))


def _predictions(workspace: Workspace, corrections: Corrections, format: str) -> dict[str, list[Prediction]]:
    from bagwise.project.teach import predictions

    by_image = defaultdict(list)
    for prediction in predictions(workspace, boxes=format not in ("csv", "xlsx", "table", "xmp")):
        if prediction.image not in corrections.excluded:
            by_image[prediction.image].append(prediction._replace(probability=float(prediction.probability)))
    if not by_image:
        log.warning("No taught concept is predicted for any image. Teach one with `bagwise open`.")
    return dict(by_image)


def _keep_source(workspace: Workspace, out: Path) -> None:
    """An export inside the folder is a second possible source, so the project remembers the first."""
    tagging, last = workspace.tagging, workspace.records.setting("source", {})
    if tagging.source and out.is_file() and out.resolve().is_relative_to(workspace.folder.resolve()):
        if tagging.source.is_file():
            workspace.records.remember("source", {"tags": workspace.memorable(tagging.source)} | last)
        else:
            workspace.records.remember("source", {"tags_format": tagging.format} | last)
