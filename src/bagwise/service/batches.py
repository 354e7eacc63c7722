"""Checking together the consignments that wait together. An idle service starts on one at once."""

import math
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from bagwise.core.errors import BagwiseError
from bagwise.project.check.inspection import Arrival, Inspection, Inspector

WORKERS = 2
"""Each encodes on all cores. The second keeps them busy while the first is in its check's serial part."""
MAX_BATCH = 16
"""A check's fixed cost is a third of encoding one scan, so larger batches only lengthen the wait."""
LINGER = 0.1
"""Seconds at most, about one encoding. While the cores have other work, a fuller batch is worth the wait."""

Job = tuple[Arrival, Future[Inspection]]


class Batches(ThreadPoolExecutor):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(WORKERS)
        self._inspector = inspector
        self._waiting: deque[Job] = deque()
        self._running, self._changed = 0, threading.Condition()

    def inspect(self, arrival: Arrival) -> Future[Inspection]:
        with self._changed:
            self._waiting.append((arrival, future := Future[Inspection]()))
            self._changed.notify_all()
        self.submit(self._take_waiting)
        return future

    def _take_waiting(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not 0 < len(self._waiting) < self._running, LINGER)
            # A fair share: else one worker would take nearly all, and the other single ones.
            share = math.ceil((len(self._waiting) + self._running) / WORKERS)
            taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), share, MAX_BATCH))]
            batch = [job for job in taken if job[1].set_running_or_notify_cancel()]
            self._running += len(batch)
        if not batch:
            return
        try:
            self._check(batch)
        finally:
            with self._changed:
                self._running -= len(batch)
                self._changed.notify_all()

    def _check(self, batch: list[Job]) -> None:
        try:
            outcomes = self._inspector.inspect([arrival for arrival, _ in batch])
        except Exception as error:  # A bug. Its requests must not wait for ever.
            for _, future in batch:
                future.set_exception(error)
            return
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, BagwiseError):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
