"""The fine tokens of the images that were looked at closely. Each takes as long to make as to index two."""

import threading

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from bagwise.core.arrays import Floats, Ints, unit
from bagwise.core.errors import InputError
from bagwise.images.fingerprint import fingerprint
from bagwise.indexing.packing import pack, unpack
from bagwise.indexing.tokens import GRID, fine_tokens
from bagwise.project.collection import Collection
from bagwise.store.database import Memo

BYTES_IN_MEMORY, BYTES_ON_DISK = 256 << 20, 512 << 20
"""At 200 KB an image, memory holds all that one prediction looks at, and the disk twice that."""
MIGRATIONS = ("CREATE TABLE tokens (picture TEXT UNIQUE NOT NULL, packed BLOB NOT NULL)",)

in_memory = LRUCache[tuple[str, str], NDArray[np.uint8]](BYTES_IN_MEMORY, getsizeof=lambda each: each.nbytes)


def tokens_of(collection: Collection, position: int) -> Floats:
    """Shape (rows, columns, width), on a grid twice as fine as the regions'.

    If the file is gone or has changed, each region's mean token stands in for its own.
    """
    labels = collection.labels(position)
    assert labels is not None
    try:
        return unpack(_packed(collection, position, labels)).reshape(2 * len(labels), 2 * labels.shape[1], -1)
    except InputError:
        means = collection.encoder.visual_part(collection.bags(np.array([position])).vectors)
        return unit(means)[labels].repeat(2, axis=0).repeat(2, axis=1)


@cached(
    in_memory,
    key=lambda collection, position, _: (collection.store.folder.name, collection.hashes[position]),
    condition=threading.Condition(),
)
def _packed(collection: Collection, position: int, labels: Ints) -> NDArray[np.uint8]:
    memo = Memo(collection.store.folder / "tokens.sqlite", MIGRATIONS)
    content_hash = collection.hashes[position]
    for [blob] in list(memo.select("SELECT packed FROM tokens WHERE picture = ?", [(content_hash,)])):
        return np.frombuffer(blob, np.uint8).reshape(4 * labels.size, -1)
    if fingerprint(path := collection.folder / collection.names[position]) != content_hash:
        raise InputError(f"{path} has changed since it was indexed.")
    tokens = fine_tokens(path, (2 * len(labels) // GRID, 2 * labels.shape[1] // GRID))
    packed = pack(tokens.reshape(4 * labels.size, -1))
    memo.store("REPLACE INTO tokens VALUES (?, ?)", [(content_hash, packed.tobytes())])
    forget_oldest = "DELETE FROM tokens WHERE rowid <= (SELECT max(rowid) FROM tokens) - ?"
    memo.store(forget_oldest, [(BYTES_ON_DISK // packed.nbytes,)])
    return packed
