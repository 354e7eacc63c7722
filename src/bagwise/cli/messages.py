"""Notes, warnings and progress on standard error."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterable
from typing import TypeVar

from bagwise.cli.terminal import printable
from bagwise.core import progress

T = TypeVar("T")


def show_messages(*, quiet: bool) -> None:
    """Bars are drawn only on a terminal; a log file gets a line now and then."""
    bars = sys.stderr.isatty() and not quiet
    log = logging.getLogger("bagwise")
    log.handlers = [_Lines(over_a_bar=bars)]
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    progress.display = _bar if bars else progress.noted
    if not bars:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # They are about odd metadata, and name no file.
    # Dask logs its own tracebacks for a lost scheduler, which we report in a sentence.
    logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows cannot carry every script.
        sys.stdout.reconfigure(errors="backslashreplace")


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


class _Lines(logging.StreamHandler):  # type: ignore[type-arg]
    def __init__(self, *, over_a_bar: bool) -> None:
        super().__init__()
        self._start = f"\r{' ' * 79}\r" if over_a_bar else ""

    def format(self, record: logging.LogRecord) -> str:
        return self._start + printable_lines(super().format(record))


def _bar(items: Iterable[T], task: progress.Task) -> Iterable[T]:
    from tqdm import tqdm

    return tqdm(items, task.label, task.total, unit=f" {task.unit}", ncols=79, delay=1, leave=False)
