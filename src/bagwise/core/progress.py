"""Progress of long work: a bar on standard error, which the web page can read too."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


@dataclass(eq=False)
class Task:
    label: str
    total: int | None
    done: int = 0


running: list[Task] = []
"""The tasks under way in this process, outermost first."""


def progress(items: Iterable[T], label: str, *, total: int | None = None, unit: str = "") -> Iterator[T]:
    """Yield the items. The bar shows after a second, if the `bagwise` logger lets notes through."""
    hidden = not logging.getLogger("bagwise").isEnabledFor(logging.INFO)
    bar = tqdm(items, label, total, unit=f" {unit}", delay=1, mininterval=0.5, leave=False, disable=hidden)
    task = Task(label, bar.total)
    running.append(task)
    try:
        for item in bar:
            yield item
            task.done += 1
    finally:
        running.remove(task)
