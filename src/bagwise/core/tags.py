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

    def clipped(self) -> "Box | None":
        """The part that lies on the image; `None` if that has no area."""
        box = Box(max(self.left, 0.0), max(self.top, 0.0), min(self.right, 1.0), min(self.bottom, 1.0))
        return box if box.left < box.right and box.top < box.bottom else None

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:])).area
        return shared / (self.area + other.area - shared) if shared else 0.0


Polygon = tuple[float, ...]
"""The x and y of each corner in turn, in shares of the image."""


class Annotation(NamedTuple):
    """One object that a source claims. Its box is as written, even if that is empty or off the image."""

    word: str
    box: Box
    crowd: bool = False
    """One box around many things of its class."""
    difficult: bool = False
    """Hard to recognise, so that trainers and benchmarks ignore it."""
    annotator: str = ""
    """Who drew it, where several people each annotated the whole image. Their boxes are alternatives."""
    polygons: tuple[Polygon, ...] = ()
    """The parts of its outline. They are most of a source's bytes, so only an export has them read."""


class BoxEdit(NamedTuple):
    """What the answers do to one object of an image."""

    at: int | None
    """Its place in `Tagging.objects[image]`; `None` adds an object."""
    word: str
    """Its class from now on; "" removes it."""
    box: Box | None = None
    """Its new corners; `None` keeps the old."""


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
    objects: dict[str, tuple[Annotation, ...]] = field(default_factory=dict)
    """By image, in the source's order. Each word is spelt as in the image's tag set."""
    partly_boxed: TagSets = field(default_factory=dict)
    """By image, the classes of which not every instance has its own box: crowds, LVIS's not-exhaustive."""
    federated: bool = False
    """As in LVIS: nobody looked for a class that is neither in an image's tag set nor `absent` from it."""
    classes: tuple[str, ...] = ()
    """The source's own list of classes, in its order, the unused ones too."""
    captions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Sentences by image. They are not in `tag_sets`."""
    amounts: dict[tuple[str, str], Amount] = field(default_factory=dict)
    """By (image, word). All views of a consignment have the same."""
    splits: dict[str, str] = field(default_factory=dict)
    """The split, such as train or test, by image."""
    unsplit: frozenset[str] = frozenset()
    """The images that are in none of the source's splits, and so in no training set."""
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

    def boxes_of(self, image: str, word: str) -> list[Box]:
        """Where the source puts a word, as far as that is on the image."""
        boxes = (own.box.clipped() for own in self.objects.get(image, ()) if own.word == word)
        return [box for box in boxes if box]
