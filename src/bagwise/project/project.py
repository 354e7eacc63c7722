"""The one way in. Each workflow is imported when it is first used, so that the others start fast."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from bagwise.core.errors import InputError
from bagwise.core.findings import Finding
from bagwise.core.tags import Box
from bagwise.encoders.models import Device
from bagwise.formats.options import ReadOptions
from bagwise.project.aliases import AnyPath, Preset
from bagwise.project.answer import Answering
from bagwise.project.given_tags import Tags, as_source
from bagwise.project.search import Match, search
from bagwise.project.settings import Remembered, forget, remembered
from bagwise.project.workspace import Workspace

if TYPE_CHECKING:
    from bagwise.evaluation.faults import Recovery
    from bagwise.project.check.findings import Findings
    from bagwise.project.check.run import Checker
    from bagwise.project.export import Exported
    from bagwise.project.teach import Concept


class Project:
    """A folder of images, with what bagwise knows of them. The images and tag files are never changed."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._client = secrets.token_hex(8)
        self._checked_at: int | None = None

    @classmethod
    def open(cls, folder: AnyPath, project: AnyPath | None = None, *, by: str | None = None) -> Self:
        """Open or start the project of `folder`. Its state is in `project`, by default `folder/.bagwise`.

        `by` is who answers, by default the login name.
        """
        workspace = Workspace(Path(folder), Path(project) if project else None)
        workspace.answer_log.by = by or ""
        return cls(workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the cached arrays. Answers are on the disk already."""
        self.workspace.refresh()
        vars(self).pop("checker", None)  # It holds the reference's.

    def index(
        self,
        *,
        detail: bool | None = None,
        vectors: AnyPath | Literal[False] | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        device: Device = "cpu",
    ) -> int:
        """Encode the images that are new, and return how many there are in all.

        Every other method does this by itself. The project remembers `detail`, which looks at each image in
        four tiles, and `vectors`, an .npz file of your own; `vectors=False` goes back to bagwise's.
        """
        workspace = self.workspace
        workspace.refresh()
        if vectors:
            return len(workspace.own_vectors(Path(vectors)))
        if vectors is False:
            workspace.answer_log.remember("vectors", None)
        if detail is not None:
            workspace.answer_log.remember("detail", detail)
        workspace.answer_log.remember("siglip", None)
        return len(workspace.index(workers=workers, scheduler=scheduler, device=device))

    def check(
        self,
        tags: Tags | None = None,
        *,
        ignore: Sequence[str] | None = None,
        reference: AnyPath | Literal[False] | None = None,
        reference_tags: AnyPath | None = None,
        reference_project: AnyPath | None = None,
        preset: Preset = "default",
        corpus: AnyPath | None = None,
        threshold: float = 0.5,
        only: Sequence[str] = (),
        baseline: AnyPath | None = None,
        probabilities: AnyPath | None = None,
        false_alarms: float | None = None,
        watch_for: Sequence[str] | None = None,
        consignments: AnyPath | None = None,
        out: AnyPath | None = None,
        report: AnyPath | None = None,
        **source: Any,
    ) -> Findings:
        """Find the wrong and missing tags, with the answers so far applied.

        `tags` is a path, a dict of words by image, or a DataFrame. `source` takes the fields of
        `ReadOptions`, such as `vocabulary`. The project remembers those, `tags`, the `ignore` patterns and
        the trusted `reference` folder; `reference=False` forgets that.

        Findings above `threshold` are flagged, and `only` keeps these kinds. With `baseline`, an earlier
        findings file, `Findings.new` holds the flags that it lacks. `probabilities` is what a model of your
        own says: a table of images by words, or a detector's results. `out` and `report` are files to write.

        For manifests, `Findings.consignments` says which to open, and `consignments` is a file for that list.
        At most the share `false_alarms` of honest ones is marked. `watch_for` names goods to look for. Both
        are remembered.
        """
        from bagwise.project.check.run import CheckOptions

        if preset == "paper" and (watch_for or false_alarms is not None):
            raise InputError("--false-alarms and --watch-for need the default preset.")
        options = CheckOptions(
            preset=preset,
            corpus=corpus,
            threshold=threshold,
            only=_several(only),
            baseline=baseline,
            probabilities=probabilities,
            consignments=consignments,
            out=out,
            report=report,
        )
        self._read(tags, source)
        self._checked_at = self.workspace.answer_log.revision()
        if ignore is not None:
            self.checker.settings.remember_ignore(ignore)
        self.checker.settings.remember_reference(reference, tags=reference_tags, project=reference_project)
        self.checker.settings.remember_cargo(
            false_alarms=false_alarms, watch_for=watch_for and _several(watch_for)
        )
        return self.checker.run(options)

    def evaluate(
        self, tags: Tags | None = None, *, share: float = 0.1, seed: int = 0, **source: Any
    ) -> list[Recovery]:
        """Plant faults on `share` of the images, in a copy of the tags, and see if `check` finds them."""
        from bagwise.project.evaluate import evaluate

        self._read(tags, source)
        return evaluate(self.checker, share=share, seed=seed)

    def answer(
        self, finding: Finding, right: bool, *, replacement: str = "", box: Box | None = None, note: str = ""
    ) -> int:
        """Say whether a finding is right. If so, `replacement` and `box` may say what is better.

        Like every answer, it is on the disk when this returns. The number is for `undo`; it is 0 if
        the answer stood already. If someone has answered otherwise since the last `check`, this raises
        `ConflictError`.
        """
        answering = Answering(self.workspace, since=self._checked_at, client=self._client)
        return answering.store(answering.finding(finding, right, replacement=replacement, box=box), note=note)

    def answer_from(self, path: AnyPath) -> int:
        """Take the verdicts of a findings file, or a file of answers. Returns how many were taken."""
        from bagwise.project.answer_files import answer_from

        self.workspace.refresh()
        return answer_from(self.workspace, Path(path), client=self._client)

    def tag(self, image: str, word: str, applies: bool = True, *, note: str = "") -> int:
        """Say that a word applies to an image, or that it does not."""
        answering = Answering(self.workspace, client=self._client)
        return answering.store(answering.tag(image, word, applies), note=note)

    def exclude(self, image: str, excluded: bool = True, *, note: str = "") -> int:
        """Leave an image out of checks and exports, or take it back."""
        answering = Answering(self.workspace, client=self._client)
        return answering.store(answering.exclusion(image, excluded), note=note)

    def merge(self, word: str, into: str | None, *, note: str = "") -> int:
        """Say that `word` is another spelling of `into`, or with `None` a word of its own again."""
        return self.workspace.answer_log.add(Answering.merge(word, into), note=note)

    def ignore(self, word: str, ignored: bool = True, *, note: str = "") -> int:
        """Stop judging a word that cannot be seen, or start again. It stays in exports."""
        return self.workspace.answer_log.add(Answering.ignoring(word, ignored), note=note)

    def undo(self, action: int) -> None:
        """Take back the answers for which another method returned this number."""
        self.workspace.answer_log.undo(action)

    def remembered(self) -> list[Remembered]:
        """The options of earlier runs that are still in force, each with its `name` and `text`."""
        return remembered(self.workspace)

    def forget(self, *options: str) -> None:
        """Stop remembering these options, such as "vocabulary", or "all". Answers are kept."""
        forget(self.workspace, *options)

    def export(
        self,
        out: AnyPath,
        *,
        format: str = "csv",
        predictions: bool = False,
        concepts: Sequence[str] | None = None,
        accept_above: float | None = None,
        overwrite: bool = False,
        **source: Any,
    ) -> Exported:
        """Write the tags with the answers applied.

        `predictions` adds the taught concepts, or only `concepts`, and `accept_above` the suggestions above
        that probability, all marked as predictions. It replaces only an unchanged export, unless `overwrite`.
        """
        from bagwise.project.export import export

        self.workspace.refresh()
        return export(
            self.workspace,
            Path(out),
            format=format,
            predictions=predictions,
            concepts=concepts,
            accept_above=accept_above,
            check=lambda: self.checker.run(),  # Only then is the checker made, which imports the methods.
            overwrite=overwrite,
            options=_options(source),
        )

    def search(self, query: str | Path, *, top: int = 20) -> list[Match]:
        """The images nearest to a phrase, to one of the images, or to any image file."""
        return search(self.workspace, query, top=top)

    def concept(self, name: str, description: str | None = None, **options: Any) -> Concept:
        """Open or start a concept to teach. The description defaults to the name."""
        from bagwise.project.teach import Concept

        return Concept(self.workspace, name, description, **options)

    def concepts(self) -> list[str]:
        """The names of the concepts that are being taught."""
        from bagwise.project.teach import concept_names

        return concept_names(self.workspace)

    @cached_property
    def checker(self) -> Checker:
        from bagwise.project.check.run import Checker

        return Checker(self.workspace)

    def __repr__(self) -> str:
        return f"<Project of {self.workspace.folder}, kept in {self.workspace.home}>"

    def _read(self, tags: Tags | None, source: dict[str, Any]) -> None:
        self.workspace.refresh()
        self.workspace.read_tags(_options(source | {"tags": as_source(tags, self.workspace.home)}))


def _several(values: Sequence[str]) -> Sequence[str]:
    """One value need not be put in a list."""
    return [values] if isinstance(values, str) else values


def _options(source: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{name: None if value is None else str(value) for name, value in source.items()})
