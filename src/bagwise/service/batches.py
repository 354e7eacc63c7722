"""Checking together the consignments that wait together. Nobody waits for a batch to fill."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from bagwise.core.errors import BagwiseError
from bagwise.project.check.inspection import Arrival, Inspection, Inspector

WORKERS = 2
"""Each encodes on all cores. The second keeps them busy while the first is in its check's serial part."""
MAX_BATCH = 16
"""A check's fixed cost is a third of encoding one scan, so larger batches only lengthen the wait."""


class Batches(ThreadPoolExecutor):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(WORKERS)
        self._inspector = inspector
        self._waiting: deque[tuple[Arrival, Future[Inspection]]] = deque()

    def inspect(self, arrival: Arrival) -> Future[Inspection]:
        self._waiting.append((arrival, future := Future[Inspection]()))
        self.submit(self._take_waiting)
        return future

    def _take_waiting(self) -> None:
        batch: list[tuple[Arrival, Future[Inspection]]] = []
        with suppress(IndexError):  # An earlier call may have taken them all.
            while len(batch) < MAX_BATCH:
                if (job := self._waiting.popleft())[1].set_running_or_notify_cancel():
                    batch.append(job)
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
