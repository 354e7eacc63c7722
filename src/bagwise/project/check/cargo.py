"""The check of cargo: amounts, goods that no manifest explains, and which consignments to open."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from bagwise.checking.cargo.model import Cargo, strongest
from bagwise.checking.cargo.risk import ENOUGH_FOR_A_TAIL, Tail
from bagwise.core.findings import Consignment, Explanation, Finding, Section
from bagwise.core.parallel import one_blas_thread
from bagwise.core.tags import Box, Tagging
from bagwise.findings.cargo.amounts import DeclaredAmounts
from bagwise.findings.cargo.consignments import Cut, choose_cut, list_consignments
from bagwise.findings.cargo.goods import LISTED, GoodsFindings, Sighting
from bagwise.findings.explain import carriers, explain_image
from bagwise.findings.reasons import SETTLED
from bagwise.findings.rows import THRESHOLD, Cause
from bagwise.formats.atomic import write_atomically
from bagwise.formats.guard import refuse_overwrite
from bagwise.formats.tables.delimited import write_rows
from bagwise.project.check.cargo_archive import Archive
from bagwise.project.check.cargo_watch import Watch, descriptions
from bagwise.project.check.reference import Reference
from bagwise.project.check.result import CheckResult
from bagwise.project.workspace import Workspace


class ConsignmentList(list[Consignment]):
    """Those to open come first."""

    def __init__(self, consignments: Iterable[Consignment], cut: Cut, sources: Sequence[Tagging]) -> None:
        super().__init__(consignments)
        self.cut, self.remark, self.too_small = cut
        self._sources = sources

    def to_csv(self, path: PathLike[str] | str) -> None:
        refuse_overwrite([path], *self._sources)
        rows = (
            (line.consignment, f"{line.risk:.6g}", "yes" if line.open else "no", line.reason) for line in self
        )
        with write_atomically(path) as draft:
            write_rows(draft, [Consignment._fields[:4], *rows])


def check_cargo(
    workspace: Workspace,
    result: CheckResult,
    reference: Reference | None,
    *,
    watch_for: Sequence[str] = (),
    threshold: float = THRESHOLD,
) -> "CargoCheck":
    """`result` must have words. Without a manifest, each image is a consignment."""
    with one_blas_thread():
        archive = Archive.of(result, reference)
        watches = [Watch.of(word, workspace, result, archive.model) for word in dict.fromkeys(watch_for)]
        return CargoCheck(result, archive, watches, threshold)


class CargoCheck:
    def __init__(
        self, result: CheckResult, archive: Archive, watches: Sequence[Watch], threshold: float
    ) -> None:
        self._result, self._archive, self._threshold, self._honest = (
            result,
            archive,
            threshold,
            archive.risks.copy(),
        )
        checked, model = result.checked, archive.model
        amounts = DeclaredAmounts.of(checked, checked.corrections.amounts)
        cargo = self._new_cargo(amounts) if result.has_reference else archive.cargo
        leftover, estimates = model.inspect(cargo) if result.has_reference else model.archive
        self._goods = GoodsFindings(
            result=result,
            model=model,
            cargo=cargo,
            leftover=leftover,
            describe=lambda: descriptions(result, model),
        )
        self._views = defaultdict[int, list[str]](list)
        for name, first in zip(checked.collection.names, cargo.consignments.tolist(), strict=True):
            self._views[first].append(name)

        watched = [sighting for watch in watches for sighting in self._watch(watch)]
        sightings = [*self._goods.unexplained(), *watched]
        self._sightings = [sighting for sighting in sightings if not self._is_settled(sighting)]
        self._places = {sighting.finding[:3]: sighting.place for sighting in sightings if sighting.place}
        self._watched = {
            row[1:3]
            for each in watched
            if each.finding.probability >= LISTED
            for row in self._on_each_view(each)
        }
        rows = [*amounts.findings(result, estimates), *self._listed(sightings)]
        answered = {row: _answered(row) for row in rows if checked.corrections.settles(row)}
        self.section = Section(
            findings=[answered.get(row, row) for row in rows],
            explain=self._explain,
            place=self._place,
            remarks=self._remarks(),
            answered=set(answered.values()),
            urgent={
                row
                for row in rows
                if row.finding == "unusual" or (row.finding == "missing" and row[1:3] in self._watched)
            },
        )

    def consignments(
        self, unanswered: Iterable[Finding], *, false_alarms: float | None = None
    ) -> ConsignmentList:
        """From all the findings of the check that no answer has settled."""
        result, views = self._result, self._result.basis.claims.views
        honest = self._honest[np.unique(views[result.basis.claims.tagged])] if result.has_reference else None
        cut = choose_cut(honest, false_alarms=false_alarms, threshold=self._threshold)
        # An odd image's rank is no probability. Goods that are left over come in by their sightings.
        doubts = [finding for finding in unanswered if finding.finding != "unusual"]
        doubts += [self._at_threshold(sighting.finding) for sighting in self._sightings]
        lines = list_consignments(
            result.checked, doubts, cut=cut.risk, watched=self._watched, corrected=self._corrected()
        )
        return ConsignmentList(lines, cut, [result.checked.tagging, result.basis.tagging])

    def _new_cargo(self, amounts: DeclaredAmounts) -> Cargo:
        checked, checker = self._result.checked, self._result.checker
        assert checker is not None
        return Cargo(
            scans=checked.collection,
            tags=checked.claims.matrix,
            texts=checked.words(checker.data_.words.vectors).looks,
            consignments=checked.claims.views,
            groups=np.full(len(checked.collection), -1),
            declared=amounts.rows(self._archive.series),
        )

    def _watch(self, watch: Watch) -> Iterable[Sighting]:
        """The archive is searched too: to know what score is usual, and to count its false alarms."""
        archive, goods, basis = self._archive, self._goods, self._result.basis
        scores = watch.scores(goods.cargo, goods.leftover)
        if watch.identity not in archive.watched:
            own = (
                watch.scores(archive.cargo, archive.model.archive.leftover)
                if self._result.has_reference
                else scores
            )
            archive.watched[watch.identity] = strongest(own)
        without = ~watch.is_declared(basis)
        tail = Tail.of(usual := archive.watched[watch.identity][without], trusted=self._result.has_reference)
        np.maximum.at(self._honest, basis.claims.views[without], tail.probability(usual))
        return goods.watched(
            watch.tag, scores, tail.probability(strongest(scores)), watch.is_declared(self._result.checked)
        )

    def _listed(self, sightings: Sequence[Sighting]) -> list[Finding]:
        """A row on each view. Of two sightings of one word the later is kept, with the higher probability."""
        claims, candidates = self._result.checked.claims, self._result.scores.candidates
        candidates = candidates.take(self._result.judged[candidates.word])
        doubts = defaultdict[tuple[int, int | str], float](float)
        for first, word, doubt in zip(
            claims.views[candidates.image].tolist(),
            candidates.word.tolist(),
            candidates.probability.tolist(),
            strict=True,
        ):
            doubts[first, word] = max(doubts[first, word], doubt)
        kept = {}
        for sighting in sightings:
            finding, word = sighting.finding, claims.column(sighting.finding.tag)
            if finding.probability >= LISTED and (claims.tagged[sighting.scan] or finding.tag):
                case = int(claims.views[sighting.scan]), word if word >= 0 else finding.tag
                doubts[case] = max(doubts[case], finding.probability)
                if finding.flagged == "yes" or finding.probability == doubts[case]:
                    kept[case] = sighting._replace(
                        finding=self._at_threshold(finding._replace(probability=doubts[case]))
                    )
        return [row for sighting in kept.values() for row in self._on_each_view(sighting)]

    def _on_each_view(self, sighting: Sighting) -> list[Finding]:
        """The view that shows the goods is to come first. An `unusual` scan is only that view."""
        finding, views = sighting.finding, self._views[int(self._goods.cargo.consignments[sighting.scan])]
        less = float(np.nextafter(finding.probability, 0))
        others = [finding._replace(image=view, probability=less) for view in views if view != finding.image]
        return [finding, *(others if finding.tag else ())]

    def _at_threshold(self, finding: Finding) -> Finding:
        return finding._replace(flagged="yes" if finding.probability > self._threshold else "no")

    def _is_settled(self, sighting: Sighting) -> bool:
        return any(map(self._result.checked.corrections.settles, self._on_each_view(sighting)))

    def _corrected(self) -> set[str]:
        """The scans whose manifest a person has found false."""
        tagging, corrections = self._result.checked.tagging, self._result.checked.corrections
        canonical = tagging.vocabulary.canonical
        return (
            {
                image
                for (image, word), applies in corrections.verdicts.items()
                if applies != (word in map(canonical, tagging.tag_sets.get(image, ())))
            }
            | {image for image, _ in corrections.new_amounts}
            | {target.image for target in corrections.unmended}
        )

    def _remarks(self) -> list[str]:
        result, remarks = self._result, []
        if np.isinf(self._archive.model.tail.start):
            remarks.append(
                f"Unknown and watched goods were not looked for: that takes {ENOUGH_FOR_A_TAIL} scans with "
                "manifests to learn from."
            )
        if result.is_cargo and not result.checked.tagging.amounts:
            remarks.append("Amounts are not checked, since the manifest gives no quantities.")
        return remarks

    def _explain(self, finding: Finding) -> Explanation:
        position = self._result.checked.collection.position(finding.image)
        explanation = explain_image(self._result, finding)
        return replace(
            explanation, carriers=carriers(self._result, finding.tag, position), place=self._place(finding)
        )

    def _place(self, finding: Finding) -> Box | None:
        """Around the goods that are undeclared or counted; for a false item, around what is there."""
        checked, goods = self._result.checked, self._goods
        if place := self._places.get(finding[:3]):
            return place
        if finding.finding == "wrong" and finding.flagged == "yes":
            instead = (place for (_, image, _), place in self._places.items() if image == finding.image)
            if place := next(instead, None):
                return place
        sought = finding.suggestion if finding.finding == "wrong" else finding.tag
        if not sought or (word := checked.claims.column(sought)) < 0:
            return None
        scan = checked.collection.position(finding.image)
        return goods.box(scan, goods.model.outline(goods.cargo, scan, word))


def _answered(finding: Finding) -> Finding:
    return finding._replace(probability=0.0, flagged="no", reason=f"{SETTLED[Cause.ANSWER]}.")
