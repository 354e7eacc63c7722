"""What a spreadsheet makes of a word, and the way back where that is certain."""

import calendar
import math
import re
from collections.abc import Collection, Iterable, Set
from functools import cached_property
from itertools import chain
from pathlib import Path

from bagwise.core.errors import InputError, bad_row
from bagwise.core.findings import Finding
from bagwise.findings.kinds import KINDS
from bagwise.formats.findings import VerdictRow, unscrambled
from bagwise.formats.values import number
from bagwise.project.check.settings import CheckSettings
from bagwise.project.workspace import Workspace

_MONTHS = {name.lower(): month for month, name in enumerate(calendar.month_abbr) if name}
_DATE = re.compile(
    r"(\d{1,4}[-/.] ?(\d{1,2}|[^\W\d]{3,4}\.?)([-/. ]+\d{1,4})?|[^\W\d]{3,4}\.?[-/ ]\d{2})([ T][\d:]+)?"
)
_KEEP_AS_TEXT = "Restore the cell as text, or clear the verdict; nothing was stored"


class VerdictWords:
    """The words of a verdict file's rows, told from their cells by the words that the project has."""

    def __init__(self, workspace: Workspace, path: Path, cells: Set[str]) -> None:
        self._workspace, self._path, self._cells = workspace, path, cells
        self._tagging, self._now = workspace.tagging, workspace.corrections()

    def restored(self, row: VerdictRow, finding: Finding) -> Finding:
        """The finding with the words that `check` wrote, whatever a spreadsheet has made of them."""
        kind, image = KINDS[finding.finding], finding.image
        if not finding.tag or kind.target in ("tag set", "image"):
            return finding
        captions = (*self._tagging.captions.get(image, ()), *self._now.captions.get(image, ()))
        if captions and (kind.target == "phrase" or not self._tagging.tag_sets.get(image)):
            caption = finding.tag if finding.tag in captions else unscrambled(finding.tag)
            if caption not in captions:
                raise self._unknown(row, finding.tag, f"a caption of {image}")
            suggestion, phrase = unscrambled(finding.suggestion), unscrambled(finding.phrase)
            return finding._replace(tag=caption, suggestion=suggestion, phrase=phrase)
        if kind.if_right == "add" or kind.target == "pattern":
            tag = self._word(row, finding.tag, self._words) or self._new_word(row, finding.tag)
        else:
            own = {*self._tagging.tag_sets.get(image, ()), *self._now.tags(image)}
            tag = self._word(row, finding.tag, own) or self._lost_word(row, finding)
        if row.verdict == "replace" and kind.target != "amount":
            new = self._word(row, finding.suggestion, self._words) or self._new_word(row, finding.suggestion)
            return finding._replace(tag=tag, suggestion=new)
        return finding._replace(tag=tag)

    def _word(self, row: VerdictRow, cell: str, words: Collection[str]) -> str:
        """Which of `words` the cell was; "" if none."""
        if _looks_reformatted(cell):
            found = _origins(cell, words)
            if cell in words and (len(found) < 2 or self._cells & set(found) != {cell}):
                return cell
            if len(set(map(self._key, found))) > 1:
                cause = f"a spreadsheet writes {cell!r} for both {found[0]!r} and {found[1]!r}"
                raise bad_row(self._path, row.row, cause=cause, fix=_KEEP_AS_TEXT)
            if found:
                return found[0]
        if cell in words:
            return cell
        keys = set(map(self._key, words))
        return next((form for form in (cell, unscrambled(cell)) if self._key(form) in keys), "")

    def _new_word(self, row: VerdictRow, cell: str) -> str:
        """A word that no image has: a person's own, or one of the reference or the vocabulary."""
        if known := self._word(row, cell, self._described):
            return known
        if _looks_reformatted(cell):
            raise self._unknown(row, cell, "a word of these images")
        return unscrambled(cell)

    def _lost_word(self, row: VerdictRow, finding: Finding) -> str:
        """A tag that the source has dropped since the check. Any other cell has been changed."""
        if _looks_reformatted(finding.tag) or not (word := self._word(row, finding.tag, self._words)):
            raise self._unknown(row, finding.tag, f"a tag of {finding.image}")
        return word

    def _unknown(self, row: VerdictRow, cell: str, what: str) -> InputError:
        cause = f"{cell!r} is not {what}, so the cell or the source was changed after the check"
        return bad_row(self._path, row.row, cause=cause, fix=_KEEP_AS_TEXT)

    def _key(self, word: str) -> str:
        return self._tagging.vocabulary.canonical(word)

    @cached_property
    def _words(self) -> set[str]:
        """Those of the source, of the answers and of the taught concepts."""
        tag_sets = chain(self._tagging.tag_sets.values(), self._now.tag_sets.values())
        answered = (answer.word for answer in self._workspace.answer_log.answers())
        return set(chain(*tag_sets, filter(None, answered)))

    @cached_property
    def _described(self) -> set[str]:
        reference = CheckSettings(self._workspace).reference()
        words = set(chain(*reference.workspace.corrections().tag_sets.values())) if reference else set()
        vocabulary = self._tagging.vocabulary
        return words or {*vocabulary.descriptions, *vocabulary.codes}


def _looks_reformatted(cell: str) -> bool:
    """Whether it is a number or a date, or has lost letters: what a spreadsheet may have made of a word."""
    parts = _date_parts(cell)
    is_date = bool(parts) and not (-1 in parts and re.fullmatch(r"\w+ \d+", cell))  # "room 12" is a word.
    return math.isfinite(number(cell)) or is_date or "?" in cell or "\ufffd" in cell


def _origins(cell: str, words: Iterable[str]) -> list[str]:
    """Those of `words` that a spreadsheet may have saved as `cell`: "8712.00" as 8712, or "3-4" as 4-Mar."""
    value, date = number(cell), _date_parts(cell)

    def is_origin(word: str) -> bool:
        if math.isfinite(value):
            return number(word) == value
        return bool(
            date and (parts := _date_parts(word)) and all(parts.count(n) <= date.count(n) for n in parts)
        )

    return sorted(set(filter(is_origin, words)))


def _date_parts(text: str) -> list[int]:
    """Its day, month and year in any order, since that differs by country. A time of day is left out."""
    if not (match := _DATE.fullmatch(text)):
        return []
    parts = re.findall(r"\d+|[^\W\d]+", match[1].lower())
    return [int(part) % 100 if part.isdigit() else _MONTHS.get(part[:3], -1) for part in parts]
