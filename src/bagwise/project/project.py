"""The one way in."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from bagwise.encoders.models import Device
from bagwise.formats.options import ReadOptions
from bagwise.project.search import Match, search
from bagwise.project.workspace import Workspace

AnyPath = PathLike[str] | str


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

    def export(self, out: AnyPath, *, format: str = "csv", predictions: bool = False, **source: Any) -> str:
        """Write the tags with the answers applied, and return a line that says what changed."""
        from bagwise.project.export import export

        self.workspace.refresh()
        self.workspace.read_tags(ReadOptions(**source))
        return export(self.workspace, Path(out), format=format, predictions=predictions)

    def search(self, query: str | Path, *, top: int = 20) -> list[Match]:
        """The images nearest to a phrase, to one of the images, or to any image file."""
        return search(self.workspace, query, top=top)

    def concept(self, name: str, description: str | None = None, **options):  # type: ignore
        from bagwise.project.teach import Concept

        return Concept(self.workspace, name, description, **options)
