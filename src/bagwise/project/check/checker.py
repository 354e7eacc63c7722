"""A project's check, with the choices that it remembers."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from bagwise.core.errors import InputError
from bagwise.formats.options import ReadOptions
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.findings import Findings
from bagwise.project.check.outcome import Outcome, against, on_its_own
from bagwise.project.check.reference import Reference
from bagwise.project.check.tag_rows import Taught
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)

Preset = Literal["default", "paper"]
AnyPath = PathLike[str] | str


class Checker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._reference: Reference | None = None

    def choose(
        self,
        *,
        ignore: Sequence[str] | None,
        reference: AnyPath | Literal[False] | None,
        reference_tags: AnyPath | None,
        reference_project: AnyPath | None,
    ) -> None:
        """Remember what is given. `reference=False` forgets the reference."""
        records = self.workspace.records
        if ignore is not None:
            records.remember(
                "ignore",
                [pattern for pattern in ([ignore] if isinstance(ignore, str) else ignore) if pattern],
            )
        paths = {"folder": reference, "tags": reference_tags, "project": reference_project}
        given = {name: self.workspace.memorable(Path(path)) for name, path in paths.items() if path}
        last = {} if reference is False else records.setting("reference") or {}
        chosen = last | given if given.get("folder") in (None, last.get("folder")) else given
        if chosen and "folder" not in chosen:
            raise InputError("--reference-tags and --reference-project need --reference, the trusted folder.")
        if chosen and chosen != last:
            self._open_reference(chosen)  # So that a mistyped one is not remembered.
        records.remember("reference", chosen or None)

    def run(self, *, preset: Preset = "default", corpus: AnyPath | None = None) -> Findings:
        """Check the tags as they were last read, with the answers so far."""
        if preset not in ("default", "paper") or (corpus and preset != "paper"):
            raise InputError("The preset is `default` or `paper`, and only `paper` reads a --corpus.")
        if reference := self._chosen_reference():
            log.info("Judging against the reference %s.", reference.workspace.folder)
        if preset == "paper":
            return Findings.of(self._mirrored(reference, corpus), {})
        outcome = self.outcome(self.dossier())
        return Findings.of(outcome, self._taught(outcome))

    def advice(self, findings: Findings) -> str:
        """What to try where most tags could not be judged; else nothing."""
        summary = findings.summary
        if not summary.tags:
            return "Give the tags with --tags, or teach a word with `bagwise open`."
        if 2 * summary.judged_tags >= summary.tags:
            return ""
        if findings.outcome.checked.collection.text_width and not self.workspace.recipe.detail:
            return "If the words name small things, run `bagwise index --detail` and check again."
        return "You can teach these words with `bagwise open`."

    def dossier(self) -> Dossier:
        if (reference := self._chosen_reference()) and reference.fitted()[0].reads_words:
            self.workspace.adopt(
                reference.workspace.recipe
            )  # New images are encoded as the reference's were.
        return Dossier.of(self.workspace, self.workspace.collection, ignore=self._ignore)

    def outcome(self, dossier: Dossier) -> Outcome:
        reference = self._chosen_reference()
        return against(dossier, *reference.fitted()) if reference else on_its_own(dossier)

    @property
    def _ignore(self) -> list[str]:
        return self.workspace.records.setting("ignore", [])

    def _chosen_reference(self) -> Reference | None:
        chosen = self.workspace.records.setting("reference")
        return self._open_reference(chosen) if chosen else None

    def _open_reference(self, chosen: dict[str, list[str]]) -> Reference:
        paths = {name: self.workspace.recalled(places) for name, places in chosen.items()}
        if paths["folder"].resolve() == self.workspace.folder.resolve():
            raise InputError(
                "The reference is the folder itself, so each image would vouch for its own tags."
            )
        options = ReadOptions(
            tags=str(paths["tags"]) if "tags" in paths else None,
            vocabulary=self.workspace.tagging.options.get("vocabulary"),
        )
        identity = paths["folder"], paths.get("project"), options, tuple(self._ignore)
        if self._reference is None or self._reference.identity != identity:
            self._reference = Reference(*identity)
        self._reference.refresh()
        return self._reference

    def _mirrored(self, reference: Reference | None, corpus: AnyPath | None) -> Outcome:
        from bagwise.indexing.histograms import HistogramRecipe
        from bagwise.project.check.mirrored import mirrored

        def dossier(workspace: Workspace) -> Dossier:
            return Dossier.of(workspace, workspace.represented(HistogramRecipe()), ignore=self._ignore)

        trusted = dossier(reference.workspace) if reference else None
        return mirrored(dossier(self.workspace), trusted, corpus=Path(corpus) if corpus else None)

    def _taught(self, outcome: Outcome) -> Taught:
        if not any(answer.about in ("concept", "description") for answer in self.workspace.records.answers()):
            return {}
        from bagwise.project.teach import taught_probabilities

        checked, everyone = outcome.checked, self.workspace.collection
        kept = np.array([name in checked.collection for name in everyone.names])
        columns = {
            checked.claims.column(word): shown[kept]
            for word, shown in taught_probabilities(self.workspace).items()
        }
        return {word: shown for word, shown in columns.items() if word >= 0}
