"""Keeping a concept's learner in step with the project, whoever changes that."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from bagwise.core.answers import Answer
from bagwise.project.collection import Collection
from bagwise.project.teach.answers import Options, description_of, is_about, is_teaching
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.evidence import Evidence, from_answers, from_tags
from bagwise.project.teach.imported import Imported
from bagwise.project.teach.learner import Learner
from bagwise.project.teach.survey import priors_of
from bagwise.project.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """A learner, and what it was told."""

    learner: Learner
    answers: list[Answer]
    """The concept's own, oldest first."""
    tagged: Evidence
    excluded: list[str]

    def told(self, answers: Sequence[Answer], tagged: Evidence) -> Learner:
        return self.learner.told(tagged | from_answers(self.learner.collection, answers))


class Fitting:
    """Each step is made again only when what it rests on has changed."""

    def __init__(self, workspace: Workspace, name: str, options: Options) -> None:
        self._workspace, self._name, self._options = workspace, name, options
        self._imported = Imported(workspace, name)
        self._lock = threading.Lock()
        self._made: dict[str, tuple[object, Any]] = {}

    def current(self) -> Fit:
        records, collection = self._workspace.records, self.collection()
        tagging = self._workspace.tagging if self._options["from_tags"] else None
        with self._lock:
            answers = self._kept("answers", records.revision(), records.answers)
            own = [answer for answer in answers if answer.about == "concept" and is_about(self._name, answer)]
            others = [answer for answer in answers if not is_teaching(answer)]
            description = description_of(self._name, answers) or self._name
            meaning = tagging.vocabulary.meaning(description) if tagging else ""
            untold = self._kept(
                "untold",
                (collection, description, meaning, self._imported.version()),
                lambda: self._untold(collection, description, meaning),
            )
            tagged = self._kept(
                "tagged",
                (collection, tagging, others),
                lambda: from_tags(self._workspace, collection, self._name) if tagging else {},
            )
            learner = self._kept(
                "learner", (untold, tagged, own), lambda: untold.told(tagged | from_answers(collection, own))
            )
        excluded = [answer.image for answer in others if answer.about == "exclude" and answer.yes]
        return Fit(learner=learner, answers=own, tagged=tagged, excluded=excluded)

    def collection(self) -> Collection:
        """The images under the preset's representation. This never waits for a fit."""
        workspace = self._workspace
        if self._options["preset"] == "default":
            return workspace.collection
        from bagwise.indexing.segments import SegmentRecipe

        return self._kept("collection", workspace.listing, lambda: workspace.represented(SegmentRecipe()))

    def _kept(self, step: str, inputs: object, make: Callable[[], T]) -> T:
        if step not in self._made or self._made[step][0] != inputs:
            self._made[step] = inputs, make()
        return self._made[step][1]

    def _untold(self, collection: Collection, description: str, meaning: str) -> Learner:
        if self._options["preset"] == "paper":
            from bagwise.project.teach.paper import PaperLearner

            return PaperLearner.on(collection)
        saved = self._imported.read()
        priors = saved.priors if saved.description == description else None
        return DefaultLearner(
            collection=collection,
            priors=priors or priors_of(collection, meaning or description),
            imported=saved.lessons,
            detail=self._workspace.recipe.detail,
        )
