"""When to stop teaching, and an honest account of how good a concept is.

Chosen questions are the hard ones, so their answers say little about the other images. A few are therefore
drawn at random, in turn from the learner's matches and from the rest, with its guess noted beforehand.
Those take long to add up. Whether more answers will help shows much sooner, in how the predictions change.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bagwise.core.questions import Progress

FIRST_TEST, TEST_EVERY = 25, 10
"""A random question teaches little, so there is none while answers count most, and few later."""
RECENT_TESTS = 30
"""Older tests were of a learner that knew much less."""
TELLING_TESTS = 10
"""With fewer, even a perfect record gives an interval that starts below 80%, which only confuses."""
LOOK_BACK = 10
"""Two batches. One may leave the predictions alone by chance."""
EARLIEST_STOP = 15
"""The first batch only finds a yes, and the two after it must then change little."""
SETTLED_CHANGE = 0.06
"""The share of the matches that may come or go in a settled concept: some always lie on the boundary."""
CONFUSED_SLOPE = 3.0
"""A hundred answers on noise leave the slope at 2 to 2.8, since "mostly no" can still be learnt. Concepts
that can be told apart stay above this.
"""
Z_90 = 1.645


class RandomTest(NamedTuple):
    guess: bool
    yes: bool


def tests_due(questions: int) -> int:
    """How many of the first `questions` should be drawn at random."""
    return max((questions - FIRST_TEST) // TEST_EVERY + 1, 0)


def assess(
    answers: Sequence[bool], tests: Sequence[RandomTest], *, matches: int, changed: int, slope: float
) -> Progress:
    """`changed` counts the images that the last LOOK_BACK answers made matches, or no longer matches.

    `slope` is that of the probabilities: near zero if held-out answers cannot be predicted.
    """
    tests = tests[-RECENT_TESTS:]
    right = sum(test.guess == test.yes for test in tests)
    interval = wilson_interval(right, len(tests)) if tests else None
    settled, advice = _advice(answers, matches, changed, slope)
    return Progress(
        answers=len(answers),
        yes=sum(answers),
        no=len(answers) - sum(answers),
        tested=len(tests),
        accuracy=right / len(tests) if tests else None,
        interval=interval,
        matches=matches,
        settled=settled,
        summary=f"{advice} {_tested(right, len(tests), interval)}" if interval else advice,
    )


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """The 90% score interval of a share, which holds up at small counts."""
    middle = (right + Z_90**2 / 2) / (count + Z_90**2)
    reach = Z_90 * (right * (count - right) / count + Z_90**2 / 4) ** 0.5 / (count + Z_90**2)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def _advice(answers: Sequence[bool], matches: int, changed: int, slope: float) -> tuple[bool, str]:
    """Whether the concept is settled, and what to do."""
    if answers and not any(answers):
        return False, "Nothing has been a yes so far. Another description or an example may help."
    if len(answers) < EARLIEST_STOP:
        return False, f"Keep going. After {EARLIEST_STOP} answers it can say whether more will help."
    if all(answers):
        return False, "Keep going. It has not had a no yet."
    if slope < CONFUSED_SLOPE:
        return False, "It can hardly tell your answers apart. Point at the thing if it is small."
    latest = f"The last {LOOK_BACK} answers changed its mind on {changed:,} image{'s' * (changed != 1)}"
    if matches and changed <= SETTLED_CHANGE * matches:
        return True, f"You can stop. {latest}, so more will hardly help."
    return False, f"Keep going. {latest}."


def _tested(right: int, count: int, interval: tuple[float, float]) -> str:
    record = f"Of the images drawn at random as a test, it guessed {right} of {count} right"
    if count < TELLING_TESTS:
        return f"{record}."
    return f"{record}, which puts its accuracy between {interval[0]:.0%} and {interval[1]:.0%}."
