"""A batch of questions, with now and then one drawn at random as a test, and what those tests show."""

from collections.abc import Iterable, Sequence

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.questions import Kinds, Progress, Question
from bagwise.project.teach.fitting import Fit
from bagwise.project.teach.survey import sample_positions
from bagwise.teaching.quality import LOOK_BACK, Trial, assess, tests_due

DRAWN = 200
"""How many random images are scored, to find one on the side whose turn it is."""


def ask(
    fit: Fit, count: int, among: Iterable[str] | None, kinds: Kinds, without: Sequence[Question]
) -> list[Question]:
    collection = fit.learner.collection
    allowed = np.full(len(collection), among is None)
    allowed[[collection.position(image) for image in (() if among is None else among)]] = True
    allowed[[collection.position(image) for image in fit.excluded if image in collection]] = False
    rng = np.random.default_rng(len(fit.answers) + len(without))
    tests = _tests(fit, count, allowed, without, rng) if kinds != "regions" else []
    return fit.learner.ask(count - len(tests), allowed, kinds, [*without, *tests], rng) + tests


def progress_of(fit: Fit) -> Progress:
    learner, said = fit.learner, [answer for answer in fit.answers if answer.text != "mark"]
    sample = sample_positions(learner.collection)
    return assess(
        [answer.yes for answer in said],
        [Trial(answer.text == "yes", answer.yes) for answer in said if answer.at_random],
        now=learner.probabilities(sample),
        before=fit.before(LOOK_BACK).probabilities(sample) if len(said) >= 2 * LOOK_BACK else None,
        images=len(learner.collection),
    )


def _tests(
    fit: Fit, count: int, allowed: Bools, without: Sequence[Question], rng: np.random.Generator
) -> list[Question]:
    answered = {(answer.image, answer.mask) for answer in fit.answers}
    pending = [question for question in without if (question.image, question.region) not in answered]
    drawn = sum(each.at_random for each in fit.answers) + sum(each.at_random for each in pending)
    due = min(tests_due(len(fit.answers) + len(pending) + count) - drawn, -(-count // 5))
    if due <= 0 or not len(images := fit.learner.open_images(allowed, without)):
        return []
    images = rng.choice(images, min(DRAWN, len(images)), replace=False)
    guesses = dict(zip(images.tolist(), (fit.learner.probabilities(images) >= 0.5).tolist(), strict=True))
    tests = []
    for turn in range(drawn, drawn + min(due, len(guesses))):
        position = min(guesses, key=lambda at: guesses[at] != (turn % 2 == 0))
        tests.append(
            Question(fit.learner.collection.names[position], at_random=True, guess=guesses.pop(position))
        )
    return tests
