"""Keeping a concept's learner in step with the project, whoever changes that."""

import threading
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Any, TypeVar

from bagwise.core.answers import Answer
from bagwise.project.collection import Collection
from bagwise.project.teach.answers import SUBJECTS, ConceptLog, ConceptOptions
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.imported import ImportedExamples
from bagwise.project.teach.labels import Labels, from_answers, from_tags
from bagwise.project.teach.learner import ConceptLearner
from bagwise.project.teach.sample import priors_of
from bagwise.project.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, eq=False)
class ConceptFit:
    """A learner, and what it has learnt from."""

    learner: ConceptLearner
    answers: list[Answer]
    """The concept's own that stand, oldest first."""
    tagged: Labels
    excluded: Set[str]

    def refitted(self, answers: Sequence[Answer], tagged: Labels) -> ConceptLearner:
        return self.learner.refitted(tagged | from_answers(self.learner.collection, answers))


class LearnerCache:
    """Each step is made again only when what it rests on has changed."""

    def __init__(self, workspace: Workspace, name: str, options: ConceptOptions) -> None:
        self._workspace, self._name, self._options = workspace, name, options
        self._log, self._imported = ConceptLog(workspace.answer_log, name), ImportedExamples(workspace, name)
        self._lock = threading.Lock()
        self._made: dict[str, tuple[object, Any]] = {}

    def current(self) -> ConceptFit:
        answer_log, collection, log = self._workspace.answer_log, self.collection(), self._log
        tagging = self._workspace.tagging if self._options["from_tags"] else None
        with self._lock:
            answers, description = self._kept(
                "answers", answer_log.revision(), lambda: (log.answers(), log.description or self._name)
            )
            text = (tagging and tagging.vocabulary.meaning(description)) or description
            unfitted = self._kept(
                "unfitted",
                (collection, description, text, self._imported.version()),
                lambda: self._unfitted(collection, description, text),
            )
            tagged, excluded = self._kept(
                "corrections",
                (collection, tagging, answer_log.revision(without=SUBJECTS)),
                lambda: self._corrections(collection),
            )
            learner = self._kept(
                "learner",
                (unfitted, tagged, answers),
                lambda: unfitted.refitted(tagged | from_answers(collection, answers)),
            )
        return ConceptFit(learner=learner, answers=answers, tagged=tagged, excluded=excluded)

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

    def _corrections(self, collection: Collection) -> tuple[Labels, Set[str]]:
        """The word's tags, and the excluded images. Without a need, the tags are not even read."""
        uses_tags = self._options["from_tags"]
        if not (uses_tags or self._workspace.answer_log.revision(without=SUBJECTS)):
            return {}, set()
        corrections = self._workspace.corrections()
        tagged = from_tags(corrections, collection, self._name) if uses_tags else {}
        predicted = self._log.predicted_tags() if tagged else set()
        given = {at: own for at, own in tagged.items() if collection.hashes[at] not in predicted}
        return given, corrections.excluded

    def _unfitted(self, collection: Collection, description: str, text: str) -> ConceptLearner:
        if self._options["preset"] == "paper":
            from bagwise.project.teach.paper import PaperLearner

            return PaperLearner.on(collection)
        saved = self._imported.read()
        priors = saved.priors if saved.description == description else None
        return DefaultLearner(
            collection=collection,
            priors=priors or priors_of(collection, text),
            imported=saved.examples,
            imported_tokens=saved.token_model,
            imported_correction=saved.correction,
        )
