"""A batch of questions, with now and then one drawn at random as a test, and what the answers add up to."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from bagwise.core.arrays import Bools
from bagwise.core.questions import Kinds, Progress, Question
from bagwise.images.decode import read_image
from bagwise.images.resize import shrunk
from bagwise.project.teach.cache import ConceptFit
from bagwise.project.teach.sample import sample_positions
from bagwise.teaching.stopping import EARLIEST_STOP, LOOK_BACK, RandomTest, assess, tests_due

DRAWN = 200
"""Random images that are scored for a test: enough to find a match if one image in fifty is one."""
QUESTIONS_PER_TEST = 5
"""Tests that are overdue, after many answers given unasked, still take no more of a batch than this."""
SHOWN_SIDE, DIMMED = 640, 0.3
"""A picture that fits a notebook's cell, in which the surroundings can still be made out."""


def ask(
    fit: ConceptFit, count: int, among: Iterable[str] | None, kinds: Kinds, without: Sequence[Question]
) -> list[Question]:
    collection = fit.learner.collection
    allowed = np.full(len(collection), among is None)
    allowed[[collection.position(image) for image in (() if among is None else among)]] = True
    allowed[[collection.position(image) for image in fit.excluded if image in collection]] = False
    rng = np.random.default_rng(len(fit.answers) + len(without))
    tests = _tests(fit, count, allowed, without, rng) if kinds != "regions" else []
    return fit.learner.ask(count - len(tests), allowed, kinds, [*without, *tests], rng) + tests


def progress_of(fit: ConceptFit) -> Progress:
    learner, said = fit.learner, [answer for answer in fit.answers if not answer.pointed]
    # In a large collection the matches may be too few to turn up in a sample, so the best are watched too.
    best = learner.likeliest(0)
    watched = np.union1d(sample_positions(learner.collection), best)
    is_best = np.isin(watched, best)
    stand_for = np.where(is_best, 1, (len(learner.collection) - len(best)) / max((~is_best).sum(), 1))
    now = before = learner.predict(watched) > 0.5
    if len(said) >= EARLIEST_STOP:
        earlier = fit.refitted(fit.answers[: fit.answers.index(said[-LOOK_BACK])], fit.tagged)
        before = earlier.scores(watched) > 0
    return assess(
        [answer.yes for answer in said],
        [RandomTest(answer.guess, answer.yes) for answer in said if answer.at_random],
        matches=round(stand_for[now].sum()),
        changed=round(stand_for[now != before].sum()),
        slope=learner.slope,
    )


def illustrated(path: Path, mask: Bools | None) -> Image.Image:
    """A question as a picture, where there is no page to draw it: the image, dimmed outside the mask."""
    image = Image.fromarray(read_image(path, at_least=SHOWN_SIDE))
    image = shrunk(image, SHOWN_SIDE)
    if mask is None:
        return image
    region = Image.fromarray(mask).convert("L").resize(image.size, Image.Resampling.BILINEAR)
    return Image.composite(image, ImageEnhance.Brightness(image).enhance(DIMMED), region)


def _tests(
    fit: ConceptFit, count: int, allowed: Bools, without: Sequence[Question], rng: np.random.Generator
) -> list[Question]:
    answered = {(answer.image, answer.mask) for answer in fit.answers}
    pending = [question for question in without if (question.image, question.region) not in answered]
    asked = sum(not answer.pointed for answer in fit.answers) + len(pending)
    drawn = sum(each.at_random for each in fit.answers) + sum(each.at_random for each in pending)
    due = min(tests_due(asked + count) - drawn, -(-count // QUESTIONS_PER_TEST))
    if due <= 0:
        return []
    images = fit.learner.open_images(allowed, without)
    images = rng.choice(images, min(DRAWN, len(images)), replace=False)
    guesses = dict(zip(images.tolist(), (fit.learner.scores(images) > 0).tolist(), strict=True))
    names, tests = fit.learner.collection.names, []
    for turn in range(drawn, drawn + min(due, len(guesses))):
        position = min(guesses, key=lambda at: guesses[at] != (turn % 2 == 0))
        tests.append(Question(names[position], at_random=True, guess=guesses.pop(position)))
    return tests
