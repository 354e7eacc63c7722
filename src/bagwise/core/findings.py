"""What `check` doubts, and the evidence for it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from bagwise.core.tags import Box

Kind = Literal["wrong", "missing", "mismatch", "unusual", "duplicate"]
Flag = Literal["yes", "no", "unsure"]


class Finding(NamedTuple):
    """One doubt about one image. The fields are the columns of the findings file."""

    finding: Kind
    image: str
    tag: str
    """The doubted or missing word, as the user spells it; empty for a finding about a whole image."""
    probability: float
    """Higher is always more doubtful. For `unusual` it is a rank, and for `duplicate` a similarity."""
    flagged: Flag
    suggestion: str = ""
    """A better word, or for `duplicate` the twin image."""
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class WordSummary:
    """How well one word can be judged on this collection, and how often it looks wrong."""

    word: str
    description: str
    count: int
    separation: float
    """The chance that a claim of this word outscores a decoy of it; 0.5 is guessing."""
    judged: bool
    flagged: int
    expected_wrong: float
    """The sum of its tags' probabilities of being wrong."""


class Example(NamedTuple):
    """An image that is shown as evidence. `reference` says that it is in the trusted collection."""

    image: str
    tags: tuple[str, ...]
    reference: bool = False


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """What a person needs in order to judge one finding."""

    finding: Finding
    tags: tuple[str, ...]
    """The image's whole tag set."""
    lookalikes: tuple[Example, ...]
    carriers: tuple[Example, ...]
    """Images that do carry the word."""
    copies: tuple[str, ...] = ()
    """The image's near-copies, which one answer may cover."""
    place: Box | None = None
    """Where the word shows best."""
