"""What the other workflows take from teaching. None of it writes to the project's answer log."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.core.progress import progress
from bagwise.core.tags import Prediction
from bagwise.core.words import word_key
from bagwise.project.teach.answers import ConceptLog, ConceptOptions, names_in
from bagwise.project.teach.cache import LearnerCache
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.imported import ImportedExamples
from bagwise.project.workspace import Workspace
from bagwise.regions.boxes import heat_boxes

log = logging.getLogger(__name__)

WITH_TAGS = ConceptOptions(preset="default", from_tags=True)


def concept_names(workspace: Workspace) -> list[str]:
    """The concepts of the project, in the order of their names."""
    return names_in(workspace.answer_log)


def find_concept(workspace: Workspace, name: str) -> str | None:
    """The concept of this name, in the project's spelling."""
    return next((known for known in concept_names(workspace) if word_key(known) == word_key(name)), None)


def existing_concept(workspace: Workspace, name: str) -> str:
    """The same, but it is an error if there is none."""
    if known := find_concept(workspace, name):
        return known
    names = ", ".join(concept_names(workspace))
    fix = f"The project has: {names}" if names else "Teach one with `bagwise open`"
    raise InputError(f"There is no concept {name!r}. {fix}.")


def refuse_taken(workspace: Workspace, name: str) -> None:
    if known := find_concept(workspace, name):
        raise InputError(f"There is a concept {known!r} already. Choose another name, or delete that one.")


def is_taught(workspace: Workspace, name: str) -> bool:
    """Whether it rests on answers, here or in a loaded file, and not only on its name and tags."""
    log = ConceptLog(workspace.answer_log, name)
    return bool(ImportedExamples(workspace, name).version() or log.answers())


def predictions(
    workspace: Workspace, concepts: Sequence[str] | None = None, *, boxes: bool = True
) -> Iterator[Prediction]:
    """Every image that probably shows one of the `concepts`; by default, of all that have answers."""
    names = dict.fromkeys(existing_concept(workspace, name) for name in concepts or concept_names(workspace))
    if untaught := [name for name in names if not is_taught(workspace, name)]:
        if concepts:
            raise InputError(f"The concept {untaught[0]!r} has no answers. Teach it, or leave it out.")
        log.warning("Concepts with no answers are left out: %s.", ", ".join(untaught))
    for name in [name for name in names if name not in untaught]:
        options = ConceptLog(workspace.answer_log, name).options
        learner = LearnerCache(workspace, name, options).current().learner
        found = learner.predict(closely=True)
        for at in progress(np.flatnonzero(found > 0.5).tolist(), f"Locating {name}", unit="images"):
            places = heat_boxes(learner.heat(at)) if boxes else ()
            yield Prediction(learner.collection.names[at], name, float(found[at]), places)


def taught_probabilities(workspace: Workspace) -> dict[str, Floats]:
    """For each concept that has had a yes and a no, a probability for each image of the collection."""
    learners = {name: _from_answers_alone(workspace, name) for name in concept_names(workspace)}
    return {name: learner.predict().astype(np.float32) for name, learner in learners.items() if learner}


def concept_detector(workspace: Workspace, name: str) -> Callable[[Bags], Floats] | None:
    """The log odds that each region of any images shows the concept, once that has had a yes and a no."""
    if not (find_concept(workspace, name) and (learner := _from_answers_alone(workspace, name))):
        return None
    model, slope = learner.model.regions, learner.slope
    return lambda bags: slope * model(bags.vectors)


def word_heat(workspace: Workspace, word: str, image: str) -> Floats:
    """Where `image` shows any word, as its text, the other images' tags and any answers have taught."""
    fit = LearnerCache(workspace, word, WITH_TAGS).current()
    position, hashes = fit.learner.collection.position(image), fit.learner.collection.hashes
    others = {at: own for at, own in fit.tagged.items() if hashes[at] != hashes[position]}
    return fit.refitted(fit.answers, others).heat(position)


def _from_answers_alone(workspace: Workspace, name: str) -> DefaultLearner | None:
    """It is learnt without the word's tags, so that it can be evidence on those."""
    fit = LearnerCache(workspace, name, WITH_TAGS).current()  # The vocabulary may say what a code means.
    learner = fit.refitted(fit.answers, {})
    assert isinstance(learner, DefaultLearner)
    learner = replace(learner, imported=[each for each in learner.imported if not each.from_tags])
    return learner if {True, False} <= {example.yes for example in learner.examples} else None
