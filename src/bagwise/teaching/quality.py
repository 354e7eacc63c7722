"""An honest account of how good a concept is.

Chosen questions are the hard ones, so their answers say little about the other images. A few are therefore
drawn at random, in turn from the learner's matches and from the rest, with its guess noted beforehand.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bagwise.core.arrays import Bools
from bagwise.core.questions import Progress

FIRST_TEST = 25
TEST_EVERY = 10
RECENT_TESTS = 30
"""Older tests were of a learner that knew much less."""
LOOK_BACK = 20
SETTLED_CHANGE = 0.05
CONFUSED_SLOPE = 2.5
Z_90 = 1.645


class Trial(NamedTuple):
    guess: bool
    yes: bool


def trials_due(questions: int) -> int:
    """How many of the first `questions` should be drawn at random."""
    return max((questions - FIRST_TEST) // TEST_EVERY + 1, 0)


def assess(
    answers: Sequence[bool], trials: Sequence[Trial], *, matches: int, settled: bool, slope: float
) -> Progress:
    """`slope` is that of the probabilities: near zero if held-out answers cannot be predicted."""
    trials = trials[-RECENT_TESTS:]
    right = sum(trial.guess == trial.yes for trial in trials)
    interval = wilson_interval(right, len(trials)) if trials else None
    sentences = [_tested(trials, interval) if interval else _untested()]
    if answers and not any(answers) and not matches:
        sentences.append("Nothing has been a yes so far. Another description or an example may help.")
    elif slope < CONFUSED_SLOPE:
        sentences.append("It can hardly tell your answers apart. Point at the thing if it is small.")
    elif settled:
        sentences.append(f"The last {LOOK_BACK} answers changed little, so more will hardly help.")
    return Progress(
        answers=len(answers),
        yes=sum(answers),
        no=len(answers) - sum(answers),
        tested=len(trials),
        accuracy=right / len(trials) if trials else None,
        interval=interval,
        matches=matches,
        settled=settled,
        summary=" ".join(sentences),
    )


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """The 90% score interval of a share, which holds up at small counts."""
    middle = (right + Z_90**2 / 2) / (count + Z_90**2)
    reach = Z_90 * (right * (count - right) / count + Z_90**2 / 4) ** 0.5 / (count + Z_90**2)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def hardly_changed(before: Bools, now: Bools) -> bool:
    """Whether few images have become matches or ceased to be, for the number of matches."""
    return bool(now.any() and (before != now).sum() <= SETTLED_CHANGE * (before | now).sum())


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


def _untested() -> str:
    return f"Not tested yet. From question {FIRST_TEST} on, one in {TEST_EVERY} is drawn at random for that."
