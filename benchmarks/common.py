"""What the benchmarks share: timing, whole processes, tables and data sets."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import bagwise
from bagwise.formats.options import ReadOptions


class Run(NamedTuple):
    seconds: float
    megabytes: float


def timed(work, *, repeat=1):
    """The median seconds of `work()`."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeat // 2]


def python(*arguments):
    """Wall time and peak resident memory of a whole Python process. It needs Linux.

    The kernel's own figure for a child starts from its parent's memory, so this watches the process instead.
    """
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)

    def watch():
        nonlocal peak
        while process.returncode is None:
            time.sleep(0.05)
            with suppress(OSError, IndexError):
                peak = (
                    int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
                )

    threading.Thread(target=watch, daemon=True).start()
    if process.wait():
        raise SystemExit(f"Failed: python {' '.join(map(str, arguments))}")
    return Run(time.perf_counter() - start, peak)


def command(*words):
    return python("-m", "bagwise", "--quiet", *words)


def print_table(header, rows):
    for row in chain([header, ["---"] * len(header)], rows):
        print(
            "|",
            " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row),
            "|",
            flush=True,
        )
    print()


def opened(data, work):
    """The project of a folder with images/ and tags.csv. Its index is kept under `work`."""
    home = Path(work, Path(data).name)
    project = bagwise.Project.open(Path(data, "images"), home)
    project.workspace.read_tags(ReadOptions(tags=str(Path(data, "tags.csv"))))
    return project
