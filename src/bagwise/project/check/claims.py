"""A collection's tags as a matrix, and the way back to the user's spellings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import translate
from functools import cached_property
from typing import Self

import numpy as np

from bagwise.checking.inputs import TagMatrix
from bagwise.core.arrays import Bools, Ints
from bagwise.core.tags import Tagging, Vocabulary
from bagwise.core.words import word_key
from bagwise.project.corrections import Corrections


@dataclass(frozen=True, kw_only=True, eq=False)
class Claims:
    """A word is a column of the matrix. Several spellings, or several codes, may be one word."""

    vocabulary: Vocabulary
    spellings: list[str]
    image: Ints
    """Per tag, the image's position."""
    spelling: Ints
    """Per tag."""
    tagged: Bools
    """Per image: whether its tag set is known."""
    views: Ints
    """Per image: the first view of its consignment, or itself."""
    words: list[str]
    word_of_spelling: Ints

    @classmethod
    def of(
        cls, names: Sequence[str], tagging: Tagging, corrections: Corrections, *, ignore: Sequence[str] = ()
    ) -> Self:
        """The tags as they stand after the answers. Words that match a pattern in `ignore` are left out."""
        vocabulary, tag_sets = tagging.vocabulary, corrections.tag_sets
        ignored = re.compile("|".join(translate(word_key(pattern)) for pattern in ignore) or "(?!)")
        spellings = sorted(
            spelling
            for spelling in {tag for name in names for tag in tag_sets.get(name, ())}
            if vocabulary.canonical(spelling) not in corrections.ignored
            and not ignored.match(word_key(spelling))
        )
        number = {spelling: place for place, spelling in enumerate(spellings)}
        sizes = np.array([len(tag_sets.get(name, ())) for name in names], int)
        spelling = np.array(
            [number.get(tag, -1) for name in names for tag in tag_sets.get(name, ())], np.int32
        )
        image = np.arange(len(names), dtype=np.int32).repeat(sizes)[spelling >= 0]
        claims_nothing = np.array([tagging.tag_sets.get(name) == () for name in names])
        first: dict[str, int] = {}
        views = [
            first.setdefault(tagging.consignments[name], at) if name in tagging.consignments else at
            for at, name in enumerate(names)
        ]
        claims = cls(
            vocabulary=vocabulary,
            spellings=spellings,
            image=image,
            spelling=spelling[spelling >= 0],
            tagged=(np.bincount(image, minlength=len(names)) > 0) | claims_nothing,
            views=np.array(views),
            words=spellings,
            word_of_spelling=np.arange(len(spellings)),
        )
        return claims.judged_as(list(map(vocabulary.canonical, spellings)))

    def judged_as(self, levels: Sequence[str], *, after: Sequence[str] = ()) -> Self:
        """With each word replaced by its entry in `levels`. The words `after` come first, used or not."""
        words = [*after, *sorted(set(levels) - set(after))]
        column = {word: place for place, word in enumerate(words)}
        columns = np.array([column[level] for level in levels], int)
        return replace(self, words=words, word_of_spelling=columns[self.word_of_spelling])

    @cached_property
    def word(self) -> Ints:
        """Per tag."""
        return self.word_of_spelling[self.spelling]

    @cached_property
    def matrix(self) -> TagMatrix:
        ones = np.ones(len(self.image), np.float32)
        matrix = TagMatrix(
            (ones, (self.image, self.word.astype(np.int32))), shape=(len(self.tagged), len(self.words))
        )
        matrix.data[:] = 1  # Two spellings on one image are one claim.
        return matrix

    @cached_property
    def cell(self) -> Ints:
        """Per tag, its place among the matrix's entries."""
        return np.unique(self.image * np.int64(len(self.words)) + self.word, return_inverse=True)[1]

    @cached_property
    def labels(self) -> list[str]:
        """Per word, its commonest spelling."""
        labels = list(self.words)
        for spelling in np.argsort(np.bincount(self.spelling, minlength=len(self.spellings)), kind="stable"):
            labels[self.word_of_spelling[spelling]] = self.spellings[spelling]
        return labels

    @cached_property
    def phrases(self) -> list[str]:
        """Per word, the text that says what it means."""
        meaning = self.vocabulary.meaning
        members = np.bincount(self.word_of_spelling, minlength=len(self.words))
        return [
            (meaning(word) if count > 1 else "") or meaning(label) or word_key(label)
            for word, label, count in zip(self.words, self.labels, members, strict=True)
        ]

    def column(self, spelling: str) -> int:
        """The word under which a spelling is judged, or −1."""
        return next(
            (self._columns[key] for key in self.vocabulary.lineage(spelling) if key in self._columns), -1
        )

    def tags(self, position: int) -> tuple[str, ...]:
        own = slice(*np.searchsorted(self.image, np.array([position, position + 1], self.image.dtype)))
        return tuple(self.spellings[spelling] for spelling in self.spelling[own])

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}
