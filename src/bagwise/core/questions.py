"""What a learner asks a person, and how far it has come."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from bagwise.core.answers import unpack_mask
from bagwise.core.arrays import Bools
from bagwise.core.errors import InputError
from bagwise.core.tags import Box

Kinds = Literal["mixed", "images", "regions"]


@dataclass(frozen=True)
class Question:
    """Does this image, or this region of it, show the concept?

    The fields are plain values, so `Question(**dataclasses.asdict(question))` survives a trip through JSON.
    """

    image: str
    region: str = ""
    """The packed `mask`; empty for the whole image."""
    at_random: bool = False
    """Whether it was drawn at random, to test the learner."""
    guess: bool = False
    """For a test, the answer that the learner expects. Do not show it: it would sway the person."""

    def __post_init__(self) -> None:
        if [type(value) for value in (self.at_random, self.guess)] != [bool, bool] or not (
            isinstance(self.image, str) and isinstance(self.region, str)
        ):
            raise InputError("A question's image and region must be text, and its flags true or false.")
        try:
            if self.region and not unpack_mask(self.region).any():
                raise ValueError("it is empty")
        except ValueError as error:
            raise InputError(f"The question's region cannot be used ({error}). Ask for it again.") from error

    @property
    def mask(self) -> Bools | None:
        """The region, on a grid over the whole upright image."""
        return unpack_mask(self.region) if self.region else None

    def __repr__(self) -> str:
        part = "" if (mask := self.mask) is None else f"a region ({mask.mean():.0%}) of "
        return f"<Question about {part}{self.image}>"


class AnsweredQuestion(NamedTuple):
    """An answer that a concept rests on."""

    question: Question
    """Its image has the name that it has now."""
    yes: bool
    marks: tuple[Box, ...]
    """Where the person pointed."""
    by: str
    time: str


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How good a concept is so far."""

    answers: int
    yes: int
    no: int
    tested: int
    """How many answers `accuracy` rests on: the latest to questions drawn at random."""
    accuracy: float | None
    """The share of those that it guessed right. They are drawn in turn from its matches and from the rest."""
    interval: tuple[float, float] | None
    """Where the true accuracy lies, with 90% confidence."""
    matches: int
    """About how many images it now counts as showing the concept."""
    settled: bool
    """Whether it is time to stop: the latest answers have hardly changed its predictions."""
    summary: str
    """What to do next, in plain words."""
