"""A person's verdicts. They cannot be recomputed, so all of them are one plain record."""

import base64
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.errors import InputError
from bagwise.core.tags import Amount, Box
from bagwise.core.words import word_key

MAX_MASK_SIDE = 4096
"""Far above any grid that bagwise draws on. It bounds what a damaged mask can unpack to."""

Subject = Literal[
    "tag",
    "mismatch",
    "box",
    "corners",
    "caption",
    "phrase",
    "amount",
    "exclude",
    "unusual",
    "duplicate",
    "confusion",
    "merge",
    "ignore",
    "concept",
    "description",
]
ABOUT_WORDS = ("confusion", "merge", "ignore", "description")
"""The subjects that name no image."""
ABOUT_IMAGES = ("mismatch", "exclude", "unusual", "duplicate")
"""The subjects that name no word."""
TAG_SET_MARK = ". It has: "
"""In a `mismatch` finding's reason, it comes before the tags that were judged, joined by "; "."""


class ConflictError(InputError):
    """What an answer was given on has changed since, so it was not stored."""


class Target(NamedTuple):
    """A part of an image's claims as it now stands: a canonical word or a caption, and its box or phrase."""

    image: str
    word: str = ""
    box: Box | None = None
    phrase: str = ""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One verdict. A later one on the same question takes its place; none overwrites a tag.

    | `about` | `yes` means | A no may bring |
    | --- | --- | --- |
    | tag | `word` applies to the image | `replacement` |
    | box | `box` holds a `word`; if it is not `claimed`, it is added | `replacement` |
    | corners | that box fits | `new_box` |
    | caption | the caption `word` describes the image | `replacement` |
    | phrase | `phrase` of that caption is true | `replacement` |
    | amount | `amount` of `word` is right | `new_amount` |
    | exclude | leave the image out of checks and exports | |
    | mismatch, unusual, duplicate, confusion | that finding is right | |
    | merge | `word` is another spelling of `replacement` | |
    | ignore | `word` cannot be seen, so it is not judged | |
    | concept | the image, or the region in `mask`, shows the concept `word` | |
    | description | the concept `word` is described by `description` | |

    A no that brings nothing removes a tag, a box or a caption. Corners, a phrase or an amount stay as they
    are, known to be wrong.
    """

    about: Subject
    yes: bool

    # What it is about. A box, a caption or an amount is named as the source had it: an edit there ends it.
    image: str = ""
    """The image's name when it was answered. The answer follows `picture`, wherever that moves."""
    picture: str = ""
    """The hash of the image's content. Stored answers know it by this name."""
    word: str = ""
    box: Box | None = None
    occurrence: int = 0
    """Which one, from 0, where the source has the very same box several times."""
    phrase: str = ""
    amount: Amount | None = None
    mask: str = ""
    """A region, from `pack_mask`; empty for the whole image."""

    # What takes its place.
    replacement: str = ""
    new_box: Box | None = None
    new_amount: Amount | None = None
    description: str = ""

    # The state that it was given on.
    claimed: bool = False
    """Whether the source claimed the tag or the box, so that a later edit there shows."""
    spellings: tuple[str, ...] = ()
    """The words that were merged with `word`. The answer is about them too, whatever is merged later."""
    tag_set: tuple[str, ...] = ()
    """For a mismatch, the source's canonical words, sorted."""
    twins: tuple[str, ...] = ()
    """For an exclusion, the names of the identical files that were to stay."""
    copy_of: str = ""
    """For a duplicate, or an exclusion because of one, the other picture."""

    # How a learner came by it.
    at_random: bool = False
    """Whether the question was drawn at random, which makes its answer a fair test of the learner."""
    guess: bool = False
    """On such a test, the answer that the learner expected."""
    pointed: bool = False
    """Whether the person drew the mask unasked."""

    # For auditors. Two answers that differ only here are the same answer.
    by: str = field(default="", compare=False)
    time: str = field(default="", compare=False)
    """ISO 8601, in UTC. The log fills in `by` and `time` where `time` is empty."""
    note: str = field(default="", compare=False)
    origin: str = field(default="", compare=False)
    """Digests of the row of a file that it was taken from and of its verdict, so that it is taken once."""

    @property
    def question(self) -> tuple[object, ...]:
        """What was asked. Identical twins share answers, except on which one stays or on unlike tag sets."""
        which = self.image if self.about in ("exclude", "duplicate") else ""
        part = self.box, self.occurrence, self.phrase, self.amount, self.mask
        return self.about, self.picture, which, word_key(self.word), self.spellings, self.tag_set, *part

    def overlaps(self, other: "Answer") -> bool:
        """Whether both decide the same thing, perhaps under different spellings."""
        if self.about == other.about == "tag" and self.picture == other.picture:
            return not {word_key(self.word), *self.spellings}.isdisjoint(
                {word_key(other.word), *other.spellings}
            )
        return self.question == other.question


class Entry(NamedTuple):
    """An answer in a project's log, with its action and what became of it."""

    action: int
    answer: Answer
    undone: bool
    undone_time: str
    undone_by: str


def merged_words(answers: Iterable[Answer], canonical: Callable[[str], str] = word_key) -> dict[str, str]:
    """The spelling that takes each canonical word's place, after the merges among `answers`."""
    latest: dict[str, Answer] = {}
    for answer in answers:
        if answer.about == "merge":
            latest.pop(canonical(answer.word), None)
            latest[canonical(answer.word)] = answer
    merged: dict[str, str] = {}
    for old, answer in latest.items():
        if answer.yes:
            new = merged.get(canonical(answer.replacement), answer.replacement)
            new = answer.replacement if canonical(new) == old else new  # A merge back reverses the first.
            merged = {word: new if canonical(into) == old else into for word, into in merged.items()}
            merged[old] = new
    return merged


def other_spellings(
    word: str, merged: Mapping[str, str], canonical: Callable[[str], str] = word_key
) -> tuple[str, ...]:
    """The canonical words that `merged` makes one with `word`."""
    key = canonical(word)
    head = canonical(merged.get(key, word))
    return tuple(sorted({head, *(old for old, new in merged.items() if canonical(new) == head)} - {key}))


def from_format_1(old: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The fields of answers of format 1, oldest first, as they are now.

    That format had one `text` for six things, and did not say which spellings were merged at the time.
    """
    merges: list[Answer] = []
    merged: dict[str, str] = {}
    for fields in old:
        about, word = fields.get("about", ""), fields.get("word", "")
        new = {name: value for name, value in fields.items() if name != "text"}
        new |= _unpacked(about, fields["text"]) if fields.get("text") else {}
        if about == "tag":
            new["spellings"] = other_spellings(word, merged)
        elif about == "merge" and not fields.get("undone"):
            into = new.get("replacement", "")
            merges.append(Answer(about="merge", yes=bool(fields.get("yes")), word=word, replacement=into))
            merged = merged_words(merges)
        yield new


def _unpacked(about: str, text: str) -> dict[str, Any]:
    if about == "concept":
        return {"guess": text == "guessed yes", "pointed": text == "pointed"}
    if about in ("mismatch", "exclude"):
        return {"tag_set" if about == "mismatch" else "twins": tuple(text.split("\n"))}
    return {"description" if about == "description" else "replacement": text}


def pack_mask(mask: Bools) -> str:
    """A 2-D mask as one short word of text: its height, width and compressed bits."""
    bits = base64.urlsafe_b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()
    return f"{mask.shape[0]}x{mask.shape[1]}:{bits}"


def unpack_mask(text: str) -> Bools:
    """The inverse of `pack_mask`. Raises `ValueError` on any other text."""
    shape, bits = text.split(":")
    height, width = map(int, shape.split("x"))
    if not (0 < height <= MAX_MASK_SIDE and 0 < width <= MAX_MASK_SIDE):
        raise ValueError(f"a mask's sides must be from 1 to {MAX_MASK_SIDE}")
    try:
        packed = zlib.decompressobj().decompress(base64.urlsafe_b64decode(bits), height * width // 8 + 1)
    except zlib.error as error:
        raise ValueError("the mask's bits are damaged") from error
    return np.unpackbits(np.frombuffer(packed, np.uint8))[: height * width].reshape(height, width) > 0
