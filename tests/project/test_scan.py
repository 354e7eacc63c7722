import os
from types import SimpleNamespace

from bagwise import Project
from bagwise.project import scan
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
