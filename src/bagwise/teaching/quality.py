"""An honest account of how good a concept is.

Chosen questions are the hard ones, so their answers say little about the other images. A few are therefore
drawn at random, in turn from the learner's matches and from the rest, with its guess noted beforehand.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bagwise.core.arrays import Floats
from bagwise.core.questions import Progress

FIRST_TEST = 25
TEST_EVERY = 10
RECENT_TESTS = 30
"""Older tests were of a learner that knew much less."""
LOOK_BACK = 20
SETTLED_CHANGE = 0.05
Z_90 = 1.645


class Trial(NamedTuple):
    guess: bool
    yes: bool


def tests_due(questions: int) -> int:
    """How many of the first `questions` should be drawn at random."""
    return max((questions - FIRST_TEST) // TEST_EVERY + 1, 0)


def assess(
    answers: Sequence[bool], trials: Sequence[Trial], *, now: Floats, before: Floats | None, images: int
) -> Progress:
    """`now` holds the probabilities of a sample of the `images`, `before` those LOOK_BACK answers ago."""
    trials = trials[-RECENT_TESTS:]
    right = sum(trial.guess == trial.yes for trial in trials)
    interval = wilson_interval(right, len(trials)) if trials else None
    settled = before is not None and any(answers) and not all(answers) and _hardly_changed(before, now)
    summary = _tested(trials, interval) if interval else _untested(answers)
    return Progress(
        answers=len(answers),
        yes=sum(answers),
        no=len(answers) - sum(answers),
        tested=len(trials),
        accuracy=right / len(trials) if trials else None,
        interval=interval,
        matches=round(float((now >= 0.5).mean()) * images),
        settled=settled,
        summary=summary
        + f" The last {LOOK_BACK} answers changed little, so more will hardly help." * settled,
    )


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """The 90% score interval of a share, which holds up at small counts."""
    middle = (right + Z_90**2 / 2) / (count + Z_90**2)
    reach = Z_90 * (right * (count - right) / count + Z_90**2 / 4) ** 0.5 / (count + Z_90**2)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def _hardly_changed(before: Floats, now: Floats) -> bool:
    """Few images changed sides, for the number of matches."""
    were, are = before >= 0.5, now >= 0.5
    return bool(are.any() and (were != are).sum() <= SETTLED_CHANGE * (were | are).sum())


def _tested(trials: Sequence[Trial], interval: tuple[float, float]) -> str:
    counts = [
        f"{sum(own)} of {len(own)} from {side}"
        for guess, side in ((True, "its matches"), (False, "the other images"))
        if (own := [trial.yes == guess for trial in trials if trial.guess == guess])
    ]
    return (
        f"Of the images drawn at random, it was right on {' and '.join(counts)}, "
        f"which puts its accuracy between {interval[0]:.0%} and {interval[1]:.0%}."
    )


def _untested(answers: Sequence[bool]) -> str:
    if answers and not any(answers):
        return "No answer has been a yes so far. Another description, or an example image, may help."
    return f"Not tested yet. From question {FIRST_TEST} on, one in {TEST_EVERY} is drawn at random for that."
