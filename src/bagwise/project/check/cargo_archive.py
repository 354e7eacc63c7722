"""What the check of cargo learns from an archive. A reference is fitted once, and kept in its cache."""

import logging
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from bagwise.checking.cargo.model import Cargo, CargoModel, strongest
from bagwise.checking.cargo.risk import tag_risks
from bagwise.checking.classifier import JUDGEABLE
from bagwise.core.arrays import Floats
from bagwise.findings.cargo.amounts import DeclaredAmounts, Series
from bagwise.images.fingerprint import digest
from bagwise.project.check.reference import Reference
from bagwise.project.check.result import CheckResult
from bagwise.project.check.tagged import TaggedCollection
from bagwise.store.snapshot import load_snapshot, save_snapshot

log = logging.getLogger(__name__)

FIT_VERSION = 4
"""Raise this when the same archive would be fitted differently."""

_loaded: WeakKeyDictionary[TaggedCollection, "Archive"] = WeakKeyDictionary()
"""For as long as a reference stays as it is in this process."""


@dataclass(frozen=True)
class Archive:
    cargo: Cargo
    series: list[Series]
    model: CargoModel
    risks: Floats
    """At each consignment's first view: its risk, had it been a new one."""
    watched: dict[object, Floats] = field(default_factory=dict)
    """Its scans' scores for the goods that have been watched for."""

    @classmethod
    def of(cls, result: CheckResult, reference: Reference | None) -> "Archive":
        """Without a reference, the checked scans are their own archive."""
        if archive := _loaded.get(result.basis):
            return archive
        assert result.checker is not None
        basis, checker = result.basis, result.checker
        amounts = DeclaredAmounts.of(basis, basis.corrections.amounts)
        series = amounts.series
        cargo = Cargo(
            scans=basis.collection,
            tags=basis.claims.matrix,
            texts=checker.data_.words.looks,
            consignments=basis.claims.views,
            groups=result.basis_graph.groups,
            declared=amounts.rows(series),
        )
        model = (
            _cached_fit(cargo, reference)
            if reference
            else CargoModel.fit(cargo, trusted=result.has_reference)
        )
        sets_judged = result.reliability.of_sets >= JUDGEABLE
        risks = tag_risks(checker.scores_, cargo.consignments, result.judged, sets_judged=sets_judged)
        np.maximum.at(risks, cargo.consignments, model.tail.probability(strongest(model.archive.leftover)))
        np.fmax.at(risks, cargo.declared.consignment, model.archive.amounts.probability)
        _loaded[basis] = archive = cls(cargo, series, model, risks)
        return archive


def _cached_fit(cargo: Cargo, reference: Reference) -> CargoModel:
    path = reference.workspace.cache.folder / "cargo.npz"
    depends_on = f"{FIT_VERSION} {reference.fitted()[1].key}".encode()
    key = digest(depends_on, *(column.tobytes() for column in cargo.declared))
    if (model := load_snapshot(path, CargoModel, key=key)) is None:
        log.info("Learning where goods lie in the reference's scans, once.")
        save_snapshot(path, model := CargoModel.fit(cargo, trusted=True), key=key)
    return model
