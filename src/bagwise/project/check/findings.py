"""The result of a check, with the files that it can write."""

from collections.abc import Sequence
from os import PathLike

from bagwise.core.findings import Consignment, Section
from bagwise.findings.rows import THRESHOLD, Taught
from bagwise.findings.table import FindingTable
from bagwise.formats.findings import write_findings
from bagwise.formats.guard import refuse_overwrite
from bagwise.project.check.result import CheckResult


class Findings(FindingTable):
    def __init__(
        self,
        result: CheckResult,
        sections: Sequence[Section] = (),
        *,
        taught: Taught | None = None,
        threshold: float = THRESHOLD,
    ) -> None:
        super().__init__(result, sections, taught=taught, threshold=threshold)
        self.result = result
        self.consignments: Sequence[Consignment] = ()
        """For manifests, the riskiest first."""
        self.options: Sequence[str] = ()
        """The remembered options that were in force, as they would be typed."""
        self.new: FindingTable | None = None
        """With a baseline, the flagged findings that it did not flag."""

    def to_csv(self, path: PathLike[str] | str) -> None:
        """Write every finding, as JSON Lines if the name ends in .jsonl."""
        self._refuse_source(path)
        tagging = self.result.checked.tagging
        boxes, phrases = any(tagging.objects.values()), bool(tagging.captions)
        write_findings(path, self, splits=tagging.splits, boxes=boxes, phrases=phrases)

    def to_html(self, path: PathLike[str] | str, *, top: int = 100, title: str = "") -> None:
        """Write the report: one self-contained file, with the evidence for the worst findings."""
        from bagwise.project.check.report import report

        self._refuse_source(path)
        report(self, path, top=top, title=title)

    def _refuse_source(self, path: PathLike[str] | str) -> None:
        refuse_overwrite([path], self.result.checked.tagging, self.result.basis.tagging)
