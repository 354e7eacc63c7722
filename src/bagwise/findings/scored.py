"""The shape of a finished check, as this layer reads it."""

from typing import Protocol

from bagwise.checking.checker import TagChecker
from bagwise.checking.classifier import Reliability
from bagwise.checking.duplicates import Copies, NeighbourGraph
from bagwise.checking.embedding import Neighbours
from bagwise.checking.scores import Scores
from bagwise.core.arrays import Bools, Ints
from bagwise.core.encoded import Images
from bagwise.core.tags import Tagging
from bagwise.findings.claims import Answered, Claims


class NamedImages(Images, Protocol):
    @property
    def names(self) -> list[str]: ...

    @property
    def thumbnail_lengths(self) -> Ints: ...

    def __contains__(self, name: str) -> bool: ...

    def position(self, name: str) -> int: ...

    def labels(self, position: int) -> Ints | None: ...

    def thumbnail(self, position: int) -> bytes: ...


class Tagged(Protocol):
    @property
    def collection(self) -> NamedImages: ...

    @property
    def tagging(self) -> Tagging: ...

    @property
    def corrections(self) -> Answered: ...

    @property
    def claims(self) -> Claims: ...


class Scored(Protocol):
    """`project.check.result.CheckResult` says what each of these is."""

    @property
    def checked(self) -> Tagged: ...

    @property
    def basis(self) -> Tagged: ...

    @property
    def graph(self) -> NeighbourGraph: ...

    @property
    def basis_graph(self) -> NeighbourGraph: ...

    @property
    def near(self) -> Neighbours: ...

    @property
    def scores(self) -> Scores: ...

    @property
    def reliability(self) -> Reliability: ...

    @property
    def grounded(self) -> Bools: ...

    @property
    def judged(self) -> Bools: ...

    @property
    def labels(self) -> list[str]: ...

    @property
    def checker(self) -> TagChecker | None: ...

    @property
    def reused(self) -> Copies | None: ...

    @property
    def has_reference(self) -> bool: ...
