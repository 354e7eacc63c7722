"""Text in a cell: several tags in one, and text that a spreadsheet would run as a formula."""

import re
from collections.abc import Iterable

# A sign or @ before plain words, as in "-5" or "-1161-.jpg", calls nothing and is written as it is.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*=|\s*[-+@](?![\w ./;-]*\Z))")
_STARTS = frozenset("'=+-@ \t\r\n")
_TAG = re.compile(r"(?:\\.|\\\Z|[^\\;])+", re.DOTALL)


def guarded(cell: str) -> str:
    """The cell with an apostrophe in front, if a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell[:1] in _STARTS and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def join_tags(words: Iterable[str]) -> str:
    r"""Words joined by `;`. A `;` inside a word becomes `\;`, and backslashes before a `;` are doubled."""
    return ";".join(
        re.sub(r"(\\*);", r"\1\1\\;", f"{word};")[:-2] if ";" in word or "\\" in word else word
        for word in words
    )


def split_tags(cell: str) -> list[str]:
    """The inverse of `join_tags`. Spaces around a word and empty words are dropped."""
    if "\\" not in cell:
        words = cell.split(";")
    else:
        words = [re.sub(r"(\\+)\1(?:\\(?=;)|\Z)|\\(?=;)", r"\1", word) for word in _TAG.findall(cell)]
    return [word for word in map(str.strip, words) if word]
