"""The answers file: one sorted line of JSON per answer, which suits version control."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from bagwise.core.answers import Answer
from bagwise.formats.atomic import write_atomically

MARK = "bagwise_answers"
VERSION = 1


def write_answers(path: PathLike[str] | str, answers: Iterable[Answer]) -> None:
    """Write the answers that stand, one per question. Their order is not kept."""
    lines = sorted(json.dumps(asdict(answer)) for answer in answers)
    with write_atomically(path) as draft:
        draft.write_text("\n".join([json.dumps({MARK: VERSION}), *lines, ""]), "utf-8", newline="\n")


def is_answers_file(path: PathLike[str] | str) -> bool:
    with Path(path).open("rb") as file:
        return MARK.encode() in file.read(100)


def read_answers(path: PathLike[str] | str) -> list[Answer]:
    return [Answer(**json.loads(line)) for line in Path(path).read_text("utf-8").splitlines()[1:]]
