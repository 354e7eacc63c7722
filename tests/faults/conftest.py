import subprocess
import sys
from pathlib import Path

import pytest

from tests.processes import start


@pytest.fixture
def busy():
    """Starts a function of `busy.py` in a process, which is killed at the end of the test."""
    processes = []

    def started(*arguments):
        program, root = (sys.executable, "-m", "tests.faults.busy"), Path(__file__).parents[2]
        processes.append(start(*arguments, program=program, cwd=root, stdin=subprocess.PIPE))
        return processes[-1]

    yield started
    for process in processes:
        with process:
            process.kill()
