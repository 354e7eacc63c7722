"""Writing the tags with the answers applied, or the answers themselves."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bagwise.core.errors import BagwiseError, InputError, bad_file
from bagwise.core.findings import Finding
from bagwise.core.tags import Prediction
from bagwise.core.words import counted
from bagwise.findings.kinds import KINDS
from bagwise.formats.answers import is_answers_file, write_answers
from bagwise.formats.audit_log import write_log
from bagwise.formats.export import Export
from bagwise.formats.guard import refuse_overwrite
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.write import write_tags
from bagwise.project.corrections import Corrections
from bagwise.project.export_guard import holds_nothing_new, is_unchanged, note_written, refuse_target
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)

_NEED_BOXES = ("coco", "voc", "yolo")
_WITHOUT_BOXES = ("csv", "xlsx", "table", "folders", "text", "xmp")
"""For these, no image need be opened to find where a concept shows."""


@dataclass(frozen=True, kw_only=True)
class Exported:
    """What an export wrote. Printing it gives a sentence or two."""

    path: Path
    answers: int | None = None
    """Only for the formats `answers` and `log`."""
    added: int = 0
    removed: int = 0
    replaced: int = 0
    boxes: int = 0
    captions: int = 0
    amounts: int = 0
    """The first three count tags. All six count only the corrections that are in the files."""
    excluded: int = 0
    left_out: int = 0
    """Images that the format cannot hold without claiming more than is known."""
    predictions: int | None = None
    to_annotate: Path | None = None
    """The list of what was left out because the format needs a box."""
    notes: tuple[str, ...] = ()
    """Whatever else is not in the files, or is needed to use them."""

    @property
    def changed(self) -> int:
        return self.added + self.removed + self.replaced

    def __str__(self) -> str:
        if self.answers is not None:
            return f"Wrote {counted(self.answers, 'answer')} to {self.path}."
        tags = f"{counted(self.changed, 'tag')} changed"
        if self.changed:
            tags += f" ({self.added:,} added, {self.removed:,} removed, {self.replaced:,} replaced)"
        counts = {
            f"{self.boxes:,} {'box' if self.boxes == 1 else 'boxes'} changed": self.boxes,
            f"{counted(self.captions, 'caption')} changed": self.captions,
            f"{counted(self.amounts, 'amount')} changed": self.amounts,
            f"{counted(self.excluded, 'image')} excluded": self.excluded,
            f"{counted(self.left_out, 'image')} left out": self.left_out,
            counted(self.predictions or 0, "prediction"): self.predictions is not None,
        }
        lines = [f"Wrote {self.path}: {', '.join([tags, *filter(counts.get, counts)])}."]
        if self.to_annotate:
            lines.append(f"What needs a box is not in it, but listed in {self.to_annotate}.")
        return "\n".join([*lines, *self.notes])


def export(
    workspace: Workspace,
    out: Path,
    *,
    format: str = "csv",
    predictions: bool = False,
    concepts: Sequence[str] | None = None,
    accept_above: float | None = None,
    check: Callable[[], Iterable[Finding]] | None = None,
    overwrite: bool = False,
    options: ReadOptions | None = None,
) -> Exported:
    """With `options`, the tag source is read afresh. `check` gives the suggestions for `accept_above`."""
    if format in ("answers", "log"):
        if predictions or concepts or accept_above is not None:
            raise InputError(f"The format {format} holds no predictions. Choose another --format.")
        return _export_answers(workspace, out, format, overwrite=overwrite)
    if accept_above is not None and not 0 <= accept_above <= 1:
        raise InputError(f"--accept-above takes a probability from 0 to 1, not {accept_above}.")
    tagging = workspace.read_tags(options) if options else workspace.tagging
    refuse_overwrite([out], tagging)
    refuse_target(workspace, out, overwrite=overwrite)
    corrections = workspace.corrections()
    predicted = None
    if predictions or concepts:
        predicted = _taught(workspace, concepts, format)
    if check and accept_above is not None:
        predicted = [*(predicted or ()), *_suggested(check(), accept_above)]
    written = [out]

    def claim(path: Path) -> None:
        refuse_target(workspace, path, overwrite=overwrite)
        written.append(path)

    content = Export(
        names=ImageNames(workspace.folder, workspace.names),
        options=ReadOptions(**tagging.options),
        tagging=tagging,
        tag_sets=corrections.tag_sets,
        replaced=corrections.replaced,
        box_edits=corrections.box_edits,
        recaptioned=corrections.recaptioned,
        amounts=corrections.new_amounts,
        excluded=corrections.excluded,
        predictions=None if predicted is None else _by_image(predicted, corrections),
        overwrite=overwrite,
        claim=claim,
    )
    listed = out.resolve().with_name(f"{out.resolve().stem}.to-annotate.csv")
    if format in _NEED_BOXES:  # Now, so that a refusal does not come after half of the work.
        refuse_target(workspace, listed, overwrite=overwrite)
    to_annotate = write_tags(content, format, out)
    if format in _NEED_BOXES and not to_annotate and is_unchanged(workspace, listed):
        listed.unlink()
    note_written(workspace, *written)
    _keep_source(workspace, out)
    held = (own for image, own in (content.predictions or {}).items() if image not in content.left_out)
    return Exported(
        path=out,
        **content.changes()._asdict(),
        excluded=len(corrections.excluded),
        left_out=len(content.left_out),
        predictions=None if predicted is None else sum(map(len, held)),
        to_annotate=to_annotate,
        notes=(*content.notes, *_open_matters(corrections)),
    )


def _open_matters(corrections: Corrections) -> Iterator[str]:
    """What the export holds as the source has it, though a person has said otherwise."""
    if corrections.conflicts:
        (image, word), count = next(iter(corrections.conflicts)), len(corrections.conflicts)
        example = f"{word!r} on {image}"
        yield f"Tags edited in the source after their answer stay as edited ({count:,}), such as {example}."
    if corrections.unmended:
        first, count = corrections.unmended[0], len(corrections.unmended)
        yield (
            "Corners, phrases or amounts that are known to be wrong but have no new value stay as they are "
            f"({count:,}), such as {first.phrase or first.word!r} on {first.image}."
        )


def _export_answers(workspace: Workspace, out: Path, format: str, *, overwrite: bool) -> Exported:
    """It needs no tags, so that a broken tag file cannot keep a person from saving their answers."""
    if out.is_file() and (overwrite or is_unchanged(workspace, out)):
        _refuse_source(workspace, out)
    refuse_target(
        workspace, out, overwrite=overwrite or (format == "answers" and holds_nothing_new(workspace, out))
    )
    if format == "log":
        count = len(entries := workspace.answer_log.entries())
        write_log(out, entries)
    else:
        count = len(answers := workspace.answer_log.answers())
        write_answers(out, answers)
    note_written(workspace, out)
    return Exported(path=out, answers=count)


def _refuse_source(workspace: Workspace, out: Path) -> None:
    if is_answers_file(out):
        return
    try:
        tagging = workspace.tagging
    except BagwiseError as error:
        cause = f"it may be the tag source, which cannot be read ({error})"
        raise bad_file(out, cause=cause, fix="Write to another place") from error
    refuse_overwrite([out], tagging)


def _taught(workspace: Workspace, concepts: Sequence[str] | None, format: str) -> list[Prediction]:
    from bagwise.project.teach import predictions

    found = list(predictions(workspace, concepts or None, boxes=format not in _WITHOUT_BOXES))
    if not found:
        log.warning("No taught concept is predicted for any image. Teach one with `bagwise open`.")
    return found


def _suggested(findings: Iterable[Finding], above: float) -> Iterator[Prediction]:
    """What the check would add. Where it is unsure, its probability cannot be trusted."""
    for found in findings:
        if KINDS[found.finding].if_right == "add" and found.probability > above and found.flagged != "unsure":
            yield Prediction(found.image, found.tag, found.probability, (found.box,) if found.box else ())


def _by_image(predictions: Iterable[Prediction], corrections: Corrections) -> dict[str, list[Prediction]]:
    """Without those that a person's answer speaks against."""
    by_image, canonical = defaultdict[str, list[Prediction]](list), corrections.tagging.vocabulary.canonical
    for own in predictions:
        key = own.image, canonical(own.word)
        if (
            own.image in corrections.excluded
            or key in corrections.conflicts
            or corrections.verdicts.get(key) is False
        ):
            continue
        if own.boxes or all(canonical(other.word) != key[1] for other in by_image[own.image]):
            by_image[own.image].append(own._replace(probability=float(own.probability)))
    return dict(by_image)


def _keep_source(workspace: Workspace, out: Path) -> None:
    """An export inside the folder is a second possible source, so the project remembers the first."""
    tagging, last = workspace.tagging, workspace.answer_log.setting("source", {})
    if tagging.source and out.is_file() and out.resolve().is_relative_to(workspace.folder.resolve()):
        if tagging.source.is_file():
            workspace.answer_log.remember("source", {"tags": workspace.memorable(tagging.source)} | last)
        else:
            workspace.answer_log.remember("source", {"tags_format": tagging.format} | last)
