"""The answers file: one line of JSON per answer, sorted, which suits version control."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

from bagwise.core.answers import Answer, unpack_mask
from bagwise.core.errors import InputError, bad_file, bad_row
from bagwise.formats.atomic import write_atomically
from bagwise.formats.parsing import lines_of, parse_json, read_text

MARK = "bagwise_answers"
VERSION = 1
_FIRST = ("image", "word", "about", "yes")
"""Lines start with these fields, so that sorting brings an image's answers together."""


@dataclass
class _Order:
    order: int = 0
    """An answer's place, from 0, among those of its kind on the same picture or concept, or on words."""


def write_answers(path: PathLike[str] | str, answers: Iterable[Answer]) -> None:
    """Write the answers that stand, one per question, oldest first."""
    counts = Counter[tuple[str, str]]()
    lines = []
    for answer in answers:
        series = (answer.about, answer.word if answer.about == "concept" else answer.picture)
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
    answers = []
    for row, line in lines:
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise bad_row(path, row, cause="a merge conflict is still marked here", fix="Resolve it")
        if line.lstrip("{ \t").startswith(f'"{MARK}"'):  # Again further down, where two files were joined.
            _check_version(parse_json(line, dict[str, Any], f"{path}, row {row}").get(MARK), path)
        else:
            answer = _checked(parse_json(line, Answer, f"{path}, row {row}", "as an answer"), path, row)
            answers.append((parse_json(line, _Order, f"{path}, row {row}").order, answer))
    return [answer for _, answer in sorted(answers, key=itemgetter(0))]


def _line(answer: Answer, order: int) -> str:
    fields = asdict(answer)
    ordered = {name: fields[name] for name in _FIRST} | fields | {"order": order}
    return json.dumps(
        {name: value for name, value in ordered.items() if value or name == "yes"}, ensure_ascii=False
    )


def _check_version(version: object, path: PathLike[str] | str) -> None:
    if str(version) != str(VERSION):
        cause = f"it has format version {version}, but this bagwise reads version {VERSION}"
        raise bad_file(path, cause=cause, fix="Upgrade bagwise")


def _checked(answer: Answer, path: PathLike[str] | str, row: int) -> Answer:
    fix = "Restore the line or delete it"
    about_a_word = answer.about in ("merge", "ignore", "description")
    if not (about_a_word or answer.image or answer.picture):
        raise bad_row(path, row, cause="the answer names no image", fix=fix)
    if (about_a_word or answer.about in ("tag", "concept")) and not answer.word.strip():
        raise bad_row(path, row, cause="the answer names no word", fix=fix)
    if answer.about == "merge" and not answer.text.strip():
        raise bad_row(path, row, cause="the merge names no word to merge into", fix=fix)
    try:
        if answer.mask:
            unpack_mask(answer.mask)
    except ValueError as error:
        raise bad_row(path, row, cause=f"its mask is damaged ({error})", fix=fix) from None
    return answer
