"""The shape of a finished check, as this layer reads it."""

from collections.abc import Sequence
from typing import Any, Protocol

from bagwise.checking.copies import Copies
from bagwise.checking.neighbours import Neighbours
from bagwise.checking.reliability import Reliability
from bagwise.checking.survey import Survey as NeighbourGraph
from bagwise.core.arrays import Bools
from bagwise.core.tags import Tagging
from bagwise.findings.claims import Claims
from bagwise.findings.inputs import Answered, NamedImages

Scores = TagChecker = Any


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
    def labels(self) -> Sequence[str]: ...

    @property
    def checker(self) -> TagChecker | None: ...

    @property
    def reused(self) -> Copies | None: ...

    @property
    def has_reference(self) -> bool: ...
