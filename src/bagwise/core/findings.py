"""What `check` doubts, and the evidence for it."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bagwise.core.tags import Box

Kind = Literal[
    "confusion",
    "wrong",
    "missing",
    "mismatch",
    "wrong box",
    "loose box",
    "missing box",
    "invalid box",
    "wrong phrase",
    "amount",
    "unusual",
    "duplicate",
]
Flag = Literal["yes", "no", "unsure"]


class Finding(NamedTuple):
    """One doubt. The fields are the columns of the findings file."""

    finding: Kind
    image: str
    """Empty for a `confusion`, which is about many."""
    tag: str
    """The doubted or missing word as the user spells it, or a whole caption; empty for a whole image."""
    probability: float
    """Higher is always more doubtful. For `unusual` it is a rank, and for `duplicate` a similarity."""
    flagged: Flag
    suggestion: str = ""
    """A better word, phrase or amount; for `duplicate` the twin image."""
    reason: str = ""
    box: Box | None = None
    """As it is claimed; for a `missing box`, as it is proposed."""
    phrase: str = ""
    """The doubted words of a caption."""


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
    box: Box | None = None
    """The part of it that is the evidence."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """What a person needs in order to judge one finding."""

    finding: Finding
    tags: tuple[str, ...] = ()
    """The image's whole tag set."""
    lookalikes: tuple[Example, ...] = ()
    """Where the reason counts similar images, these are all of those."""
    carriers: tuple[Example, ...] = ()
    """Images or boxes that do carry the word."""
    suggested: tuple[Example, ...] = ()
    """Those that carry the suggestion."""
    copies: tuple[str, ...] = ()
    """The image's near-copies, which one answer may cover."""
    place: Box | None = None
    """Where the word shows best; for a `loose box`, where the box would fit better."""
    span: tuple[int, int] | None = None
    """Where the phrase stands in its caption, as a slice."""
    members: tuple[Finding, ...] = ()
    """For a `confusion`, the findings that it sums up, the most doubtful first."""


@dataclass(frozen=True, kw_only=True)
class Section:
    """What a check of boxes, captions or amounts adds to the findings about tags."""

    findings: Sequence[Finding]
    """In any order. They are flagged as for a threshold of one half; the user's own is applied later."""
    explain: Callable[[Finding], Explanation]
    place: Callable[[Finding], Box | None] | None = None
    """Where the word of any finding about a tag shows, if it knows that better than the image's regions."""
    remarks: Sequence[str] = ()
    """Whole sentences on what holds for many findings, or on what was not looked at."""
    answered: Set[Finding] = frozenset()
    """Those that a person has settled. They are not flagged."""
    urgent: Set[Finding] = frozenset()
    """Those that come first if they are flagged, such as a leak or goods that are watched for."""
    repeats: Set[Finding] = frozenset()
    """Those whose fault another flagged finding tells, such as the boxes of a `confusion`."""
    tells: Set[tuple[str, str]] = frozenset()
    """The (image, tag) pairs that it judges itself, so that their rows as tags are not flagged too."""


class Consignment(NamedTuple):
    """One line of the list of consignments. The first four fields are the columns of its file."""

    consignment: str
    risk: float
    open: bool
    reason: str
    scans: tuple[str, ...] = ()
