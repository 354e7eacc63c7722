"""The one way in. Each workflow is imported when it is first used, so that the others start fast."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from bagwise.core.answers import Answer
from bagwise.core.findings import Finding
from bagwise.encoders.models import Device
from bagwise.formats.options import ReadOptions
from bagwise.project.aliases import AnyPath, Preset
from bagwise.project.answer import Answering, answer_from
from bagwise.project.search import Match, search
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

    @classmethod
    def open(cls, folder: AnyPath, project: AnyPath | None = None) -> Self:
        """Open or start the project of `folder`. Its state is in `project`, by default `folder/.bagwise`."""
        return cls(Workspace(Path(folder), Path(project) if project else None))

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
            workspace.records.remember("vectors", None)
        if detail is not None:
            workspace.records.remember("detail", detail)
        workspace.records.remember("siglip", None)
        return len(workspace.index(workers=workers, scheduler=scheduler, device=device))

    def check(
        self,
        tags: AnyPath | None = None,
        *,
        ignore: Sequence[str] | None = None,
        reference: AnyPath | Literal[False] | None = None,
        reference_tags: AnyPath | None = None,
        reference_project: AnyPath | None = None,
        preset: Preset = "default",
        corpus: AnyPath | None = None,
        **source: Any,
    ) -> Findings:
        """Find the wrong and missing tags, with the answers so far applied.

        `source` takes the fields of `ReadOptions`, such as `vocabulary`. The project remembers those, `tags`,
        the `ignore` patterns and the trusted `reference` folder; `reference=False` forgets that.
        """
        self._read(tags, source)
        self.checker.choose(
            ignore=ignore,
            reference=reference,
            reference_tags=reference_tags,
            reference_project=reference_project,
        )
        return self.checker.run(preset=preset, corpus=corpus)

    def evaluate(
        self, tags: AnyPath | None = None, *, share: float = 0.1, seed: int = 0, **source: Any
    ) -> list[Recovery]:
        """Plant faults on `share` of the images, in a copy of the tags, and see if `check` finds them."""
        from bagwise.project.evaluate import evaluate

        self._read(tags, source)
        return evaluate(self.checker, share=share, seed=seed)

    def answer(self, finding: Finding, right: bool, *, replacement: str = "") -> int:
        """Say whether a finding is right. A wrong tag is removed, and `replacement` takes its place if given.

        Like every answer, it is on the disk when this returns. The number is for `undo`.
        """
        return self.workspace.records.add(
            Answering(self.workspace).finding(finding, right, replacement=replacement)
        )

    def answer_from(self, path: AnyPath) -> int:
        """Take the verdicts of a findings file, or a file of answers. Returns how many there were."""
        self.workspace.refresh()
        return answer_from(self.workspace, Path(path))

    def tag(self, image: str, word: str, applies: bool = True) -> int:
        """Say that a word applies to an image, or that it does not."""
        return self.workspace.records.add(Answering(self.workspace).tag(image, word, applies))

    def exclude(self, image: str, excluded: bool = True) -> int:
        """Leave an image out of checks and exports, or take it back."""
        return self.workspace.records.add(Answering(self.workspace).exclusion(image, excluded))

    def merge(self, word: str, into: str) -> int:
        """Say that `word` is another spelling of `into`."""
        return self.workspace.records.add([Answer(about="merge", yes=True, word=word, text=into)])

    def ignore(self, word: str, ignored: bool = True) -> int:
        """Stop judging a word that cannot be seen, or start again. It stays in exports."""
        return self.workspace.records.add([Answer(about="ignore", yes=ignored, word=word)])

    def undo(self, action: int) -> None:
        """Take back the answers for which another method returned this number."""
        self.workspace.records.undo(action)

    def export(
        self, out: AnyPath, *, format: str = "csv", predictions: bool = False, **source: Any
    ) -> Exported:
        """Write the tags with the answers applied. `predictions` adds the taught concepts, marked as such."""
        from bagwise.project.export import export

        self.workspace.refresh()
        return export(
            self.workspace, Path(out), format=format, predictions=predictions, options=_options(source)
        )

    def search(self, query: str | Path, *, top: int = 20) -> list[Match]:
        """The images nearest to a phrase, to one of the images, or to any image file."""
        return search(self.workspace, query, top=top)

    def concept(self, name: str, description: str | None = None, **options: Any) -> Concept:
        """Open or start a concept to teach. The description defaults to the name."""
        from bagwise.project.teach import Concept

        return Concept(self.workspace, name, description, **options)

    @cached_property
    def checker(self) -> Checker:
        from bagwise.project.check.run import Checker

        return Checker(self.workspace)

    def __repr__(self) -> str:
        return f"<Project of {self.workspace.folder}, kept in {self.workspace.home}>"

    def _read(self, tags: AnyPath | None, source: dict[str, Any]) -> None:
        self.workspace.refresh()
        self.workspace.read_tags(_options(source | {"tags": tags}))


def _options(source: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{name: None if value is None else str(value) for name, value in source.items()})
