"""Text in a cell: several tags in one, and text that a spreadsheet would run as a formula."""

import re
from collections.abc import Iterable

YES = frozenset(("1", "1.0", "true", "yes", "y", "x", "wahr", "vrai", "ja", "oui", "si", "sí", "✓", "✔"))
NO = frozenset(("0", "0.0", "-1", "-1.0", "false", "no", "n", "falsch", "faux", "nein", "non"))

# A sign or @ before plain words, as in "-5" or "-1161-.jpg", calls nothing and is written as it is.
_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+=|\s*+[-+@](?![\w ./;-]*+\Z))")
_STARTS = frozenset("'=+-@ \t\r\n")


def guarded(cell: str) -> str:
    """The cell with an apostrophe in front, if a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell[:1] in _STARTS and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def join_tags(words: Iterable[str]) -> str:
    r"""Words joined by `;`. A `;` in a word becomes `\;`, and a space keeps a final `\` from escaping one."""
    return ";".join(word.replace(";", r"\;") + " " * word.endswith("\\") for word in words)


def split_tags(cell: str) -> list[str]:
    """The inverse of `join_tags`. Spaces around a word and empty words are dropped."""
    if "\\;" in cell:
        return stripped(word.replace(r"\;", ";") for word in re.split(r"(?<!\\);", cell))
    return stripped(cell.split(";"))


def stripped(words: Iterable[str]) -> list[str]:
    return [word for word in map(str.strip, words) if word]
