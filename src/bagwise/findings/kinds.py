"""Each kind of finding as one record: its target, what an answer does, and how it is put to a person."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from bagwise.core.errors import InputError
from bagwise.core.findings import Kind
from bagwise.core.tags import Tagging

Domain = Literal["photos", "cargo", "captions"]
"""What the words of a collection are: tags, declared goods, or sentences."""


class Wording(NamedTuple):
    """`question` is about the picture, so that yes always means the same. It may hold {tag} or {phrase}."""

    title: str
    noun: str
    """For counting, as in "3 wrong tags"."""
    question: str
    yes: str = "Yes, keep it"
    no: str = "No, remove it"


@dataclass(frozen=True, kw_only=True)
class FindingKind:
    target: Literal["pattern", "tag", "tag set", "box", "phrase", "amount", "image"]
    """What one finding is about. A caption is a tag."""
    if_right: Literal["remove", "add", "edit", "note"]
    """What confirming it does to the target. An `edit` needs the new value; a `note` changes nothing.
    Rejecting a finding always leaves the target as it is, and settles the matter.
    """
    photos: Wording
    cargo: Wording | None = None
    captions: Wording | None = None
    replaceable: bool = False
    """Whether its suggestion can take the target's place."""
    minor: bool = False
    """Its score is no probability, so no threshold applies, and it must not crowd out the other kinds."""

    def wording(self, domain: Domain) -> Wording:
        return getattr(self, domain) or self.photos

    @property
    def yes_confirms(self) -> bool:
        """Whether a yes to its question says that the finding is right."""
        return self.if_right == "add" or self.target == "pattern"


_ADD = "Yes, add it", "No, leave it out"
_ALL = "Yes, keep them", "No, remove all"
_EXCLUDE = "Yes, keep it", "No, exclude it"
_ONE_OF_TWO = "Keep the copy on the left?", "Yes, keep both", "No, exclude it"

KINDS: dict[Kind, FindingKind] = {
    "confusion": FindingKind(
        target="pattern",
        if_right="note",
        photos=Wording("Pattern", "pattern", "Is {tag} given in error?", "Yes, show the images", "No"),
    ),
    "wrong": FindingKind(
        target="tag",
        if_right="remove",
        replaceable=True,
        photos=Wording("Wrong tag", "wrong tag", "Does this image show {tag}?"),
        cargo=Wording("Declared but not seen", "false item", "Does this scan show {tag}?"),
        captions=Wording("Wrong caption", "wrong caption", "Does this caption describe the image?"),
    ),
    "missing": FindingKind(
        target="tag",
        if_right="add",
        photos=Wording("Missing tag", "missing tag", "Does this image show {tag}?", *_ADD),
        cargo=Wording("Undeclared goods", "undeclared item", "Does this scan show {tag}?", *_ADD),
    ),
    "mismatch": FindingKind(
        target="tag set",
        if_right="remove",
        photos=Wording(
            "Mismatched tags", "mismatched tag set", "Do these words belong to this image?", *_ALL
        ),
        cargo=Wording(
            "Mismatched manifest", "mismatched manifest", "Do these codes belong to this scan?", *_ALL
        ),
    ),
    "wrong box": FindingKind(
        target="box",
        if_right="remove",
        replaceable=True,
        photos=Wording("Wrong class", "wrong box", "Does this box show {tag}?"),
    ),
    "loose box": FindingKind(
        target="box",
        if_right="edit",
        photos=Wording("Loose box", "loose box", "Does this box fit its {tag}?", no="No, move it"),
    ),
    "missing box": FindingKind(
        target="box",
        if_right="add",
        photos=Wording("Missing box", "missing box", "Does this box show {tag}?", *_ADD),
    ),
    "invalid box": FindingKind(
        target="box",
        if_right="remove",
        photos=Wording("Invalid box", "invalid box", "Keep this box?"),
    ),
    "wrong phrase": FindingKind(
        target="phrase",
        if_right="edit",
        replaceable=True,
        photos=Wording("Wrong phrase", "wrong phrase", "Does this image show {phrase}?", no="No, change it"),
    ),
    "amount": FindingKind(
        target="amount",
        if_right="edit",
        replaceable=True,
        photos=Wording(
            "Misstated amount", "misstated amount", "Is the amount of {tag} right?", no="No, change it"
        ),
    ),
    "unusual": FindingKind(
        target="image",
        if_right="note",
        minor=True,
        photos=Wording("Unusual image", "unusual image", "Does this image belong here?", *_EXCLUDE),
        cargo=Wording("Unusual scan", "unusual scan", "Does this scan belong here?", *_EXCLUDE),
    ),
    "duplicate": FindingKind(
        target="image",
        if_right="note",
        minor=True,
        photos=Wording("Duplicate", "duplicate", *_ONE_OF_TWO),
        cargo=Wording("Duplicate scan", "duplicate", *_ONE_OF_TWO),
    ),
}


class Terms(NamedTuple):
    """The words in which reasons and summaries speak of a domain."""

    image: str
    tag: str
    word: str
    carry: str
    carries: str
    unclaimed: str


TERMS: dict[Domain, Terms] = {
    "photos": Terms("image", "tag", "word", "carry", "carries", "Not tagged"),
    "cargo": Terms("scan", "declared item", "code", "declare", "declares", "Undeclared goods"),
    "captions": Terms("image", "caption", "word", "mention", "mentions", "Not mentioned"),
}


def domain_of(tagging: Tagging) -> Domain:
    if tagging.consignments:
        return "cargo"
    return "captions" if tagging.captions and not any(tagging.tag_sets.values()) else "photos"


def kind_named(name: str) -> Kind:
    """The kind as a person may type it: "Wrong_box" is "wrong box"."""
    typed = " ".join(name.casefold().replace("_", " ").replace("-", " ").split())
    for kind in KINDS:
        if kind == typed:
            return kind
    raise InputError(f"There is no kind of finding called {name!r}. Choose from: {', '.join(KINDS)}.")
