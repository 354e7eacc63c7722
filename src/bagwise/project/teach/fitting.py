"""Keeping a concept's learner in step with the project, whoever changes that."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from bagwise.core.answers import Answer
from bagwise.core.words import word_key
from bagwise.project.collection import Collection
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.evidence import Evidence, from_answers, from_tags
from bagwise.project.teach.imported import Imported
from bagwise.project.teach.learner import Learner
from bagwise.project.teach.survey import priors_of
from bagwise.project.workspace import Workspace

T = TypeVar("T")
Preset = Literal["default", "paper"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    learner: Learner
    answers: list[Answer]
    """The concept's own, oldest first."""
    tagged: Evidence
    excluded: list[str]

    def before(self, answers: int) -> Learner:
        """The learner as it was this many answers ago."""
        return self.learner.told(self.tagged | from_answers(self.learner.collection, self.answers[:-answers]))


class Fitting:
    """Each step is made again only when what it rests on has changed."""

    def __init__(self, workspace: Workspace, name: str, *, preset: Preset, with_tags: bool) -> None:
        self._workspace, self._name, self._preset, self._with_tags = workspace, name, preset, with_tags
        self._imported = Imported(workspace, name)
        self._lock = threading.Lock()
        self._made: dict[str, tuple[object, Any]] = {}

    def current(self) -> Fit:
        workspace = self._workspace
        with self._lock:
            collection = self._collection()
            answers = self._kept("answers", workspace.records.revision(), workspace.records.answers)
            own = self._kept("own", answers, lambda: answers_on(self._name, answers))
            others = [answer for answer in answers if answer.about not in ("concept", "description")]
            tagging = workspace.tagging if self._with_tags else None
            tagged = self._kept(
                "tagged",
                (collection, tagging, others),
                lambda: from_tags(workspace, collection, self._name) if tagging else {},
            )
            description = description_of(self._name, own)
            description = (tagging and tagging.vocabulary.meaning(description)) or description
            untold = self._kept(
                "untold",
                (collection, description, self._imported.version()),
                lambda: self._untold(collection, description),
            )
            said = [answer for answer in own if answer.about == "concept"]
            learner = self._kept(
                "learner",
                (untold, tagged, said),
                lambda: untold.told(tagged | from_answers(collection, said)),
            )
        excluded = [answer.image for answer in others if answer.about == "exclude" and answer.yes]
        return Fit(learner=learner, answers=said, tagged=tagged, excluded=excluded)

    def _kept(self, step: str, inputs: object, make: Callable[[], T]) -> T:
        if step not in self._made or self._made[step][0] != inputs:
            self._made[step] = inputs, make()
        return self._made[step][1]

    def _collection(self) -> Collection:
        workspace = self._workspace
        if self._preset == "default":
            return workspace.collection
        from bagwise.indexing.segments import SegmentRecipe

        return self._kept("collection", workspace.listing, lambda: workspace.represented(SegmentRecipe()))

    def _untold(self, collection: Collection, description: str) -> Learner:
        if self._preset == "paper":
            from bagwise.project.teach.paper import PaperLearner

            return PaperLearner.on(collection)
        saved = self._imported.read()
        priors = saved.priors if saved.description == description else None
        return DefaultLearner(
            collection=collection,
            priors=priors or priors_of(collection, description),
            imported=saved.lessons,
            detail=self._workspace.recipe.detail,
        )


def is_about(name: str, answer: Answer) -> bool:
    return answer.about in ("concept", "description") and word_key(answer.word) == word_key(name)


def answers_on(name: str, answers: list[Answer]) -> list[Answer]:
    return [answer for answer in answers if is_about(name, answer)]


def description_of(name: str, own: list[Answer]) -> str:
    return next((answer.text for answer in reversed(own) if answer.about == "description"), name)
