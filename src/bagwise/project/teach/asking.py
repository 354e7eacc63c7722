"""A batch of questions, with now and then one drawn at random as a test, and what those tests show."""

from collections.abc import Iterable, Sequence

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.questions import Kinds, Progress, Question
from bagwise.project.teach.answers import GUESSED_YES, POINTED
from bagwise.project.teach.fitting import Fit
from bagwise.project.teach.survey import sample_positions
from bagwise.teaching.quality import LOOK_BACK, Trial, assess, hardly_changed, trials_due

DRAWN = 200
"""How many random images are scored, to find one on the side whose turn it is."""
QUESTIONS_PER_TRIAL = 5
"""Tests that are overdue, after many answers given unasked, still take no more of a batch than this."""


def ask(
    fit: Fit, count: int, among: Iterable[str] | None, kinds: Kinds, without: Sequence[Question]
) -> list[Question]:
    collection = fit.learner.collection
    allowed = np.full(len(collection), among is None)
    allowed[[collection.position(image) for image in (() if among is None else among)]] = True
    allowed[[collection.position(image) for image in fit.excluded if image in collection]] = False
    rng = np.random.default_rng(len(fit.answers) + len(without))
    trials = _trials(fit, count, allowed, without, rng) if kinds != "regions" else []
    return fit.learner.ask(count - len(trials), allowed, kinds, [*without, *trials], rng) + trials


def progress_of(fit: Fit) -> Progress:
    learner, said = fit.learner, [answer for answer in fit.answers if answer.text != POINTED]
    answers = [answer.yes for answer in said]
    # In a large collection the matches may be too few to turn up in a sample, so the best are watched too.
    sample, best = sample_positions(learner.collection), learner.likeliest(0)
    watched = np.union1d(sample, best)
    now, settled = learner.scores(watched) > 0, False
    if len(said) >= 2 * LOOK_BACK and len(set(answers)) == 2:
        earlier = fit.told(fit.answers[: fit.answers.index(said[-LOOK_BACK])], fit.tagged)
        settled = hardly_changed(earlier.scores(watched) > 0, now)
    return assess(
        answers,
        [Trial(answer.text == GUESSED_YES, answer.yes) for answer in said if answer.at_random],
        matches=_matches(now, np.isin(watched, best), len(learner.collection)),
        settled=settled,
        slope=learner.slope,
    )


def _matches(found: Bools, is_best: Bools, images: int) -> int:
    """Those among the best are counted, and the rest is estimated from the others, a random sample."""
    share = found[~is_best].mean() if not is_best.all() else 0
    return round(found[is_best].sum() + share * (images - is_best.sum()))


def _trials(
    fit: Fit, count: int, allowed: Bools, without: Sequence[Question], rng: np.random.Generator
) -> list[Question]:
    answered = {(answer.image, answer.mask) for answer in fit.answers}
    pending = [question for question in without if (question.image, question.region) not in answered]
    asked = sum(answer.text != POINTED for answer in fit.answers) + len(pending)
    drawn = sum(each.at_random for each in fit.answers) + sum(each.at_random for each in pending)
    due = min(trials_due(asked + count) - drawn, -(-count // QUESTIONS_PER_TRIAL))
    if due <= 0:
        return []
    images = fit.learner.open_images(allowed, without)
    images = rng.choice(images, min(DRAWN, len(images)), replace=False)
    guesses = dict(zip(images.tolist(), (fit.learner.scores(images) > 0).tolist(), strict=True))
    names, trials = fit.learner.collection.names, []
    for turn in range(drawn, drawn + min(due, len(guesses))):
        position = min(guesses, key=lambda at: guesses[at] != (turn % 2 == 0))
        trials.append(Question(names[position], at_random=True, guess=guesses.pop(position)))
    return trials
