"""Turning a person's verdicts on findings into answers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from bagwise.core.answers import Answer
from bagwise.core.errors import InputError, bad_file, bad_row
from bagwise.core.findings import Finding
from bagwise.project.corrections import merged_words, tag_set_text
from bagwise.project.workspace import Workspace


class Answering:
    """Each method gives the answers for one verdict; `workspace.records.add` stores several as one action."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._tagging, self._pictures = workspace.tagging, workspace.pictures

    def finding(self, finding: Finding, right: bool, *, replacement: str = "") -> list[Answer]:
        """A `wrong` finding that is right removes its tag, and puts `replacement` in its place if given."""
        kind, image, right = finding.finding, finding.image, _yes_or_no(right)
        if kind == "missing":
            return self.tag(image, finding.tag, right)
        if kind == "wrong" and right and replacement:
            removal = self.tag(image, finding.tag, False, replacement=replacement)
            return removal + self.tag(image, replacement, True)
        if kind == "wrong":
            return self.tag(image, finding.tag, not right)
        text = tag_set_text(self._tagging, image) if kind == "mismatch" else ""
        return [
            Answer(about=kind, yes=right, image=view, picture=self._picture(view), text=text)
            for view in (self._views(image) if kind == "mismatch" else [image])
        ]

    def tag(self, image: str, word: str, applies: bool, *, replacement: str = "") -> list[Answer]:
        """The word applies to the image, and to the other views of its consignment; or it does not."""
        if not (word := word.strip()):
            raise InputError("The tag is empty. Give a word.")
        claimed = self.claims(image, word)
        return [
            Answer(
                about="tag",
                yes=_yes_or_no(applies),
                image=view,
                picture=self._picture(view),
                word=word,
                text=replacement.strip(),
                claimed=claimed,
            )
            for view in self._views(image)
        ]

    def exclusion(self, image: str, excluded: bool = True) -> list[Answer]:
        picture = self._picture(image)
        twins = [name for name in self._holders[picture] if name != image]
        return [Answer(about="exclude", yes=excluded, image=image, picture=picture, text="\n".join(twins))]

    def claims(self, image: str, word: str) -> bool:
        """Whether the source gives the image this word, in any spelling."""
        return self._key(word) in map(self._key, self._tagging.tag_sets.get(image, ()))

    def _key(self, word: str) -> str:
        canonical = self._tagging.vocabulary.canonical
        return canonical(self._merged.get(canonical(word), word))

    @cached_property
    def _merged(self) -> dict[str, str]:
        return merged_words(self._tagging, self._workspace.records.answers("merge"))

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders: dict[str, list[str]] = {}
        for image, picture in self._pictures.items():
            holders.setdefault(picture, []).append(image)
        return holders

    def _picture(self, image: str) -> str:
        if image not in self._pictures:
            raise InputError(f"{self._workspace.folder} has no readable image {image!r}. Run `check` again.")
        return self._pictures[image]

    def _views(self, image: str) -> list[str]:
        consignments = self._tagging.consignments
        return self._consignment_views.get(consignments[image], [image]) if image in consignments else [image]

    @cached_property
    def _consignment_views(self) -> dict[str, list[str]]:
        views: dict[str, list[str]] = {}
        for image, consignment in self._tagging.consignments.items():
            if image in self._pictures:
                views.setdefault(consignment, []).append(image)
        return views


def answer_from(workspace: Workspace, path: Path) -> int:
    """Store the verdicts of a findings file, or an answers file, as one action. Returns how many."""
    from bagwise.formats.answers import is_answers_file, read_answers

    if is_answers_file(path):
        answers = [_completed(answer, workspace, path) for answer in read_answers(path)]
        count = len(answers)
    else:
        verdicts = list(_verdicts(workspace, path))
        answers, count = [answer for verdict in verdicts for answer in verdict], len(verdicts)
    standing = set(workspace.records.answers())
    if not standing.issuperset(answers):
        workspace.records.add(answers)
    return count


def _yes_or_no(value: object) -> bool:
    """The text "no" is true to Python, so it must not pass for an answer."""
    if value not in (True, False):
        raise InputError(f"An answer is True or False, not {value!r}.")
    return bool(value)


def _completed(answer: Answer, workspace: Workspace, path: Path) -> Answer:
    """A line that was written by hand names its image, but says nothing of its content or its tags."""
    if answer.picture or not answer.image:
        return answer
    if answer.image not in workspace.pictures:
        cause = f"{workspace.folder} has no readable image {answer.image!r}"
        raise bad_file(path, cause=cause, fix="Mend the name or delete the line; nothing was stored")
    claimed = answer.about == "tag" and Answering(workspace).claims(answer.image, answer.word)
    return replace(answer, picture=workspace.pictures[answer.image], claimed=claimed)


def _verdicts(workspace: Workspace, path: Path) -> Iterator[list[Answer]]:
    from bagwise.formats.findings import read_verdicts
    from bagwise.formats.names import ImageNames

    rows, answering = list(read_verdicts(path)), Answering(workspace)
    names = ImageNames(workspace.folder, list(workspace.pictures))
    images = names.match((finding.image for _, finding, _ in rows), workspace.folder).images
    for row, finding, verdict in rows:
        if finding.image not in images:
            cause = f"{workspace.folder} has no readable image {finding.image!r}"
            fix = "Mend the name or clear the verdict; nothing was stored"
            raise bad_row(path, row, cause=cause, fix=fix)
        replacement = finding.suggestion if verdict == "replace" else ""
        yield answering.finding(
            finding._replace(image=images[finding.image]), bool(verdict), replacement=replacement
        )
