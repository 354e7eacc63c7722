import os
from pathlib import Path

import pytest
from hypothesis import settings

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
