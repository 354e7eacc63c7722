"""Looking up pairs of an image and a word among others."""

from collections.abc import Iterable

import numpy as np

from bagwise.core.arrays import Bools, Ints
from bagwise.project.check.dossier import Dossier


def pair_keys(image: Ints, word: Ints) -> Ints:
    """One number for each pair. A word may be −1, for none."""
    return (image.astype(np.int64) << 32) + word


def is_among(image: Ints, word: Ints, pairs: tuple[Ints, Ints]) -> Bools:
    return np.isin(pair_keys(image, word), pair_keys(*pairs))


def numbered(dossier: Dossier, pairs: Iterable[tuple[str, str]]) -> tuple[Ints, Ints]:
    """The positions and words of those (image name, spelling) pairs that the check knows."""
    collection, column = dossier.collection, dossier.claims.column
    numbers = [(collection.position(image), column(word)) for image, word in pairs if image in collection]
    image, word = np.array(numbers, int).reshape(-1, 2).T
    return image[word >= 0], word[word >= 0]
