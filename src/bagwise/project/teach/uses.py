"""What the other workflows take from teaching."""

from collections.abc import Iterator

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.progress import progress
from bagwise.core.tags import Prediction
from bagwise.core.words import word_key
from bagwise.project.teach.concept import Concept
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.evidence import from_answers, from_tags
from bagwise.project.teach.fitting import Fitting, answers_on, description_of
from bagwise.project.teach.survey import priors_of
from bagwise.project.workspace import Workspace


def concept_names(workspace: Workspace) -> list[str]:
    """The concepts of the project, in the order of their names."""
    words = (own.word for own in workspace.records.answers() if own.about in ("concept", "description"))
    return [word for _, word in sorted({word_key(word): word for word in words}.items())]


def predictions(workspace: Workspace, *, boxes: bool = True) -> Iterator[Prediction]:
    """Every image that probably shows a concept. Its `boxes` take a second look at the image's file."""
    for name in concept_names(workspace):
        concept = Concept(workspace, name)
        found = [
            (image, probability) for image, probability in concept.predict().items() if probability >= 0.5
        ]
        for image, probability in progress(found, f"Locating {name}", unit="images"):
            yield Prediction(image, name, probability, concept.boxes(image) if boxes else ())


def taught_probabilities(workspace: Workspace) -> dict[str, Floats]:
    """For each concept that has had a yes and a no, a probability for each image of the collection.

    They are learnt without the word's tags, so that they can be evidence on those.
    """
    taught = {}
    for name in concept_names(workspace):
        learner = Fitting(workspace, name, preset="default", with_tags=False).current().learner
        assert isinstance(learner, DefaultLearner)
        if {True, False} <= {lesson.yes for lesson in learner.lessons if not lesson.from_tags}:
            taught[name] = learner.predict(np.arange(len(learner.collection))).astype(np.float32)
    return taught


def word_heat(workspace: Workspace, word: str, image: str) -> Floats:
    """Where `image` shows any word, as its text, the other images' tags and any answers have taught."""
    collection, own = workspace.collection, answers_on(word, workspace.records.answers())
    position = collection.position(image)
    tagged = from_tags(workspace, collection, word)
    others = {
        at: told for at, told in tagged.items() if collection.pictures[at] != collection.pictures[position]
    }
    description = description_of(word, own)
    learner = DefaultLearner(
        collection=collection,
        priors=priors_of(collection, workspace.tagging.vocabulary.meaning(description) or description),
        evidence=others | from_answers(collection, [answer for answer in own if answer.about == "concept"]),
        detail=workspace.recipe.detail,
    )
    return learner.heat(position).astype(np.float32)
