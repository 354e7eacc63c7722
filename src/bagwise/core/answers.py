"""A person's verdicts. They cannot be recomputed, so all of them are one plain record."""

import base64
import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.words import word_key

MAX_MASK_SIDE = 4096

Subject = Literal[
    "tag", "concept", "exclude", "mismatch", "unusual", "duplicate", "merge", "ignore", "description"
]


@dataclass(frozen=True, kw_only=True)
class Answer:
    """One verdict. A later one on the same question takes its place; none overwrites a tag.

    | `about` | `yes` means |
    | --- | --- |
    | tag | `word` applies to the image |
    | concept | the image, or the region in `mask`, shows the concept `word` |
    | exclude | leave the image out of checks and exports |
    | mismatch, unusual, duplicate | that finding on the image is right |
    | merge | `word` is another spelling of `text` |
    | ignore | `word` cannot be seen, so it is not judged |
    | description | the concept `word` is described by `text` |
    """

    about: Subject
    yes: bool
    image: str = ""
    """The image's name when it was answered. The answer follows `picture`, wherever that moves."""
    picture: str = ""
    """The fingerprint of the image's content."""
    word: str = ""
    text: str = ""
    """Also a removed tag's replacement, the tag set of a mismatch, or the twins of an excluded image.
    For a concept: "guessed yes" or "guessed no" on a test, or "pointed" for a click or a box.
    """
    mask: str = ""
    """A region, from `pack_mask`; empty for the whole image."""
    claimed: bool = False
    """Whether the source claimed `word` at the time, so that a later edit there shows as a conflict."""
    at_random: bool = False
    """Whether the question was drawn at random, which makes its answer a fair test of a learner."""

    @property
    def question(self) -> tuple[str, ...]:
        """What was asked. Identical twins share answers, except on which one stays or on unlike tag sets."""
        which = {"exclude": self.image, "duplicate": self.image, "mismatch": self.text}.get(self.about, "")
        return self.about, self.picture, which, word_key(self.word), self.mask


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
