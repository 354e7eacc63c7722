"""Encoding the pictures that are not in a store yet."""

import logging
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from bagwise.core.arrays import blocks
from bagwise.core.encoded import Encoded
from bagwise.core.errors import BagwiseError, bad_file
from bagwise.core.parallel import map_on_processes, map_on_threads
from bagwise.core.progress import progress
from bagwise.images.fingerprint import stamp
from bagwise.indexing.cluster import map_on_cluster
from bagwise.indexing.recipe import Recipe, encode_files, encode_shared_files
from bagwise.project.collection import Collection
from bagwise.project.scan import ImageFiles, no_images
from bagwise.store.cache import Cache
from bagwise.store.vector_store import VectorStore

log = logging.getLogger(__name__)

KEY = 32
"""The last digits of a fingerprint, which stand for the pixels as they are now decoded."""
FEW_FOR_A_GPU = 2000
"""Threads finish this many images before processes would have started."""
SECONDS_PER_COMMIT = 2.0
"""An interrupted run loses this much work."""


def index(
    folder: Path,
    listing: ImageFiles,
    cache: Cache,
    recipe: Recipe,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    part: slice = slice(None),
) -> Collection:
    """The listed images under `recipe`. Those that cannot be read are named and left out.

    Pictures are encoded in the order of their fingerprints, so those that are done are a fair sample of the
    folder. `part` is the stretch of that order to encode now.
    """
    if not listing.stamps:
        raise no_images(folder)
    if _unencoded(listing, store := cache.vector_store(recipe.key), part):
        with cache.writing():
            store = cache.vector_store(recipe.key)  # Another process may have done some meanwhile.
            names, remaining = (_unencoded(listing, store, each) for each in (part, slice(part.start, None)))
            results = _encode(folder, names, recipe, workers=workers, scheduler=scheduler)
            total, done = len(remaining) + (part.start or 0), part.start or 0
            _store(
                progress(results, "Indexing", total=total, done=done, unit="images"), folder, listing, store
            )
        store = cache.vector_store(recipe.key)
    rows = store.rows
    hashes = {name: own for name, own in listing.hashes.items() if own[-KEY:] in rows}
    pending = len(_unencoded(listing, store, slice(part.stop, None))) if part.stop else 0
    if not hashes and not pending:
        raise bad_file(folder, cause="none of its images can be read", fix="See the messages above")
    return Collection(
        folder=folder,
        names=list(hashes),
        hashes=list(hashes.values()),
        store=store,
        rows=np.array([rows[content_hash[-KEY:]] for content_hash in hashes.values()], int),
        encoder=recipe.encoder,
        pending=pending,
    )


def _unencoded(listing: ImageFiles, store: VectorStore, part: slice) -> list[str]:
    """One name for each picture that is not in the store."""
    rows, names = store.rows, {own[-KEY:]: name for name, own in listing.hashes.items()}
    if names.keys() <= rows.keys():
        return []
    return [names[content_hash] for content_hash in sorted(names)[part] if content_hash not in rows]


def _encode(
    folder: Path, names: list[str], recipe: Recipe, *, workers: int | None, scheduler: str | None
) -> Iterator[tuple[str, Encoded | BagwiseError]]:
    batches = (names[block] for block in blocks(len(names), recipe.batch))
    if scheduler:
        remote_work = partial(encode_shared_files, recipe, recipe.key, str(folder))
        done = map_on_cluster(remote_work, batches, scheduler=scheduler)
    else:
        # The first batch loads the models. On this thread, Ctrl-C can stop their download.
        work = partial(encode_files, recipe, folder)
        # Beside a GPU, the work that holds the interpreter's lock is most of what is left.
        map_on_cores = map_on_processes if recipe.batch > 1 and len(names) > FEW_FOR_A_GPU else map_on_threads
        done = chain(map(work, islice(batches, 1)), map_on_cores(work, batches, workers=workers))
    return (result for batch in done for result in batch.items())


def _store(
    results: Iterator[tuple[str, Encoded | BagwiseError]],
    folder: Path,
    listing: ImageFiles,
    store: VectorStore,
) -> None:
    pending: dict[str, Encoded] = {}
    committed = time.monotonic()
    for name, result in results:
        if _stamp_now(folder / name) != listing.stamps[name]:
            log.warning("Skipped %s: it changed while it was being indexed. Run again.", folder / name)
        elif isinstance(result, BagwiseError):
            log.warning("Skipped %s", result)
        else:
            pending[listing.hashes[name][-KEY:]] = result
        if pending and time.monotonic() - committed > SECONDS_PER_COMMIT:
            store.append(pending)
            pending, committed = {}, time.monotonic()
    if pending:
        store.append(pending)


def _stamp_now(path: Path) -> str | None:
    try:
        return stamp(path.stat())
    except OSError:
        return None
