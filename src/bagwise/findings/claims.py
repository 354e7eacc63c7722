"""A collection's tags as a matrix, and the way back to the user's spellings."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from typing import Protocol, Self

import numpy as np

from bagwise.core.arrays import Bools, Ints
from bagwise.core.findings import Finding
from bagwise.core.sparse import TagMatrix
from bagwise.core.tags import Annotation, Tagging, TagSets, Vocabulary
from bagwise.core.words import word_key


class Answered(Protocol):
    """What a person's answers mean now. Words are canonical."""

    @property
    def tag_sets(self) -> TagSets: ...

    @property
    def verdicts(self) -> Mapping[tuple[str, str], bool]: ...

    @property
    def settled(self) -> Collection[tuple[str, str]]: ...

    @property
    def conflicts(self) -> Collection[tuple[str, str]]: ...

    @property
    def ignored(self) -> Set[str]: ...

    @property
    def merged(self) -> Collection[str]: ...

    @property
    def objects(self) -> Mapping[str, Sequence[Annotation]]: ...

    @property
    def touched(self) -> Collection[str]: ...

    def tags(self, image: str) -> Sequence[str]: ...

    def settles(self, finding: Finding) -> bool: ...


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
        cls, names: Sequence[str], tagging: Tagging, corrections: Answered, *, ignore: Sequence[str] = ()
    ) -> Self:
        """The tags as they stand after the answers. Words that match a pattern in `ignore` are left out."""
        tag_sets = [corrections.tag_sets.get(name, ()) for name in names]
        tags = list(chain.from_iterable(tag_sets))
        spellings = sorted(_not_ignored(set(tags), tagging.vocabulary, corrections, ignore))
        numbers = {spelling: number for number, spelling in enumerate(spellings)}
        spelling = np.array([numbers.get(tag, -1) for tag in tags], np.int32)
        image = np.arange(len(names), dtype=np.int32).repeat(list(map(len, tag_sets)))
        image, spelling = image[spelling >= 0], spelling[spelling >= 0]
        claims_nothing = np.array([tagging.tag_sets.get(name) == () for name in names])
        return cls(
            vocabulary=tagging.vocabulary,
            spellings=spellings,
            image=image,
            spelling=spelling,
            tagged=(np.bincount(image, minlength=len(names)) > 0) | claims_nothing,
            views=_first_views(names, tagging.consignments),
            words=spellings,
            word_of_spelling=np.arange(len(spellings)),
        ).read_with(tagging.vocabulary)

    def read_with(self, vocabulary: Vocabulary) -> Self:
        """With one word for all the spellings that `vocabulary` takes for the same."""
        one_each = np.arange(len(self.spellings))
        as_spelled = replace(self, vocabulary=vocabulary, words=self.spellings, word_of_spelling=one_each)
        return as_spelled.judged_as([vocabulary.canonical(spelling) for spelling in self.spellings])

    def judged_as(self, levels: Sequence[str], *, after: Sequence[str] = ()) -> Self:
        """With each word replaced by its entry in `levels`. The words `after` come first, used or not."""
        words = [*after, *sorted(set(levels) - set(after))]
        columns = {word: column for column, word in enumerate(words)}
        moved_to = np.array([columns[level] for level in levels], int)
        return replace(self, words=words, word_of_spelling=moved_to[self.word_of_spelling])

    @cached_property
    def word(self) -> Ints:
        """Per tag."""
        return self.word_of_spelling[self.spelling]

    @cached_property
    def matrix(self) -> TagMatrix:
        ones, places = np.ones(len(self.image), np.float32), (self.image, self.word.astype(np.int32))
        matrix = TagMatrix((ones, places), shape=(len(self.tagged), len(self.words)))
        matrix.data[:] = 1  # Two spellings on one image are one claim.
        return matrix

    @cached_property
    def cell(self) -> Ints:
        """Per tag, its place among the matrix's entries."""
        return np.unique(self.image * np.int64(len(self.words)) + self.word, return_inverse=True)[1]

    @cached_property
    def labels(self) -> list[str]:
        """Per word, its commonest spelling."""
        labels, uses = list(self.words), np.bincount(self.spelling, minlength=len(self.spellings))
        for spelling in np.argsort(uses, kind="stable"):
            labels[self.word_of_spelling[spelling]] = self.spellings[spelling]
        return labels

    @cached_property
    def phrases(self) -> list[str]:
        """Per word, the text that says what it means. A parent that stands for one code takes that code's."""
        members: list[set[str]] = [set() for _ in self.words]
        for spelling, word in zip(self.spellings, self.word_of_spelling, strict=True):
            members[word].add(self.vocabulary.canonical(spelling))
        meaning = self.vocabulary.meaning
        return [
            (meaning(word) if len(codes) > 1 else "") or meaning(label) or word_key(label)
            for word, label, codes in zip(self.words, self.labels, members, strict=True)
        ]

    @cached_property
    def hierarchy(self) -> set[str]:
        """Everything that has a parent or is one."""
        return {*self.vocabulary.parents, *self.vocabulary.parents.values()}

    def column(self, spelling: str) -> int:
        """The word under which a spelling is judged, or −1."""
        for level in self.vocabulary.lineage(spelling):
            if level in self._columns:
                return self._columns[level]
        return -1

    def tags(self, position: int) -> tuple[str, ...]:
        start, stop = np.searchsorted(self.image, np.array([position, position + 1], self.image.dtype))
        return tuple(self.spellings[spelling] for spelling in self.spelling[start:stop])

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}


def _not_ignored(
    spellings: set[str], vocabulary: Vocabulary, corrections: Answered, patterns: Sequence[str]
) -> list[str]:
    """A pattern may match a code as it is spelled, or as bare digits."""
    patterns = [word_key(pattern) for pattern in patterns]

    def is_ignored(spelling: str) -> bool:
        word = vocabulary.canonical(spelling)
        matches = (fnmatchcase(form, pattern) for pattern in patterns for form in (word, word_key(spelling)))
        return word in corrections.ignored or word in patterns or any(matches)

    return [spelling for spelling in spellings if not is_ignored(spelling)]


def _first_views(names: Sequence[str], consignments: dict[str, str]) -> Ints:
    views, first = np.arange(len(names)), dict[str, int]()
    for position, name in enumerate(names if consignments else ()):
        if name in consignments:
            views[position] = first.setdefault(consignments[name], position)
    return views
