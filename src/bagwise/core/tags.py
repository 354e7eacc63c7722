"""What a tag source claims about a folder of images."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bagwise.core.words import word_key

TagSets = dict[str, tuple[str, ...]]
"""Words by image name. An image that is left out is unknown; an empty tuple claims that it shows nothing."""


class Box(NamedTuple):
    """A rectangle on the upright image, in shares of its width and height from the top left."""

    left: float
    top: float
    right: float
    bottom: float


class Annotation(NamedTuple):
    """One object that a source claims. Its box is as written, even if that is empty or off the image."""

    word: str
    box: Box
    crowd: bool = False


class Amount(NamedTuple):
    """How much of an item a manifest declares. An empty unit is a plain count."""

    quantity: float
    unit: str = ""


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
    """By canonical word."""
    parents: dict[str, str] = field(default_factory=dict)
    """The next broader word, by canonical word. There are no loops."""
    codes: dict[str, str] = field(default_factory=dict)
    """The Harmonised System code that a spelling stands for: "8471.30.0100" is "847130"."""
    notes: dict[str, str] = field(default_factory=dict)
    """The manifest's own words for a code, by canonical word."""

    def canonical(self, word: str) -> str:
        """The form that all spellings of a word or a code share."""
        key = word_key(word)
        return self.codes.get(key, key)

    def lineage(self, word: str) -> list[str]:
        """The canonical word, then its parent, and so on up."""
        chain = [self.canonical(word)]
        while chain[-1] in self.parents:
            chain.append(self.parents[chain[-1]])
        return chain

    def meaning(self, word: str) -> str:
        """Its description, else the manifest's words for it, else its nearest ancestor's; or ""."""
        known = (self.descriptions.get(key) or self.notes.get(key) for key in self.lineage(word))
        return next(filter(None, known), "")


@dataclass(frozen=True, kw_only=True)
class Tagging:
    """The one record that every reader returns. Words keep the spelling that they have in the source."""

    tag_sets: TagSets = field(default_factory=dict)
    absent: TagSets = field(default_factory=dict)
    """Words that the source says were looked for and not found."""
    boxes: dict[tuple[str, str], tuple[Box, ...]] = field(default_factory=dict)
    """Where the source puts a word, by (image, word)."""
    objects: dict[str, tuple[Annotation, ...]] = field(default_factory=dict)
    """By image, in the source's order."""
    captions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Sentences by image. They are not in `tag_sets`."""
    amounts: dict[tuple[str, str], Amount] = field(default_factory=dict)
    """By (image, word). All views of a consignment have the same."""
    splits: dict[str, str] = field(default_factory=dict)
    """The split, such as train or test, by image."""
    consignments: dict[str, str] = field(default_factory=dict)
    """For a cargo manifest, the consignment of each scan. All its views have the same tag set."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    source: Path | None = None
    files: tuple[Path, ...] = ()
    """Every file that was read, so that nothing is written over one."""
    format: str = ""
    options: dict[str, str | None] = field(default_factory=dict)
    """The options that it was read with, so that an export can read it again in the same way."""
    summary: str = ""
    """One line on how the source was read."""
    warnings: tuple[str, ...] = ()
    """What could not be used, such as rows that match no image."""
    in_full: dict[str, str] = field(default_factory=dict)
    """For a warning that names only the first few, the same with a long list, for the report."""
