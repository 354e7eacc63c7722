"""What every command shares: exit statuses, and what reaches the terminal."""

import os
from contextlib import suppress

import numpy as np
import pytest

from bagwise import Project
from tests.processes import bagwise_after, finish, python, run, start
from tests.tiny import draw

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX pipes, terminals or file names")

SLOW_WORK = python("""
    import logging, sys, time
    from bagwise.cli.messages import show_messages
    from bagwise.core import progress

    progress.FIRST_NOTE = 0.5
    show_messages(quiet=sys.argv[1] == "quiet")
    for step in progress.progress(range(14), "Working", unit="steps"):
        time.sleep(0.09)
    logging.getLogger("bagwise").warning("A warning.")
""")


@pytest.fixture
def named(tmp_path):
    np.savez(tmp_path / "own.npz", names=["猫.jpg", "\x1b[2J.jpg"], vectors=np.eye(2))
    Project.open(tmp_path).index(vectors=tmp_path / "own.npz")
    return tmp_path


@posix
def test_a_closed_pipe_ends_the_command_quietly(named):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert run("search", named, "猫.jpg", stdout=pipe, status=141)[1] == ""


def test_names_cannot_steer_the_terminal_or_trip_up_its_encoding(named):
    out, _ = run("search", named, "猫.jpg", env={"PYTHONIOENCODING": "cp1252"})
    assert out == "1.000  \\u732b.jpg\n0.000  \\x1b[2J.jpg\n"


@posix
def test_nor_can_they_in_warnings_and_errors(tmp_path):
    (folder := tmp_path / "\x1b]0;title\x07").mkdir()
    (folder / "\u202e\r.jpg").write_text("Not found")
    _, errors = run("index", folder, status=2)
    assert errors.count("\\x1b]0;title\\x07") == 2 and "\\u202e\\r.jpg" in errors
    assert errors.replace("\n", "").isprintable()


def test_a_log_file_gets_lines_of_progress_and_no_bar():
    *notes, last = run("loud", program=SLOW_WORK)[1].splitlines()
    assert notes and all(note.startswith("Working: ") and note.endswith(" of 14 steps") for note in notes)
    assert last == "A warning."


@posix
@pytest.mark.parametrize("manner", ["loud", "quiet"])
def test_a_terminal_gets_a_bar_unless_quiet(manner):
    termios = pytest.importorskip("termios")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with start(manner, program=SLOW_WORK, stderr=terminal), os.fdopen(screen, "rb", 0) as file:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := file.read(4096):
                shown += more
    assert (b"%|" in shown) == (manner == "loud")
    assert shown.endswith(b"A warning.\r\n")


def test_a_missing_extra_is_named(tmp_path):
    draw(tmp_path, 1)
    without_dask = bagwise_after("import sys; sys.modules['distributed'] = None")
    process = start("index", tmp_path, "--scheduler", "unused", program=without_dask)
    assert 'pip install ".[dask]"' in finish(process, status=2)[1]


def test_cuda_without_a_gpu_is_refused_even_with_nothing_to_encode(scans):
    _, errors = run("index", scans, "--device", "cuda", env={"CUDA_VISIBLE_DEVICES": ""}, status=2)
    assert "NVIDIA GPU" in errors
