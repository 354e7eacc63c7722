"""A concept's part of the project's answers and settings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from bagwise.core.answers import Answer, Subject, pack_mask
from bagwise.core.errors import InputError
from bagwise.core.questions import Question
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.project.aliases import Preset
from bagwise.regions.masks import box_mask
from bagwise.store.answer_log import AnswerLog

SUBJECTS: tuple[Subject, ...] = ("concept", "description")
PREDICTED = "predicted by its concept"
"""The note on a tag that `tag_matches` gave. The concept does not learn from its own predictions."""
BOX_GRID = (64, 64)
"""Twice as fine as the tokens that a box is learnt from."""


class ConceptOptions(TypedDict):
    preset: Preset
    from_tags: bool


class ConceptLog:
    """Reads and changes one concept in the log, and nothing else that was stored in the same action."""

    def __init__(self, log: AnswerLog, name: str) -> None:
        self._log, self.name, self._key = log, name, word_key(name)

    @property
    def options(self) -> ConceptOptions:
        return self._log.setting(f"concept {self._key}") or ConceptOptions(preset="default", from_tags=True)

    def remember(self, options: ConceptOptions | None) -> None:
        self._log.remember(f"concept {self._key}", options)

    @property
    def description(self) -> str | None:
        return next((own.description for own in self._own("description")), None)

    def describe(self, text: str) -> None:
        self._log.add([Answer(about="description", yes=True, word=self.name, description=text)])

    def answers(self) -> list[Answer]:
        """Those that stand, oldest first."""
        return standing(self._own("concept"))

    def predicted_tags(self) -> set[str]:
        """The pictures that were tagged with this word only because the concept predicts it."""
        tags = (own for own in self._log.answers("tag") if own.note == PREDICTED)
        return {own.picture for own in tags if word_key(own.word) == self._key}

    def add(self, question: Question, yes: bool, content_hash: str, marks: Sequence[Box]) -> int:
        """Store the answer, and a yes for each place that the person marked."""
        if marks and not yes:
            raise InputError("A point or a box shows where the thing is, so it goes with a yes only.")
        whole = Answer(about="concept", yes=yes, image=question.image, picture=content_hash, word=self.name)
        said = replace(whole, mask=question.region, at_random=question.at_random, guess=question.guess)
        return self._log.add([said, *(replace(whole, mask=packed_box(mark), pointed=True) for mark in marks)])

    def retract(self, content_hash: str, region: str) -> int:
        """Take back every answer on a region; with none, on the image and on all its parts."""
        return self._log.undo_where(
            lambda own: self._is_own(own) and own.picture == content_hash and region in ("", own.mask)
        )

    def undo(self) -> int | None:
        """Take back the last answer, with the places that were marked along with it."""
        history = [(action, own) for action, own in self._log.history("concept") if self._is_own(own)]
        if not history:
            return None
        action, last = history[-1]
        same = [own for number, own in history if number == action and own.picture == last.picture]
        start = max((at for at, own in enumerate(same) if not own.pointed), default=0)
        self._log.undo_where(lambda own: own in same[start:], action=action)
        return action

    def forget(self) -> None:
        self._log.undo_where(self._is_own)
        self.remember(None)

    def copy_to(self, other: "ConceptLog") -> None:
        """The copies keep who answered and when."""
        other.remember(self.options)
        self._log.add(replace(own, word=other.name) for own in [*self._own("description"), *self.answers()])

    def _own(self, about: Subject) -> list[Answer]:
        return list(filter(self._is_own, self._log.answers(about)))

    def _is_own(self, answer: Answer) -> bool:
        return answer.about in SUBJECTS and word_key(answer.word) == self._key


def standing(answers: Iterable[Answer]) -> list[Answer]:
    """Those of one concept's latest answers, oldest first, that no later one on the same picture overrules.

    A no on an image is a no on all its regions, and a yes on a region is a yes on its image.
    """
    kept, refused, confirmed = [], set[str](), set[str]()
    for answer in reversed(list(answers)):
        refuses = not (answer.yes or answer.mask)
        if answer.picture not in refused and not (refuses and answer.picture in confirmed):
            kept.append(answer)
        if refuses or answer.yes:
            (refused if refuses else confirmed).add(answer.picture)
    return kept[::-1]


def names_in(log: AnswerLog) -> list[str]:
    """The concepts, in the order of their names, each as it was spelt when it was last described."""
    words = {word_key(own.word): own.word for about in SUBJECTS for own in log.answers(about)}
    return [words[key] for key in sorted(words)]


def as_marks(point: Sequence[float] | None, box: Sequence[float] | None) -> list[Box]:
    return [_as_box(mark, count) for mark, count in ((point, 2), (box, 4)) if mark is not None]


def _as_box(numbers: Sequence[float], count: int) -> Box:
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
