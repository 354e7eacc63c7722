"""Taking answers from a file: a findings file with verdicts, or an answers file.

A row is taken once, so a file may be applied again and again. One that was overtaken, by an edit of the
source or by a later answer, is named and left out.
"""

import logging
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from bagwise.core.answers import Answer, ConflictError
from bagwise.core.errors import InputError, bad_file, bad_row
from bagwise.core.findings import Finding
from bagwise.core.words import counted
from bagwise.formats.answers import is_answers_file, read_answers
from bagwise.formats.findings import VerdictRow, box_text, columns_of, read_verdicts, unscrambled
from bagwise.formats.names import ImageNames
from bagwise.images.fingerprint import digest
from bagwise.project.answer import Answering
from bagwise.project.verdict_words import VerdictWords
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)

MAX_NAMED = 10
"""So many overtaken rows are named; the rest are counted."""


def answer_from(workspace: Workspace, path: Path, *, client: str = "") -> int:
    """Store what is new in the file as one action. Returns how many of its answers the project has taken."""
    revision = workspace.answer_log.revision()
    taking = _Import(_Earlier([answer for _, answer in workspace.answer_log.history()]))
    if is_answers_file(path):
        _take_answers(workspace, path, taking)
    else:
        _VerdictFile(workspace, path).take(taking)
    workspace.answer_log.add(taking.answers, since=revision, client=client)
    if taking.repeated:
        log.info("%s had been taken before, and changed nothing.", counted(taking.repeated, "answer"))
    for cause in taking.overtaken[:MAX_NAMED]:
        log.warning("%s", cause)
    if len(taking.overtaken) > MAX_NAMED:
        log.warning("In all, %s were left out for such reasons.", counted(len(taking.overtaken), "answer"))
    return taking.new + taking.repeated


def refuse_lost_verdicts(workspace: Workspace, path: Path) -> None:
    """Findings may take the place of earlier findings, but not of verdicts that were never taken."""
    if not path.is_file() or not path.stat().st_size:
        return
    columns = columns_of(path)
    if not {"finding", "image"} <= columns:
        raise bad_file(path, cause="it exists, and is not a findings file", fix="Write to another place")
    if "verdict" in columns:
        taking = _Import(_Earlier([entry.answer for entry in workspace.answer_log.entries()]))
        fix = "Take them with `bagwise answer --from`, or write to another place"
        refusal = bad_file(path, cause="it holds verdicts that have not been taken", fix=fix)
        try:
            _VerdictFile(workspace, path).take(taking)
        except InputError as error:
            raise refusal from error
        if any(taking.earlier.last(answer) != answer for answer in taking.answers):
            raise refusal


class _Earlier:
    """The answers that the project has, and the rows that they came from."""

    def __init__(self, history: list[Answer]) -> None:
        self._rows = dict(answer.origin.split(":") for answer in history if answer.origin)
        self._timed = {(answer, answer.time) for answer in history}
        # A file of format 1 has no times. Its answers are known by those that were given here.
        self._timed |= {(answer, "") for answer in history if answer.picture and not answer.origin}
        self._by_content = defaultdict(list)
        for answer in history:
            self._by_content[answer.picture].append(answer)

    def has_row(self, origin: str) -> bool:
        """Whether this row was last taken with this very verdict."""
        row, verdict = origin.split(":")
        return self._rows.get(row) == verdict

    def has(self, answer: Answer) -> bool:
        return (answer, answer.time) in self._timed

    def last(self, answer: Answer) -> Answer | None:
        """The latest that decides the same thing."""
        return next(filter(answer.overlaps, reversed(self._by_content.get(answer.picture, []))), None)


@dataclass
class _Import:
    earlier: _Earlier
    answers: list[Answer] = field(default_factory=list)
    new: int = 0
    repeated: int = 0
    overtaken: list[str] = field(default_factory=list)

    def add(self, answers: list[Answer]) -> None:
        self.answers += answers
        self.new += 1


def _take_answers(workspace: Workspace, path: Path, taking: _Import) -> None:
    for given in read_answers(path):
        answer = _completed(given, workspace, path)
        answer = replace(answer, origin=_origin(given.question, (given, given.time)))
        last = taking.earlier.last(answer)
        if taking.earlier.has(given) or taking.earlier.has_row(answer.origin):
            taking.repeated += 1
        elif last and last != answer and "" < answer.time < last.time:
            taking.overtaken.append(f"{path}: {_overruled(last)}")
        else:
            taking.add([answer])


def _completed(answer: Answer, workspace: Workspace, path: Path) -> Answer:
    """A line that was written by hand names its image, but says nothing of its content or its tags."""
    if answer.picture or not answer.image:
        return answer
    if answer.image not in workspace.hashes:
        cause = f"{workspace.folder} has no readable image {answer.image!r}"
        raise bad_file(path, cause=cause, fix="Mend the name or delete the line; nothing was stored")
    answer = replace(answer, picture=workspace.hashes[answer.image])
    if answer.about != "tag":
        return answer
    now = Answering(workspace).tag(answer.image, answer.word, answer.yes)[0]
    return replace(answer, claimed=now.claimed, spellings=now.spellings)


class _VerdictFile:
    def __init__(self, workspace: Workspace, path: Path) -> None:
        self._workspace, self._path, self._answering = workspace, path, Answering(workspace)
        self._rows, cells = read_verdicts(path)
        self._words, self._now = VerdictWords(workspace, path, cells), workspace.corrections()
        self._said: dict[object, tuple[int, bool]] = {}
        self._key = workspace.tagging.vocabulary.canonical
        names = {row.finding.image for row in self._rows}
        names |= {row.finding.suggestion for row in self._rows if row.finding.finding == "duplicate"}
        names = {form for name in names if name for form in (name, unscrambled(name))}
        self._images = (
            ImageNames(workspace.folder, list(workspace.hashes)).match(names, workspace.folder).images
        )

    def take(self, taking: _Import) -> None:
        for row in self._rows:
            image = self._image(row)
            origin = self._origin(row, image)
            if taking.earlier.has_row(origin):
                taking.repeated += 1
                continue
            finding = self._words.restored(row, row.finding._replace(image=image))
            if finding.finding == "duplicate":
                finding = finding._replace(suggestion=self._named(finding.suggestion))
            try:
                answers = self._answers(row, finding, origin, taking.earlier)
            except ConflictError as error:
                taking.overtaken.append(f"{self._path}, row {row.row}: {error}")
            except InputError as error:
                raise InputError(f"{self._path}, row {row.row}: {error} Nothing was stored.") from error
            else:
                self._refuse_contradiction(row.row, answers)
                taking.add(answers)

    def _refuse_contradiction(self, row: int, answers: list[Answer]) -> None:
        """The views of a consignment share their tags, and identical images their answers."""
        for answer in answers:
            first, yes = self._said.setdefault(answer.question, (row, answer.yes))
            if yes != answer.yes:
                cause = f"its verdict contradicts that of row {first}"
                raise bad_row(self._path, row, cause=cause, fix="Clear one of them; nothing was stored")

    def _answers(self, row: VerdictRow, finding: Finding, origin: str, earlier: _Earlier) -> list[Answer]:
        replacement = finding.suggestion if row.verdict == "replace" else ""
        answers = self._answering.finding(finding, bool(row.verdict), replacement=replacement)
        # An answered finding is not flagged, so a flagged row was written before any answer that it meets.
        last = earlier.last(answers[0])
        is_open = (
            finding.flagged == "yes" and (finding.image, self._key(finding.tag)) not in self._now.conflicts
        )
        if is_open and last and last != answers[0] and not last.origin:
            raise ConflictError(_overruled(last))
        if finding.finding in ("wrong", "missing") and not row.verdict and answers[0].about == "tag":
            # If the source has been edited against this verdict since the check, that shows as a conflict.
            own = self._now.verdicts.get((finding.image, self._key(finding.tag))) is not None
            answers = answers if own else [replace(each, claimed=each.yes) for each in answers]
        return [replace(answer, by=row.by, note=row.note, origin=origin) for answer in answers]

    def _image(self, row: VerdictRow) -> str:
        if row.finding.finding == "confusion":
            return ""
        if not (image := self._named(row.finding.image)):
            cause = f"{self._workspace.folder} has no readable image {row.finding.image!r}"
            raise bad_row(
                self._path, row.row, cause=cause, fix="Mend the name or clear the verdict; nothing was stored"
            )
        return image

    def _named(self, name: str) -> str:
        return self._images.get(name) or self._images.get(unscrambled(name), "")

    def _origin(self, row: VerdictRow, image: str) -> str:
        found = row.finding
        what = (
            found.finding,
            image,
            self._workspace.hashes.get(image),
            unscrambled(found.tag),
            box_text(found.box),
        )
        suggestion = unscrambled(found.suggestion) if row.verdict == "replace" else ""
        return _origin((*what, unscrambled(found.phrase), found.reason), (row.verdict, suggestion, row.note))


def _origin(row: object, verdict: object) -> str:
    """Sixteen hex digits tell a million rows apart."""
    return ":".join(digest(ascii(part).encode())[:16] for part in (row, verdict))


def _overruled(later: Answer) -> str:
    what = " on ".join(filter(None, [later.word and repr(later.word), later.image]))
    return f"{later.by or 'someone'} has answered {what} otherwise since, and that answer stands."
