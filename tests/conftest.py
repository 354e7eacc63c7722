import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from bagwise import Project
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import draw_scans
from bagwise.indexing.default import DefaultRecipe
from tests.tiny import write_tags

pytest_plugins = ["tests.browser"]

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    """A folder of public data sets, whose licences keep them out of this repository."""
    folder = Path(os.environ.get("BAGWISE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"there is no public test data in {folder}; set BAGWISE_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def indexed_scans(tmp_path_factory):
    """Indexed once with the real models. Tests take `scans`, which is a copy."""
    folder = tmp_path_factory.mktemp("indexed")
    drawn = draw_scans(folder, 20, goods=GOODS[:5])
    write_tags(folder, {name: ";".join(item.description for item in items) for name, items in drawn.items()})
    with Project.open(folder) as project:
        project.index()
    return folder


@pytest.fixture
def scans(indexed_scans, tmp_path):
    """A folder of 20 synthetic scans of five kinds of goods, with a right tags.csv and its index."""
    return shutil.copytree(indexed_scans, tmp_path / "scans")


@pytest.fixture
def no_encoding(indexed_scans, monkeypatch):
    """Fails the test if this process encodes an image."""
    monkeypatch.setattr(DefaultRecipe, "encode", lambda *_: pytest.fail("an image was encoded again"))
