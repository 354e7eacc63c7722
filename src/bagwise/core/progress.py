"""Progress of long work. It is counted here; a terminal or the web page may draw it."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any, TypeVar

from bagwise.core.words import counted

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_NOTE, LONGEST_PAUSE = 5.0, 60.0
"""In seconds."""
STEADY = 40
"""After this many items, loading a model no longer distorts the rate much."""


@dataclass(eq=False)
class Task:
    label: str
    total: int | None
    done: int = 0
    unit: str = ""

    def __post_init__(self) -> None:
        self._start = time.monotonic(), self.done

    @property
    def time_left(self) -> str:
        """Such as "about 12 minutes left"; empty while that cannot be told, or is not worth telling."""
        elapsed, done = time.monotonic() - self._start[0], self.done - self._start[1]
        if not self.total or done < STEADY:
            return ""
        minutes = round((self.total - self.done) * elapsed / done / 60)
        return f"about {counted(minutes, 'minute')} left" if minutes else ""

    def __str__(self) -> str:
        count = f"{self.done:,}{f' of {self.total:,}' if self.total else ''} {self.unit}".strip()
        return f"{self.label}: {', '.join(filter(None, (count, self.time_left)))}"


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


def progress(
    items: Iterable[T], label: str, *, total: int | None = None, done: int = 0, unit: str = ""
) -> Iterator[T]:
    """Yield the items, and count them as a running task, of which `done` may have been done before."""
    running.append(task := Task(label, len(items) if isinstance(items, Sized) else total, done, unit))
    try:
        for item in display(items, task):
            yield item
            task.done += 1
    finally:
        running.remove(task)
