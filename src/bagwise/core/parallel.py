"""Running a function over many items on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


@cache
def cores() -> int:
    """How many cores this process may use, by its affinity and its container's quota."""
    from joblib import cpu_count

    return cpu_count()


def map_on_threads(work: Callable[[T], R], items: Iterable[T], *, workers: int | None = None) -> Iterator[R]:
    """Like `map`, and as lazy. Decoders, ONNX Runtime and NumPy release the interpreter's lock."""
    workers, items = workers or cores(), iter(items)
    if len(first := list(islice(items, 2))) < 2:  # Starting a thread takes longer than most single items.
        with one_blas_thread():
            yield from map(work, first)
        return
    pending: deque[Future[R]] = deque()
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        try:
            for item in chain(first, items):
                pending.append(pool.submit(work, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)  # After an error or Ctrl-C, nothing more is started.


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS's own threads would fight with ours for the cores."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def map_on_processes(
    work: Callable[[T], R], items: Iterable[T], *, workers: int | None = None
) -> Iterator[R]:
    """Like `map_on_threads`, by default on at most four: each loads its own copy of what `work` needs."""
    from joblib import Parallel, delayed

    yield from Parallel(workers or min(cores(), 4), return_as="generator")(map(delayed(work), items))
