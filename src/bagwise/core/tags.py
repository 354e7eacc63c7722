"""What a tag source claims about a folder of images."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

TagSets = dict[str, tuple[str, ...]]
"""Words by image name. An image that is left out is unknown; an empty tuple claims that it shows nothing."""


class Box(NamedTuple):
    """A rectangle on the upright image, in shares of its width and height from the top left."""

    left: float
    top: float
    right: float
    bottom: float


class Prediction(NamedTuple):
    """What a learner says about one image. It is not a tag."""

    image: str
    word: str
    probability: float
    boxes: tuple[Box, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """What codes or foreign words mean. The keys are `word_key`s."""

    descriptions: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Tagging:
    """The one record that every reader returns. Words keep the spelling that they have in the source."""

    tag_sets: TagSets = field(default_factory=dict)
    absent: TagSets = field(default_factory=dict)
    """Words that the source says were looked for and not found."""
    boxes: dict[tuple[str, str], tuple[Box, ...]] = field(default_factory=dict)
    """Where the source puts a word, by (image, word)."""
    splits: dict[str, str] = field(default_factory=dict)
    """The split, such as train or test, by image."""
    consignments: dict[str, str] = field(default_factory=dict)
    """For a cargo manifest, the consignment of each scan. All its views have the same tag set."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    source: Path | None = None
    format: str = ""
    summary: str = ""
    """One line on how the source was read."""
    warnings: tuple[str, ...] = ()
    """What could not be used, such as rows that match no image."""
