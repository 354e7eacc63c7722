"""A project's check, from its options to its findings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from bagwise.core.errors import InputError, bad_file
from bagwise.core.findings import Section
from bagwise.findings.cargo.consignments import check_budget
from bagwise.findings.kinds import kind_named
from bagwise.findings.patterns import shift_section
from bagwise.findings.rows import THRESHOLD
from bagwise.findings.tags import Taught
from bagwise.formats.findings import findings_suffix, read_findings
from bagwise.formats.guard import refuse_overwrite
from bagwise.formats.probabilities import Probabilities, read_probabilities
from bagwise.project.aliases import AnyPath, Preset
from bagwise.project.answer_files import refuse_lost_verdicts
from bagwise.project.check.cargo import CargoCheck, check_cargo
from bagwise.project.check.findings import Findings
from bagwise.project.check.reference import Reference
from bagwise.project.check.result import CheckResult, against, on_its_own
from bagwise.project.check.settings import CheckSettings
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.settings import remembered
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """Those that hold for one run. `Project.check` says what they mean."""

    preset: Preset = "default"
    corpus: AnyPath | None = None
    threshold: float = THRESHOLD
    only: Sequence[str] = ()
    baseline: AnyPath | None = None
    probabilities: AnyPath | None = None
    false_alarms: float | None = None
    watch_for: Sequence[str] = ()
    consignments: AnyPath | None = None
    out: AnyPath | None = None
    report: AnyPath | None = None

    @property
    def asks_for_cargo(self) -> bool:
        return bool(self.watch_for or self.consignments) or self.false_alarms is not None

    def __post_init__(self) -> None:
        if self.preset not in get_args(Preset) or (self.corpus and self.preset != "paper"):
            raise InputError("The preset is `default` or `paper`, and only `paper` reads a --corpus.")
        if self.preset == "paper" and self.probabilities:
            raise InputError("--preset paper takes no --probabilities. Use the default preset.")
        if self.preset == "paper" and self.asks_for_cargo:
            raise InputError("--consignments, --false-alarms and --watch-for need the default preset.")
        if not 0 <= self.threshold < 1:
            raise InputError(f"The threshold is a probability under 1, such as 0.8, not {self.threshold}.")
        if self.out:
            findings_suffix(self.out)
        if self.report and Path(self.report).suffix.lower() not in (".html", ".htm"):
            raise bad_file(self.report, cause="the report is a web page", fix="End the name in .html")


class Checker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.settings = CheckSettings(workspace)

    def run(self, options: CheckOptions | None = None) -> Findings:
        """Check the tags as they were last read, with the answers so far. Faults in `options` show first."""
        options, reference = options or CheckOptions(), self.settings.reference()
        only = list(map(kind_named, options.only))
        baseline = list(read_findings(options.baseline)) if options.baseline else None
        table = (
            read_probabilities(Path(options.probabilities), self.workspace.folder)
            if options.probabilities
            else None
        )
        self._refuse_outputs(options, reference)
        check_budget(options.false_alarms, has_reference=reference is not None)
        if reference:
            log.info("Judging against the reference %s.", reference.workspace.folder)

        if options.preset == "paper":
            findings = Findings(self._mirrored(reference, options.corpus), threshold=options.threshold)
        else:
            result = _result(self._tagged(reference), reference, table)
            cargo = self._cargo(result, reference, options)
            sections = [*self._sections(result), *([cargo.section] if cargo else [])]
            findings = Findings(result, sections, taught=self._taught(result), threshold=options.threshold)
            if cargo:
                listing = cargo.consignments(
                    findings.where(answered=False), false_alarms=options.false_alarms
                )
                findings.consignments = listing
                findings.remarks.append(listing.remark)
                if options.consignments:
                    listing.to_csv(options.consignments)
        findings = findings.only(only) if only else findings
        findings.options = list(map(str, remembered(self.workspace)))
        findings.new = None if baseline is None else findings.new_since(baseline)
        if options.out:
            findings.to_csv(options.out)
        if options.report:
            findings.to_html(options.report)
        return findings

    def advice(self, findings: Findings) -> str:
        """What to try where most tags could not be judged; else nothing."""
        summary, result = findings.summary, findings.result
        if not summary.tags:
            return "Give the tags with --tags, or teach a word with `bagwise open`."
        if 2 * summary.judged_tags >= summary.tags or findings.shift:
            return ""
        if result.checker is None:
            return "Try the default preset."
        has_pixels = result.checked.collection.encoder.reads_text
        if has_pixels and not self.workspace.recipe.detail and not result.has_reference:
            return "If the words name small things, run `bagwise index --detail` and check again."
        return "You can teach these words with `bagwise open`."

    def tagged(self) -> TaggedCollection:
        """The project's images and tags, as the default check takes them."""
        return self._tagged(self.settings.reference())

    def result(self, tagged: TaggedCollection) -> CheckResult:
        """The default check of `tagged`, whose tags need not be the project's."""
        return _result(tagged, self.settings.reference())

    def _refuse_outputs(self, options: CheckOptions, reference: Reference | None) -> None:
        trusted = reference.workspace if reference else self.workspace
        refuse_overwrite(
            filter(None, (options.out, options.report, options.consignments)),
            self.workspace.tagging,
            trusted.tagging,
        )
        if options.out:
            refuse_lost_verdicts(self.workspace, Path(options.out))

    def _sections(self, result: CheckResult) -> list[Section]:
        return [shift_section(result, result.checked.words().looks)]

    def _cargo(
        self, result: CheckResult, reference: Reference | None, options: CheckOptions
    ) -> CargoCheck | None:
        if result.checker is None and options.asks_for_cargo:
            raise InputError("There is no manifest to compare the scans with. Give one with --tags.")
        if result.checker is None or not (result.is_cargo or options.asks_for_cargo):
            return None
        watch_for, threshold = options.watch_for, options.threshold
        return check_cargo(self.workspace, result, reference, watch_for=watch_for, threshold=threshold)

    def _taught(self, result: CheckResult) -> Taught:
        """The project's concepts that are words of the check."""
        workspace, checked = self.workspace, result.checked
        if not (workspace.records.answers("concept") or workspace.records.answers("description")):
            return {}
        from bagwise.project.teach import taught_probabilities

        kept = np.array([name in checked.collection for name in workspace.collection.names])
        concepts = taught_probabilities(workspace).items()
        taught = {checked.claims.column(name): shown[kept] for name, shown in concepts}
        return {word: shown for word, shown in taught.items() if word >= 0}

    def _mirrored(self, reference: Reference | None, corpus: AnyPath | None) -> CheckResult:
        from bagwise.project.check.mirrored import mirrored

        trusted, text = reference.workspace if reference else None, Path(corpus) if corpus else None
        return mirrored(self.workspace, trusted, ignore=self.settings.ignore, corpus=text)

    def _tagged(self, reference: Reference | None) -> TaggedCollection:
        if reference and not reference.workspace.collection.encoder.is_external:
            self.workspace.adopt(reference.workspace.recipe)  # New images are encoded as its own were.
        return TaggedCollection.of(self.workspace, self.workspace.collection, ignore=self.settings.ignore)


def _result(
    tagged: TaggedCollection, reference: Reference | None, probabilities: Probabilities | None = None
) -> CheckResult:
    if reference:
        return against(tagged, *reference.fitted(), probabilities)
    return on_its_own(tagged, probabilities)
