"""The tags as they stand after the latest answer, in a time that grows with the answers, not the images."""

from dataclasses import dataclass, replace

import numpy as np

from bagwise.core.answers import Answer
from bagwise.core.tags import Tagging
from bagwise.project.corrections import Corrections, correct
from bagwise.project.workspace import Workspace


@dataclass(frozen=True, kw_only=True, eq=False)
class Standing:
    revision: int
    tagging: Tagging
    answers: list[Answer]
    corrections: Corrections
    """Its tag sets are only those of the images that have been answered."""

    def tags(self, image: str) -> tuple[str, ...]:
        if image in self.corrections.tag_sets:
            return self.corrections.tag_sets[image]
        canonical, merged = self.tagging.vocabulary.canonical, self.corrections.merged
        claimed = self.tagging.tag_sets.get(image, ())
        return tuple(dict.fromkeys(merged.get(canonical(tag), tag) for tag in claimed))


class Ledger:
    """Follows the answers of every tab and every process."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.collection = workspace, workspace.collection
        self._hashes = np.fromiter(map(hash, self.collection.pictures), np.int64)
        self._last: Standing | None = None

    def standing(self) -> Standing:
        last, revision, tagging = self._last, self._workspace.records.revision(), self._workspace.tagging
        if last is None or last.revision != revision or last.tagging is not tagging:
            answers = self._workspace.records.answers()
            corrections = self._corrections(tagging, answers)
            last = self._last = Standing(
                revision=revision, tagging=tagging, answers=answers, corrections=corrections
            )
        return last

    def _corrections(self, tagging: Tagging, answers: list[Answer]) -> Corrections:
        answered = np.flatnonzero(np.isin(self._hashes, [hash(answer.picture) for answer in answers]))
        pictures = {self.collection.names[at]: self.collection.pictures[at] for at in answered}
        tag_sets = {image: tagging.tag_sets[image] for image in pictures if image in tagging.tag_sets}
        return correct(replace(tagging, tag_sets=tag_sets), pictures, answers)
