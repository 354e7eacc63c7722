"""The answers file: one line of JSON per answer, sorted, which suits version control."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from bagwise.core.answers import ABOUT_IMAGES, ABOUT_WORDS, Answer, from_format_1, unpack_mask
from bagwise.core.errors import InputError, bad_file, bad_row
from bagwise.core.words import word_key
from bagwise.formats.atomic import write_atomically
from bagwise.formats.parsing import lines_of, parse_json, read_text

MARK = "bagwise_answers"
VERSION = 2
_FIRST = ("image", "word", "about", "yes")
"""Lines start with these fields, so that sorting brings an image's answers together."""
_DEFAULTS = {field.name: field.default for field in fields(Answer)}


class _Format1(msgspec.Struct):
    """What the conversion of an old line reads."""

    about: str
    yes: bool
    word: str = ""
    text: str = ""


class _Order(msgspec.Struct):
    order: int = 0
    """An answer's place, from 0, among those on the same picture, of the same concept, or on words."""


def write_answers(path: PathLike[str] | str, answers: Iterable[Answer]) -> None:
    """Write the answers that stand, one per question, oldest first."""
    counts = Counter[tuple[bool, str]]()
    lines = []
    for answer in answers:
        series = (True, word_key(answer.word)) if answer.about == "concept" else (False, answer.picture)
        lines.append(_line(answer, counts[series]))
        counts[series] += 1
    lines = [json.dumps({MARK: VERSION}), *sorted(lines), ""]
    with write_atomically(path) as draft:
        draft.write_text("\n".join(lines), "utf-8", "backslashreplace", newline="\n")


def is_answers_file(path: PathLike[str] | str) -> bool:
    try:
        return f'"{MARK}"' in read_text(Path(path), head=True).lstrip().partition("\n")[0]
    except InputError:
        return False


def read_answers(path: PathLike[str] | str) -> list[Answer]:
    lines = [(row, line) for row, line in enumerate(lines_of(read_text(Path(path))), 1) if line.strip()]
    if not lines or MARK not in lines[0][1]:
        raise bad_file(
            path, cause="it is not an answers file", fix="Make one with bagwise export --format answers"
        )
    numbered, version = [], VERSION
    for row, line in lines:
        where = f"{path}, row {row}"
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise bad_row(path, row, cause="a merge conflict is still marked here", fix="Resolve it")
        if line.lstrip("{ \t").startswith(f'"{MARK}"'):  # Again further down, where two files were joined.
            version = _version(parse_json(line, dict[str, Any], where).get(MARK), path)
            continue
        given = parse_json(line, dict[str, Any], where, "as an answer")
        if version == 1:
            given |= msgspec.structs.asdict(parse_json(line, _Format1, where, "as an answer"))
        else:
            given.pop("text", None)
        numbered.append((parse_json(line, _Order, where).order, row, given))
    # Format 1 kept no order between merges and other answers, and read all of them as merged.
    numbered.sort(key=lambda each: (each[2].get("about") != "merge" and "text" in each[2], each[0]))
    upgraded = from_format_1(given for *_, given in numbered if "text" in given)
    answers = []
    for _, row, given in numbered:
        text = json.dumps(next(upgraded) if "text" in given else given)
        answers.append(_checked(parse_json(text, Answer, f"{path}, row {row}", "as an answer"), path, row))
    return answers


def _line(answer: Answer, order: int) -> str:
    given = {name: value for name, value in vars(answer).items() if value != _DEFAULTS[name]}
    given = (
        {name: given[name] for name in _FIRST if name in given} | given | ({"order": order} if order else {})
    )
    given.pop("origin", None)  # It is about this project's own imports.
    return json.dumps(given, ensure_ascii=False)


def _version(version: object, path: PathLike[str] | str) -> int:
    if str(version) not in map(str, range(1, VERSION + 1)):
        cause = f"it has format version {version}, but this bagwise reads up to version {VERSION}"
        raise bad_file(path, cause=cause, fix="Upgrade bagwise")
    return int(str(version))


def _checked(answer: Answer, path: PathLike[str] | str, row: int) -> Answer:
    fix = "Restore the line or delete it"
    needs = {
        "image": answer.about in ABOUT_WORDS or answer.image or answer.picture,
        "word": answer.about in (*ABOUT_IMAGES, "confusion") or answer.word.strip(),
        "word to merge into": answer.about != "merge" or not answer.yes or answer.replacement.strip(),
        "box": answer.about not in ("box", "corners") or answer.box,
        "phrase": answer.about != "phrase" or answer.phrase,
        "amount": answer.about != "amount" or answer.amount,
    }
    for what, is_there in needs.items():
        if not is_there:
            raise bad_row(path, row, cause=f"the answer names no {what}", fix=fix)
    numbers = [
        *(answer.box or ()),
        *(answer.new_box or ()),
        *(answer.amount or ())[:1],
        *(answer.new_amount or ())[:1],
    ]
    if not all(map(math.isfinite, numbers)):
        raise bad_row(path, row, cause="one of its numbers is not finite", fix=fix)
    try:
        if answer.mask:
            unpack_mask(answer.mask)
    except ValueError as error:
        raise bad_row(path, row, cause=f"its mask is damaged ({error})", fix=fix) from None
    return answer
