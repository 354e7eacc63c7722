"""Running bagwise as a user does: in a process of its own."""

import os
import subprocess
import sys
import textwrap
import time

import pytest

BAGWISE = (sys.executable, "-m", "bagwise")


def start(*arguments, program=BAGWISE, env=(), **options):
    """`env` is added to this process's environment; `None` removes a variable."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    env = os.environ | {"PYTHONUTF8": "1"} | dict(env)
    env = {name: str(value) for name, value in env.items() if value is not None}
    return subprocess.Popen([*program, *map(str, arguments)], env=env, **options)


def finish(process, *, status=0):
    """The process's standard output and error, once it has ended with `status` and no traceback."""
    try:
        out, errors = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, errors
    assert "Traceback" not in errors, errors
    return out, errors


def run(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status=status)


def python(code):
    """A `program` that runs `code`, for when a test must change something in the process first."""
    return sys.executable, "-c", textwrap.dedent(code)


def bagwise_after(code):
    return python(textwrap.dedent(code) + "\nfrom bagwise.cli import main\nmain()")


EAGER = bagwise_after("import bagwise.project.index as index; index.SECONDS_PER_COMMIT = 0")
"""`bagwise`, committing after every image."""


def limited(**limits):
    """`bagwise` under resource limits, such as FSIZE=1000 for the bytes that a file may hold."""
    pytest.importorskip("resource")
    caps = (f"resource.setrlimit(resource.RLIMIT_{name}, ({cap}, {cap}))" for name, cap in limits.items())
    return bagwise_after("\n".join(["import resource", *caps]))


def wait_until(condition, process):
    """Fails if `process` ends first."""
    deadline = time.monotonic() + 600
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)
