"""Progress of long work. It is counted here; a terminal or the web page may draw it."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_NOTE, LONGEST_PAUSE = 5.0, 60.0
"""In seconds."""


@dataclass(eq=False)
class Task:
    label: str
    total: int | None
    done: int = 0
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.label}: {self.done:,}{f' of {self.total:,}' if self.total else ''} {self.unit}".strip()


def noted(items: Iterable[T], task: Task) -> Iterator[T]:
    """Show progress as a line in the log, ever more rarely."""
    start, due = time.monotonic(), FIRST_NOTE
    for item in items:
        yield item
        if (elapsed := time.monotonic() - start) >= due:
            log.info("%s", str(task))
            due = elapsed + min(elapsed, LONGEST_PAUSE)


display: Callable[[Iterable[Any], Task], Iterable[Any]] = noted
"""The command line puts a bar here, where it has a terminal."""
running: list[Task] = []
"""The tasks under way in this process, outermost first."""


def progress(items: Iterable[T], label: str, *, total: int | None = None, unit: str = "") -> Iterator[T]:
    """Yield the items, and count them as a running task."""
    running.append(task := Task(label, len(items) if isinstance(items, Sized) else total, unit=unit))
    try:
        for item in display(items, task):
            yield item
            task.done += 1
    finally:
        running.remove(task)
