"""A concept's part of the project's records."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from bagwise.core.answers import Answer, pack_mask
from bagwise.core.errors import InputError
from bagwise.core.questions import Question
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.project.aliases import Preset
from bagwise.regions.masks import box_mask
from bagwise.store.records import Records

GUESSED_YES, GUESSED_NO, POINTED = "guessed yes", "guessed no", "pointed"
"""An answer's `text`: what the learner expected of a test, or that a person drew the mask unasked."""
BOX_GRID = (64, 64)


class Options(TypedDict):
    preset: Preset
    from_tags: bool


def options_of(records: Records, name: str) -> Options:
    return records.setting(f"concept {word_key(name)}") or Options(preset="default", from_tags=True)


def remember_options(records: Records, name: str, options: Options | None) -> None:
    records.remember(f"concept {word_key(name)}", options)


def is_teaching(answer: Answer) -> bool:
    return answer.about in ("concept", "description")


def is_about(name: str, answer: Answer) -> bool:
    return is_teaching(answer) and word_key(answer.word) == word_key(name)


def description_of(name: str, answers: Iterable[Answer]) -> str | None:
    return next((own.text for own in answers if own.about == "description" and is_about(name, own)), None)


def as_answers(name: str, question: Question, yes: bool, picture: str, marks: Sequence[Box]) -> list[Answer]:
    """The answer itself, and a yes for each place that the person marked."""
    if marks and not yes:
        raise InputError("A point or a box shows where the thing is, so it goes with a yes only.")
    said = Answer(about="concept", yes=yes, image=question.image, picture=picture, word=name)
    pointed = [replace(said, mask=packed_box(mark), text=POINTED) for mark in marks]
    if question.at_random:
        said = replace(said, at_random=True, text=GUESSED_YES if question.guess else GUESSED_NO)
    return [replace(said, mask=question.region), *pointed]


def as_box(numbers: Sequence[float], count: int) -> Box:
    """A point (2 numbers) as a box of no size, or a box (4) with its corners in order."""
    if len(numbers) != count or not all(0 <= number <= 1 for number in numbers):
        raise InputError(f"A point takes 2 numbers and a box 4, each from 0 to 1. This is {tuple(numbers)}.")
    xs, ys = numbers[::2], numbers[1::2]
    return Box(min(xs), min(ys), max(xs), max(ys))


def packed_box(box: Box) -> str:
    """The cells that a box touches. A box of no size gets the cell that it lies in."""
    mask, (rows, columns) = box_mask(box, BOX_GRID) > 0, BOX_GRID
    mask[int(np.clip(box.top * rows, 0, rows - 1)), int(np.clip(box.left * columns, 0, columns - 1))] = True
    return pack_mask(mask)
