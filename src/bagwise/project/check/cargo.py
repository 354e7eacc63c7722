"""The check of cargo: amounts, goods that no manifest explains, and which consignments to open."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from bagwise.checking.cargo.model import Cargo, strongest
from bagwise.checking.cargo.risk import ENOUGH_FOR_A_TAIL, LOG_ODDS, Tail
from bagwise.core.arrays import Floats
from bagwise.core.findings import Consignment, Finding, Section
from bagwise.core.parallel import one_blas_thread
from bagwise.core.tags import Tagging
from bagwise.findings.cargo.amounts import DeclaredAmounts
from bagwise.findings.cargo.consignments import Cut, choose_cut, list_consignments
from bagwise.findings.cargo.goods import GoodsFindings, Sighting
from bagwise.findings.cargo.section import CargoRows
from bagwise.findings.rows import THRESHOLD
from bagwise.formats.atomic import write_atomically
from bagwise.formats.findings import refuse_unless_csv
from bagwise.formats.guard import refuse_overwrite
from bagwise.formats.tables.delimited import write_rows
from bagwise.project.check.cargo_archive import Archive
from bagwise.project.check.cargo_watch import Watch, descriptions
from bagwise.project.check.reference import Reference
from bagwise.project.check.result import CheckResult
from bagwise.project.corrections import Corrections
from bagwise.project.workspace import Workspace


class ConsignmentList(list[Consignment]):
    """Those to open come first."""

    def __init__(self, consignments: Iterable[Consignment], cut: Cut, sources: Sequence[Tagging]) -> None:
        super().__init__(consignments)
        self.cut, self.remark, self.too_small = cut
        self._sources = sources

    def to_csv(self, path: PathLike[str] | str) -> None:
        refuse_unless_csv(path)
        refuse_overwrite([path], *self._sources)
        rows = ((name, str(risk), "yes" if is_open else "no", why) for name, risk, is_open, why, _ in self)
        with write_atomically(path) as draft:
            write_rows(draft, [Consignment._fields[:4], *rows])


@dataclass(frozen=True, kw_only=True)
class CargoCheck:
    result: CheckResult
    section: Section
    rows: CargoRows
    honest: Floats | None
    """The risks of the reference's own consignments."""
    threshold: float

    def consignments(
        self, unanswered: Iterable[Finding], *, false_alarms: float | None = None
    ) -> ConsignmentList:
        """From all the findings of the check that no answer has settled."""
        checked, cut = (
            self.result.checked,
            choose_cut(self.honest, false_alarms=false_alarms, threshold=self.threshold),
        )
        # An odd image's rank is no probability. Goods that are left over come in by their sightings.
        doubts = [*(finding for finding in unanswered if finding.finding != "unusual"), *self.rows.doubts()]
        corrected = _found_false(checked.corrections)
        lines = list_consignments(
            checked, doubts, cut=cut.risk, watched=self.rows.watched, corrected=corrected
        )
        return ConsignmentList(lines, cut, [checked.tagging, self.result.basis.tagging])


def check_cargo(
    workspace: Workspace,
    result: CheckResult,
    reference: Reference | None,
    *,
    watch_for: Sequence[str] = (),
    threshold: float = THRESHOLD,
) -> CargoCheck:
    """`result` must have words. Without a manifest, each image is a consignment."""
    checked, trusted = result.checked, result.basis.claims
    amounts = DeclaredAmounts.of(checked, checked.corrections.amounts)
    with one_blas_thread():
        archive = Archive.of(result, reference)
        model, honest = archive.model, archive.risks.copy()
        cargo = _new_cargo(result, amounts, archive) if result.has_reference else archive.cargo
        leftover, estimates = model.inspect(cargo) if result.has_reference else model.archive
        homes = [workspace, reference.workspace] if reference else [workspace]
        watches = {word: Watch.of(word, homes, result, model) for word in watch_for}
        goods = GoodsFindings(
            result=result,
            model=model,
            cargo=cargo,
            leftover=leftover,
            threshold=threshold,
            describe=lambda: descriptions(result, model, watches.values()),
        )
        sightings, tails = list(goods.unexplained()), {"Unknown goods": model.tail}
        for word, watch in watches.items():
            found, tails[f"“{word}”"] = _watch(watch, goods, archive, honest)
            sightings += found
    rows = CargoRows(goods, sightings, checked.corrections.settles)
    return CargoCheck(
        result=result,
        section=rows.section(amounts.findings(result, estimates), _remarks(result, tails)),
        rows=rows,
        honest=honest[np.unique(trusted.views[trusted.tagged])] if result.has_reference else None,
        threshold=threshold,
    )


def _new_cargo(result: CheckResult, amounts: DeclaredAmounts, archive: Archive) -> Cargo:
    assert result.checker is not None
    return Cargo(
        scans=result.checked.collection,
        tags=result.checked.claims.matrix,
        texts=result.checked.words(result.checker.data_.words).looks,
        consignments=result.checked.claims.views,
        groups=np.full(len(result.checked.collection), -1),
        declared=amounts.rows(archive.series),
    )


def _watch(
    watch: Watch, goods: GoodsFindings, archive: Archive, honest: Floats
) -> tuple[list[Sighting], Tail]:
    """The archive is searched too, to learn what score is usual. Its false alarms are added to `honest`."""
    result, scores = goods.result, watch.scores(goods.cargo, goods.leftover)
    if watch.identity not in archive.watched:
        own = watch.scores(archive.cargo, archive.model.archive.leftover) if result.has_reference else scores
        archive.watched[watch.identity] = strongest(own)
    usual, trusted = archive.watched[watch.identity], result.basis.claims
    known_as = watch.known_as(trusted, usual)
    without = ~watch.is_declared(trusted, known_as)
    tail = Tail.of(usual[without], trusted=result.has_reference) if watch.text else LOG_ODDS
    np.maximum.at(honest, trusted.views[without], tail.probability(usual[without]))
    doubts, declared = tail.probability(strongest(scores)), watch.is_declared(result.checked.claims, known_as)
    return list(goods.watched(watch.tag, scores, doubts, declared)), tail


def _remarks(result: CheckResult, tails: dict[str, Tail]) -> list[str]:
    """On what was not looked at."""
    remarks = []
    if unsought := [goods for goods, tail in tails.items() if np.isinf(tail.start)]:
        remarks.append(
            f"{' and '.join(unsought)} could not be looked for: that takes {ENOUGH_FOR_A_TAIL} scans to "
            "compare with."
        )
    if result.is_cargo and not result.checked.tagging.amounts:
        remarks.append("Amounts are not checked, since the manifest gives no quantities.")
    return remarks


def _found_false(corrections: Corrections) -> set[str]:
    """The scans whose manifest a person has corrected."""
    tag_sets, canonical = corrections.tagging.tag_sets, corrections.tagging.vocabulary.canonical
    changed = {
        image
        for (image, word), applies in corrections.verdicts.items()
        if applies != (word in map(canonical, tag_sets.get(image, ())))
    }
    return changed.union(
        (image for image, _ in corrections.new_amounts), (each.image for each in corrections.unmended)
    )
