"""Running a function over many items on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from bagwise.core.errors import InputError, needs_extra

T = TypeVar("T")
R = TypeVar("R")

TASKS_PER_THREAD = 8
"""Enough to keep the workers busy, and few enough that results never pile up on them."""


def map_on_cluster(work: Callable[[T], R], items: Iterable[T], *, scheduler: str) -> Iterator[R]:
    """Like `map`, in the order of completion. The scheduler gives a dead worker's items to another."""
    with needs_extra("dask", purpose="--scheduler"):
        import distributed

    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        fix = "Start one with `dask scheduler`, and pass the address that it prints"
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). {fix}.") from error
    with client:
        waiting, done = iter(items), distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            room = TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1) - done.count()
            done.update(client.map(work, list(islice(waiting, max(room, 0))), pure=False))

        top_up()
        batch: list[Any]
        for batch in done.batches():
            top_up()
            yield from client.gather(batch)
