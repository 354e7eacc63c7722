"""Running a function over many items on a Dask cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from bagwise.core.errors import BagwiseError, InputError, needs_extra

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

TASKS_PER_THREAD = 8
"""Enough to keep the workers busy, and few enough that results never pile up on them."""
PATIENCE = 10
"""Seconds to wait for a scheduler to answer."""


def map_on_cluster(work: Callable[[T], R], items: Iterable[T], *, scheduler: str) -> Iterator[R]:
    """Like `map`, in the order of completion. The scheduler gives a dead worker's items to another."""
    with needs_extra("dask", purpose="--scheduler"):
        import distributed

    try:
        client = distributed.Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        fix = "Start one with `dask scheduler`, and pass the address that it prints"
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). {fix}.") from error
    try:
        with client:
            if not client.nthreads():  # A cluster that scales itself starts them only once it has work.
                log.warning("Waiting for workers. Start them with `dask worker %s`.", scheduler)
            yield from _results(client, distributed.as_completed(loop=client.loop), work, iter(items))
    except BagwiseError:
        raise
    except Exception as error:  # A lost scheduler, a worker without bagwise: each has its own type.
        raise BagwiseError(
            f"The Dask cluster at {scheduler} failed ({type(error).__name__}: {error}). The scheduler and "
            "every worker must be running, with this version of bagwise. Run again to resume."
        ) from error


def _results(client: Any, submitted: Any, work: Callable[[T], R], waiting: Iterator[T]) -> Iterator[R]:
    def top_up() -> None:
        room = TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1) - submitted.count()
        submitted.update(client.map(work, list(islice(waiting, max(room, 0))), pure=False))

    top_up()
    for finished in submitted.batches():
        top_up()
        yield from client.gather(finished)
