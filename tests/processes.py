"""Running bagwise as a user does: in a process of its own."""

import os
import subprocess
import sys

BAGWISE = (sys.executable, "-m", "bagwise")


def start(*arguments, program=BAGWISE, env=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    env = os.environ | {"PYTHONUTF8": "1"} | {name: str(value) for name, value in dict(env).items()}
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
