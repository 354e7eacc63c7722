"""A project's check, from its options to its findings."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from bagwise.core.errors import InputError, bad_file
from bagwise.findings.kinds import kind_named
from bagwise.findings.patterns import shift_section
from bagwise.findings.rows import THRESHOLD, Taught
from bagwise.formats.detections import Detected, is_detections, read_detections
from bagwise.formats.findings import findings_suffix, read_findings, refuse_unless_csv
from bagwise.formats.guard import refuse_overwrite
from bagwise.formats.names import ImageNames
from bagwise.formats.probabilities import Probabilities, read_probabilities
from bagwise.project.aliases import AnyPath, Preset
from bagwise.project.answer_files import refuse_lost_verdicts
from bagwise.project.check.findings import Findings
from bagwise.project.check.reference import Reference
from bagwise.project.check.result import CheckResult, against, on_its_own
from bagwise.project.check.settings import CheckSettings
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.settings import remembered
from bagwise.project.workspace import Workspace

if TYPE_CHECKING:
    from bagwise.project.check.cargo import CargoCheck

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
    consignments: AnyPath | None = None
    out: AnyPath | None = None
    report: AnyPath | None = None

    def __post_init__(self) -> None:
        if self.preset not in get_args(Preset) or (self.corpus and self.preset != "paper"):
            raise InputError("The preset is `default` or `paper`, and only `paper` reads a --corpus.")
        if self.preset == "paper" and (self.probabilities or self.consignments):
            raise InputError("--probabilities and --consignments need the default preset.")
        if not 0 <= self.threshold < 1:
            raise InputError(f"The threshold is a probability under 1, such as 0.8, not {self.threshold}.")
        if self.out:
            findings_suffix(self.out)
        if self.report and Path(self.report).suffix.lower() not in (".html", ".htm"):
            raise bad_file(self.report, cause="the report is a web page", fix="End the name in .html")
        if self.consignments:
            refuse_unless_csv(self.consignments)
        files = [os.path.realpath(path) for path in (self.out, self.consignments) if path]
        if len(set(files)) < len(files):
            raise bad_file(files[0], cause="both --out and --consignments name it", fix="Name two files")


class Checker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.settings = CheckSettings(workspace)

    def run(self, options: CheckOptions | None = None) -> Findings:
        """Check the tags as they were last read, with the answers so far. Faults in `options` show first."""
        options, reference = options or CheckOptions(), self.settings.reference()
        only = list(map(kind_named, options.only))
        baseline = list(read_findings(options.baseline)) if options.baseline else None
        self._refuse_outputs(options, reference)
        if reference:
            log.info("Judging against the reference %s.", reference.workspace.folder)

        if options.preset == "paper":
            findings = Findings(self._mirrored(reference, options.corpus), threshold=options.threshold)
        else:
            findings = self._default_check(reference, options)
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
        outputs = filter(None, (options.out, options.report, options.consignments))
        trusted = reference.workspace if reference else self.workspace
        refuse_overwrite(outputs, self.workspace.tagging, trusted.tagging)
        if options.out:
            refuse_lost_verdicts(self.workspace, Path(options.out))

    def _default_check(self, reference: Reference | None, options: CheckOptions) -> Findings:
        """The tags, and then whatever else the source claims. Each of those is imported only if it does."""
        table, detected = self._own_model(options.probabilities)
        result = _result(self._tagged(reference), reference, table)
        known = result.checker.data_.words if result.checker else None
        sections = [shift_section(result, result.checked.words(known).looks)]
        if any(result.checked.corrections.objects.values()):
            from bagwise.project.check.boxes import check_boxes

            sections.append(check_boxes(self.workspace, result, detected=detected))
        if result.checked.corrections.captions:
            from bagwise.project.check.captions import check_captions

            sections.append(check_captions(result, ignore=self.settings.ignore))
        if cargo := self._cargo(result, reference, options):
            sections.append(cargo.section)
        findings = Findings(result, sections, taught=self._taught(result), threshold=options.threshold)
        if cargo:
            budget = self.settings.false_alarms if reference else None
            listing = cargo.consignments(findings.where(answered=False), false_alarms=budget)
            findings.consignments = listing
            findings.remarks.append(listing.remark)
            if listing.too_small:
                log.warning("The reference is too small for --false-alarms %g.", budget)
            if options.consignments:
                listing.to_csv(options.consignments)
        return findings

    def _own_model(self, given: AnyPath | None) -> tuple[Probabilities | None, Detected | None]:
        """What `--probabilities` holds: a table of images by words, or a detector's results."""
        workspace = self.workspace
        if not given:
            return None, None
        if not is_detections(path := Path(given)):
            return read_probabilities(path, workspace.folder), None
        if not any(workspace.tagging.objects.values()):
            cause = "it holds a detector's results, and the tags have no boxes to compare them with"
            raise bad_file(path, cause=cause, fix="Give the boxes with --tags, or a table of images by words")
        return None, read_detections(path, ImageNames(workspace.folder, workspace.names), workspace.tagging)

    def _cargo(
        self, result: CheckResult, reference: Reference | None, options: CheckOptions
    ) -> "CargoCheck | None":
        watch_for = self.settings.watch_for
        is_asked_for = options.consignments or watch_for or (reference and self.settings.false_alarms)
        if result.checker is None and is_asked_for:
            raise InputError("There is no manifest to compare the scans with. Give one with --tags.")
        if result.checker is None or not (result.is_cargo or is_asked_for):
            return None
        from bagwise.project.check.cargo import check_cargo

        return check_cargo(
            self.workspace, result, reference, watch_for=watch_for, threshold=options.threshold
        )

    def _taught(self, result: CheckResult) -> Taught:
        """The project's concepts that are words of the check."""
        workspace, checked = self.workspace, result.checked
        if not (workspace.answer_log.answers("concept") or workspace.answer_log.answers("description")):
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
