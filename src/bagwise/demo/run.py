"""The demo from start to end: draw, check, write the report and count what was found."""

import logging
from dataclasses import dataclass
from pathlib import Path

from bagwise.core.words import counted
from bagwise.demo.faults import Fault, Score, score
from bagwise.demo.port import DESCRIPTIONS, MANIFEST, NEW_TODAY, Port, build_port
from bagwise.project.check.findings import Findings
from bagwise.project.project import Project

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Demo:
    port: Port
    findings: Findings
    report: Path
    score: Score
    answered: bool
    """Whether someone has answered findings since an earlier run, which tells `check` some of the truth."""

    def verdict(self) -> str:
        """What was found, what was missed and what was flagged for nothing."""
        found, planted = len(self.score.found), counted(len(self.port.faults), "planted fault")
        lines = [f"Found {found} of {planted}, with {counted(len(self.score.false_alarms), 'false alarm')}."]
        lines += [f"  Missed: {_told(fault)}" for fault in self.score.missed]
        lines += [
            f"  False alarm: {alarm.image}, {alarm.finding} {DESCRIPTIONS.get(alarm.tag, alarm.tag)}".rstrip()
            for alarm in self.score.false_alarms
        ]
        lines.append(self._on_consignments())
        if self.answered:
            lines.append("Your answers were applied, so this count is not bagwise's alone.")
        return "\n".join(lines)

    def _on_consignments(self) -> str:
        faulty, consignments = {fault.image for fault in self.port.faults}, self.findings.consignments
        marked = [line for line in consignments if line.open]
        rightly = sum(not faulty.isdisjoint(line.scans) for line in marked)
        return (
            f"Marked to open: {rightly} of {counted(len(faulty), 'faulty container')}, and "
            f"{len(marked) - rightly} of {counted(len(consignments) - len(faulty), 'honest one')}."
        )


def run_demo(folder: Path, *, scans: int) -> Demo:
    """Draw `scans` scans, and check the last quarter of them against the rest."""
    new = scans // 4
    log.info("Drawing synthetic scans: a trusted archive of %d, and %d new ones to check.", scans - new, new)
    port, report = build_port(folder, archived=scans - new, new=new), folder / "report.html"
    with Project.open(port.today) as project:
        findings = project.check(
            port.today / MANIFEST,
            vocabulary=port.vocabulary,
            reference=port.archive,
            reference_tags=port.archive / MANIFEST,
            consignments=folder / "consignments.csv",
        )
        findings.to_html(report, title="Synthetic cargo scans")
        answered = bool(project.workspace.answer_log.answers())
    return Demo(
        port=port, findings=findings, report=report, score=score(findings, port.faults), answered=answered
    )


def _told(fault: Fault) -> str:
    hidden = DESCRIPTIONS[fault.hidden]
    cover = f"declared as {DESCRIPTIONS[fault.declared]}" if fault.declared else "not declared"
    if fault.is_amount:
        cover = f"with a false quantity of {fault.quantity}"
    return f"{fault.image}, {hidden} {cover}" + " (the archive has none)" * (hidden in NEW_TODAY)
