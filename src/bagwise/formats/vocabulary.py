"""The table that says what codes or foreign words mean."""

from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.core.tags import Vocabulary
from bagwise.core.words import word_key
from bagwise.formats.limits import MAX_NESTING
from bagwise.formats.tables import headers
from bagwise.formats.tables.file_types import read_sheets
from bagwise.formats.tables.sheet import Sheet
from bagwise.formats.values import some
from bagwise.words.codes import ancestry, canonical_codes, respellings


def read_vocabulary(path: Path, encoding: str | None = None) -> Vocabulary:
    """Read `code,description` and optionally `parent`. Without a header, they are the first two columns."""
    sheets = [sheet for sheet in read_sheets(path, encoding) if any(len(row) > 1 for row in sheet.rows)]
    if not sheets:
        raise bad_file(path, cause="it does not have two columns", fix="Give it the columns code,description")
    sheet = max(sheets, key=lambda sheet: sheet.header >= 0)
    word, meaning = _columns(sheet)
    vocabulary = Vocabulary()
    rows = zip(*map(sheet.column, (word, meaning, sheet.find(headers.PARENT))), strict=True)
    for code, description, parent in rows:
        key, parent = word_key(code), word_key(parent)
        if key and description:
            vocabulary.descriptions.setdefault(key, description)
        if key and parent and parent != key:
            vocabulary.parents[key] = parent
    _refuse_loops(vocabulary.parents, path)
    return vocabulary


def is_tariff(vocabulary: Vocabulary) -> bool:
    """Whether it lists Harmonised System codes: digits, of which the longer extend the shorter."""
    codes = canonical_codes(vocabulary.descriptions)
    known = set(codes.values())
    nested = sum(len(code) == 6 and code[:4] in known for code in known)
    return len(codes) > 0.9 * len(vocabulary.descriptions) and nested > 0.3 * len(known)


def add_codes(vocabulary: Vocabulary, spellings: Collection[str]) -> list[str]:
    """Enter the spellings that are codes, with their parents. Returns those that a given table lacks."""
    own = canonical_codes(vocabulary.descriptions.keys() | vocabulary.parents.keys())
    # The table may have been through a spreadsheet too. A national line does not outrank its subheading.
    for key in sorted(own, key=lambda key: (len(key), key)):
        if key != own[key] and (description := vocabulary.descriptions.pop(key, None)):
            vocabulary.descriptions.setdefault(own[key], description)
    known = set(own.values())
    codes = canonical_codes(spellings, known)
    # A person may answer with any code, and a spreadsheet may have changed those in a findings file.
    variants = {variant: code for code in sorted(known) for variant in respellings(code)}
    variants |= {
        variant: code for spelling, code in sorted(codes.items()) for variant in respellings(spelling)
    }
    vocabulary.codes.update({key: code for key, code in variants.items() if key not in known})
    vocabulary.codes.update({word_key(spelling): code for spelling, code in codes.items()})
    for key in own:
        vocabulary.parents.pop(key, None)
    for code in sorted(known.union(codes.values())):
        chain = ancestry(code)
        vocabulary.parents.update(pairwise(chain))
        vocabulary.parents.pop(chain[-1], None)
    return sorted(spelling for spelling, code in codes.items() if known and code not in known)


def _columns(sheet: Sheet) -> tuple[int, int]:
    if (
        sheet.header > 0
        and len(set(headers.KNOWN) & {*map(headers.header_key, sheet.rows[sheet.header])}) < 2
    ):
        sheet.move_header(-1)  # A word such as "label" in a list without a header.
    word = sheet.find((*headers.CODE, "code", *headers.WORD))
    meaning = sheet.find((*headers.MEANING, *headers.GOODS))
    if word is not None and meaning is not None:
        return word, meaning
    if sheet.header >= 0 and len(list(filter(None, sheet.names))) > 3:
        fix = f"Name two of its columns ({some(sheet.names)}) code and description"
        raise bad_file(sheet.path, cause="it is unclear which columns to use", fix=fix)
    return 0, 1


def _refuse_loops(parents: dict[str, str], path: Path) -> None:
    for start in parents:
        word = start
        for _ in range(MAX_NESTING):
            if (word := parents.get(word, "")) == "":
                break
        else:
            cause = f"{start!r} is its own ancestor, or has over {MAX_NESTING} of them"
            raise bad_file(path, cause=cause, fix="Mend the parent column")
