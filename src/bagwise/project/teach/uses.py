"""What the other workflows take from teaching. None of it writes to the project's records."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.progress import progress
from bagwise.core.tags import Prediction
from bagwise.core.words import word_key
from bagwise.project.teach.answers import Options, is_teaching, options_of
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.fitting import Fitting
from bagwise.project.workspace import Workspace

WITH_TAGS = Options(preset="default", from_tags=True)


def concept_names(workspace: Workspace) -> list[str]:
    """The concepts of the project, in the order of their names."""
    words = {word_key(own.word): own.word for own in workspace.records.answers() if is_teaching(own)}
    return [words[key] for key in sorted(words)]


def predictions(workspace: Workspace, *, boxes: bool = True) -> Iterator[Prediction]:
    """Every image that probably shows a concept. Its `boxes` take a second look at the image's file."""
    for name in concept_names(workspace):
        learner = Fitting(workspace, name, options_of(workspace.records, name)).current().learner
        names, found = learner.collection.names, learner.predict()
        for at in progress(np.flatnonzero(found > 0.5).tolist(), f"Locating {name}", unit="images"):
            yield Prediction(names[at], name, float(found[at]), learner.boxes(at) if boxes else ())


def taught_probabilities(workspace: Workspace) -> dict[str, Floats]:
    """For each concept that has had a yes and a no, a probability for each image of the collection.

    They are learnt without the word's tags, so that they can be evidence on those.
    """
    taught = {}
    for name in concept_names(workspace):
        fit = Fitting(workspace, name, WITH_TAGS).current()
        learner = fit.told(fit.answers, {})
        assert isinstance(learner, DefaultLearner)
        learner = replace(learner, imported=[lesson for lesson in learner.imported if not lesson.from_tags])
        if {True, False} <= {lesson.yes for lesson in learner.lessons}:
            taught[name] = learner.predict().astype(np.float32)
    return taught


def word_heat(workspace: Workspace, word: str, image: str) -> Floats:
    """Where `image` shows any word, as its text, the other images' tags and any answers have taught."""
    fit = Fitting(workspace, word, WITH_TAGS).current()
    position, pictures = fit.learner.collection.position(image), fit.learner.collection.pictures
    others = {at: told for at, told in fit.tagged.items() if pictures[at] != pictures[position]}
    return fit.told(fit.answers, others).heat(position)
