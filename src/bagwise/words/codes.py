"""Harmonised System codes, as manifests and spreadsheets spell them.

Two digits are a chapter, four a heading and six a subheading. Further digits are national and are dropped.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable

LEVELS = {2: "chapter", 4: "heading", 6: "subheading"}
"""The name of a level, by its number of digits."""

_SPELLING = re.compile(
    r"'?(?:(?:hs|hts|cn)(?:[ -]?code)?[ :.#-]*)?([0-9]+(?:[ .,-][0-9]+)*)\.?", re.IGNORECASE
)
_THOUSANDS = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[ .,])\d{3}(?:(?P=mark)\d{3})*)(?:(?!(?P=mark))[.,]0+)?"
)
"""A code that a spreadsheet has formatted as a number, such as 8,471,300,100."""
_LAST_HEADING = 14
"""No chapter from 01 to 09 has a higher one, so 847130000 cannot be 0847.13 less its zero."""
_LONGEST = 14


def canonical_codes(spellings: Iterable[str], known: Collection[str] = ()) -> dict[str, str]:
    """The code of 2, 4 or 6 digits for each spelling that is one.

    Nine digits are a Japanese code, or ten that lost their zero. The table `known` decides, and where it
    cannot, a file with many codes of ten digits is taken to have only those.
    """
    readings = {spelling: _readings(spelling) for spelling in spellings}
    lengths = Counter(len(found[0]) for found in readings.values() if found)
    usual = 10 if lengths[10] * 2 >= lengths[9] else 9

    def fit(digits: str) -> tuple[int, bool]:
        return max((len(code) for code in ancestry(digits[:6]) if code in known), default=0), len(
            digits
        ) == usual

    return {spelling: max(found, key=fit)[:6] for spelling, found in readings.items() if found}


def ancestry(code: str) -> list[str]:
    """The code, its heading and its chapter: each is the last one less two digits."""
    return [code[:length] for length in range(len(code), 0, -2)]


def dotted(code: str) -> str:
    """As the tariff prints a subheading: 930200 is 9302.00."""
    return f"{code[:4]}.{code[4:]}" if len(code) == 6 and code.isdigit() else code


def respellings(spelling: str) -> set[str]:
    """What a person or a spreadsheet may make of it: 090110 becomes 0901.10, 90110, 901.1 or 901,1."""
    forms = {spelling}
    if spelling.isdigit() and len(spelling) in (4, 6):
        forms |= {f"{spelling[:-2]}{mark}{spelling[-2:]}" for mark in ". "}
    numbers = {form.lstrip("0") for form in forms} | {
        form.strip("0") for form in forms if form.count(".") == 1
    }
    return {
        form for form in forms | numbers | {form.replace(".", ",") for form in numbers} if form[-1:].isdigit()
    }


def _readings(spelling: str) -> list[str]:
    """The strings of digits that a spelling may stand for, the likeliest first."""
    found = _SPELLING.fullmatch(" ".join(spelling.split()))
    if not found or len(spelling) > 3 * _LONGEST:
        return []
    number = found[1]
    if grouped := _THOUSANDS.fullmatch(number):
        number = re.sub(r"\D", "", grouped["whole"])
    first, *rest = re.split("[ .,-]", number)
    padded = first.zfill(len(first) + len(first) % 2)  # A spreadsheet drops the zero of chapters 01 to 09.
    is_whole = rest == ["0"] or (rest == ["00"] and len(first) > 4 and len(first) % 2)
    if is_whole:  # A number kept as a decimal, or a subheading that ends in 00.
        readings = [*_readings(first), *([f"{padded}00"] if len(padded) == 4 else [])]
    elif len(rest) == 1 and len(rest[0]) == 1 and len(padded) <= 4:  # 8471.30, read as a decimal.
        readings = [f"{padded}{rest[0]}0"]
    elif len(first) == 9 and not rest:
        readings = [first, padded] if int(padded[2:4]) <= _LAST_HEADING else [first]
    else:
        readings = [padded + "".join(rest)]
    return [digits for digits in readings if _is_code(digits)]


def _is_code(digits: str) -> bool:
    return (len(digits) in LEVELS or 6 < len(digits) <= _LONGEST) and digits[:2] not in ("00", "77")
