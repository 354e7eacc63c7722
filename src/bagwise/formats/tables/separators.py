"""What stands between the tags of a cell, decided from all the cells."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.tables.cells import join_tags, split_tags, stripped

NONE, SPACE, LIST = "none", "space", "list"
_NAMED = {
    " ": SPACE,
    "": NONE,
    "tab": "\t",
    r"\t": "\t",
    "newline": "\n",
    r"\n": "\n",
    "comma": ",",
    "semicolon": ";",
}
_ITEM = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|\d++(?= +\d+(?: |\Z))|[^,\s][^,]*+""")
_SMALL_WORDS = frozenset(("a", "an", "the", "is", "are", "of", "on", "in", "with"))
_WORDS_PER_CLAUSE = 2.5
"""Between commas, a list of tags has one or two words on average, and a sentence five or more."""


def named_separator(option: str) -> str:
    return _NAMED.get(option, option)


def describe(separator: str) -> str:
    phrases = {NONE: "one tag each", SPACE: "separated by spaces", LIST: "in lists"}
    return phrases.get(separator, f"separated by {separator!r}")


def split_cell(cell: str, separator: str) -> list[str]:
    if separator == ";":
        return split_tags(cell)
    if separator == SPACE:
        return cell.split()
    if separator == LIST and _is_list(cell):
        return stripped(map(_unquoted, _ITEM.findall(cell[1:-1])))
    return stripped([cell] if separator in (NONE, LIST) else cell.split(separator))


def join_cell(words: Sequence[str], separator: str, *, like: str = "") -> str:
    """The inverse of `split_cell`, with the spacing and quotes of the cell `like`."""
    if separator == LIST:
        return repr(list(words)) if like.startswith("['") else json.dumps(list(words), ensure_ascii=False)
    if separator == SPACE:
        return " ".join("_".join(word.split()) for word in words)
    if separator == NONE:
        return words[0] if words else ""
    joint = f"{separator} " if f"{separator} " in like else separator
    if separator == ";":
        return joint.join(join_tags([word]) for word in words)
    return joint.join(word.replace(separator, " ") for word in words)


def find_separator(cells: Collection[str], path: Path, *, expect_one: bool = False) -> str:
    """The separator of these distinct, filled cells. Raises an error where two readings are plausible.

    `expect_one` says that the table's shape speaks for one tag per cell, which then needs less evidence.
    """
    if are_lists(cells):
        return LIST
    if are_captions(cells):
        return NONE
    counts = {mark: sum(mark in cell for cell in cells) for mark in (";", "|", "\n", "\t", ",")}
    mark = next((mark for mark, count in counts.items() if count), None)
    if mark is None:
        return _spaces_or_none(cells, path, expect_one)
    rival = max(counts, key=counts.__getitem__)
    if counts[mark] * 4 < counts[rival]:
        raise _unclear(path, next(cell for cell in cells if mark in cell), repr(rival), repr(mark))
    pieces = Counter(piece for cell in cells for piece in set(split_cell(cell.casefold(), mark)))
    names_with_commas = mark == "," and expect_one and max(pieces.values(), default=0) <= 1
    if names_with_commas:  # Such as "tench, Tinca tinca": no part is ever seen in other company.
        raise _unclear(path, next(cell for cell in cells if mark in cell), "','", NONE)
    return mark


def are_captions(texts: Collection[str], *, expected: bool = False) -> bool:
    """Whether these distinct texts are sentences, and not tags or lists of tags such as "solo, long hair".

    Where a name such as `caption` makes them `expected`, they may do without small words, as titles do.
    """
    split = [[part.split() for part in re.split("[;|,\n]", text.lower()) if part.strip()] for text in texts]

    def is_sentence(parts: list[list[str]]) -> bool:
        longest = max(parts, key=len, default=[])
        has_grammar = len(longest) > 3 and not _SMALL_WORDS.isdisjoint(longest)
        is_wordy = sum(map(len, parts)) >= _WORDS_PER_CLAUSE * len(parts)
        return is_wordy and (has_grammar or (expected and len(longest) > 2))

    listed = 0 if expected else sum(bool(re.search(r"\||;\S", text)) for text in texts)
    return listed * 4 < len(texts) < 2 * sum(map(is_sentence, split))


def are_lists(cells: Collection[str]) -> bool:
    return sum(map(_is_list, cells)) * 2 > len(cells)


def doubt_about_spaces(cells: Collection[str]) -> str:
    """A warning for cells that were kept whole although they have spaces; "" for words and sentences."""
    phrase = next((cell for cell in cells if " " in cell), None)
    if phrase is None or are_captions(cells):
        return ""
    return f"{phrase[:80]!r} was read as one tag. Pass --separator space if it is several, or none if not."


def _spaces_or_none(cells: Collection[str], path: Path, expect_one: bool) -> str:
    """Tags recombine: "haze primary", "clear primary", "haze primary water". "Folding knife" does not."""
    sets = {frozenset(cell.casefold().split()): cell for cell in cells}
    phrases = [words for words in sets if len(words) > 1]
    if not phrases:
        return NONE
    uses = Counter(word for words in sets for word in words)
    reused = [words for words in phrases if all(uses[word] > 1 for word in words)]
    nested = [words for words in phrases if len(words) < 50 and any(words - {word} in sets for word in words)]
    joined = any(
        "_" in word for words in phrases for word in words
    )  # Who writes slash_burn splits at spaces.
    if all(word.isdigit() for word in uses):
        return SPACE
    if len(reused) >= (0.3 if joined else 0.6) * len(phrases) and (
        joined or len(nested) >= 0.3 * len(phrases)
    ):
        return SPACE
    if not expect_one and len(sets) > len(uses) and len(set(map(len, sets))) > 3:
        return SPACE  # More combinations than words, of every length.
    if expect_one or (max(len(reused), len(nested)) < 0.35 * len(phrases) and not joined):
        return NONE
    raise _unclear(path, sets[(reused or phrases)[0]], SPACE, NONE)


def _is_list(cell: str) -> bool:
    return cell[:1] + cell[-1:] in ("[]", "{}") or (cell[:2] in ("('", '("') and cell[-1] == ")")


def _unquoted(item: str) -> str:
    """One item of a Python, NumPy or JSON list."""
    if len(item) < 2 or item[0] not in "'\"" or item[0] != item[-1]:
        return "" if item.strip() in ("null", "None", "nan") else item
    if "\\" not in item:
        return item[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            text = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
        return str(text).encode(errors="replace").decode()
    except (ValueError, SyntaxError):
        return item[1:-1]


def _unclear(path: Path, cell: str, first: str, second: str) -> InputError:
    cause = f"it is unclear how many tags {cell[:80]!r} holds"
    return bad_file(path, cause=cause, fix=f"Pass --separator {first} or --separator {second}")
