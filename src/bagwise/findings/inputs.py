"""What this layer reads of a check. The project's own records have these shapes."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import Protocol

from bagwise.checking.inputs import Images
from bagwise.core.arrays import Ints
from bagwise.core.tags import TagSets


class NamedImages(Images, Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    @property
    def thumbnail_lengths(self) -> Ints: ...

    def __contains__(self, name: str) -> bool: ...

    def position(self, name: str) -> int: ...

    def labels(self, position: int) -> Ints | None: ...

    def thumbnail(self, position: int) -> bytes: ...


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

    def tags(self, image: str) -> Sequence[str]: ...
