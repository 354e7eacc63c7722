"""A project's check, from its choices to its findings."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from bagwise.core.errors import InputError
from bagwise.findings.patterns import shift_section
from bagwise.findings.tags import Taught
from bagwise.formats.guard import refuse_overwrite
from bagwise.project.aliases import AnyPath, Preset
from bagwise.project.check.adapter import CheckResult
from bagwise.project.check.choices import Choices
from bagwise.project.check.dossier import Dossier, repeatable
from bagwise.project.check.findings import Findings
from bagwise.project.check.outcome import Outcome, against, on_its_own
from bagwise.project.check.reference import Reference
from bagwise.project.check.wording import word_vectors
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)


class Checker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._choices = Choices(workspace)

    def choose(
        self,
        *,
        ignore: Sequence[str] | None,
        reference: AnyPath | Literal[False] | None,
        reference_tags: AnyPath | None,
        reference_project: AnyPath | None,
    ) -> None:
        """Remember what is given. `reference=False` forgets the reference."""
        if ignore is not None:
            self._choices.remember_ignore(ignore)
        self._choices.remember_reference(reference, tags=reference_tags, project=reference_project)

    def run(
        self, *, preset: Preset = "default", corpus: AnyPath | None = None, outputs: Iterable[AnyPath] = ()
    ) -> Findings:
        """Check the tags as they were last read, with the answers so far.

        `outputs` are files that the caller means to write. If one is a source, it is refused before the work.
        """
        if preset not in get_args(Preset) or (corpus and preset != "paper"):
            raise InputError("The preset is `default` or `paper`, and only `paper` reads a --corpus.")
        reference = self._choices.reference()
        trusted = reference.workspace if reference else None
        refuse_overwrite(outputs, self.workspace.tagging, (trusted or self.workspace).tagging)
        if trusted:
            log.info("Judging against the reference %s.", trusted.folder)
        if ignore := self._choices.ignore:
            log.info("Ignoring the words that match %s.", ", ".join(ignore))
        if preset == "paper":
            return Findings(CheckResult(self._mirrored(trusted, Path(corpus) if corpus else None)))
        result = CheckResult(_outcome(self._dossier(reference), reference))
        width = result.checked.collection.encoder.text_width
        words = word_vectors(result.checked.claims, text_width=width, with_meanings=False).looks
        return Findings(result, [shift_section(result, words)], taught=self._taught(result))

    def _taught(self, result: CheckResult) -> Taught:
        """The project's concepts that are words of the check."""
        workspace, checked = self.workspace, result.checked
        if not (workspace.records.answers("concept") or workspace.records.answers("description")):
            return {}
        from bagwise.project.teach import taught_probabilities

        kept = np.array([name in checked.collection for name in workspace.collection.names])
        taught = {
            checked.claims.column(name): shown for name, shown in taught_probabilities(workspace).items()
        }
        return {word: shown[kept] for word, shown in taught.items() if word >= 0}

    def advice(self, findings: Findings) -> str:
        """What to try where most tags could not be judged; else nothing."""
        summary, outcome = findings.summary, findings.result
        if not summary.tags:
            return "Give the tags with --tags, or teach a word with `bagwise open`."
        if 2 * summary.judged_tags >= summary.tags:
            return ""
        if outcome.known is None:
            return "Try the default preset."
        has_pixels = outcome.checked.collection.encoder.reads_text
        if has_pixels and not self.workspace.recipe.detail and not outcome.has_reference:
            return "If the words name small things, run `bagwise index --detail` and check again."
        return "You can teach these words with `bagwise open`."

    def dossier(self) -> Dossier:
        """The project's images and tags, as the default check takes them."""
        return self._dossier(self._choices.reference())

    def outcome(self, dossier: Dossier) -> CheckResult:
        """The default check of `dossier`, whose tags need not be the project's."""
        return CheckResult(_outcome(dossier, self._choices.reference()))

    def _mirrored(self, trusted: Workspace | None, corpus: Path | None) -> Outcome:
        from bagwise.project.check.mirrored import mirrored

        with repeatable():
            return mirrored(self.workspace, trusted, ignore=self._choices.ignore, corpus=corpus)

    def _dossier(self, reference: Reference | None) -> Dossier:
        if reference and reference.fitted()[0].reads_words:
            self.workspace.adopt(reference.workspace.recipe)  # New images are encoded as its own were.
        return Dossier.of(self.workspace, self.workspace.collection, ignore=self._choices.ignore)


def _outcome(dossier: Dossier, reference: Reference | None) -> Outcome:
    with repeatable():
        return against(dossier, *reference.fitted()) if reference else on_its_own(dossier)
