import os
from dataclasses import dataclass
from types import SimpleNamespace

from bagwise import Project
from bagwise.project import scan
from bagwise.project.workspace import Workspace
from tests.tiny import RowsRecipe, draw


def test_images_are_indexed_where_directory_entries_have_no_ctime(tmp_path, monkeypatch):
    """So it is on Windows with Python 3.12.0 to 3.12.2."""

    def without_ctime(path):
        status = path.stat()
        times = {"st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": 0}
        return SimpleNamespace(st_mode=status.st_mode, st_size=status.st_size, **times)

    names = draw(tmp_path, 3)
    entries = {
        name: SimpleNamespace(
            path=os.fspath(tmp_path / name), stat=lambda n=name: without_ctime(tmp_path / n)
        )
        for name in names
    }
    monkeypatch.setattr(scan, "image_entries", lambda *_, **__: entries.items())
    assert Project.open(tmp_path).workspace.represented(RowsRecipe()).names == names


def test_indexing_in_rounds_samples_the_whole_folder_and_ends_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(Workspace, "recipe", RoundsRecipe())
    names = draw(tmp_path, 100)
    workspace = Project.open(tmp_path).workspace
    rounds = [
        (each.names, each.pending, workspace.collection is each) for each in workspace.index_gradually()
    ]
    assert [(len(done), pending, shown) for done, pending, shown in rounds] == [
        (32, 68, True),
        (96, 4, True),
        (100, 0, True),
    ]
    assert sum(name >= "50" for name in rounds[0][0]) > 8 and rounds[-1][0] == names
    assert [each.pending for each in workspace.index_gradually()] == [0]


@dataclass(frozen=True)
class RoundsRecipe(RowsRecipe):
    device: str = "cpu"
    with_siglip: bool = True
