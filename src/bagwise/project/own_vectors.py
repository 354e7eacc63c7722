"""A collection of the user's own vectors, from `index --vectors`."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from bagwise.core.arrays import Floats, blocks, unit
from bagwise.core.encoded import Encoded
from bagwise.core.errors import bad_file
from bagwise.core.progress import progress
from bagwise.images.fingerprint import digest
from bagwise.project.collection import Collection
from bagwise.project.scan import Listing
from bagwise.store.cache import Cache
from bagwise.store.shelf import Shelf

LAYOUT = "It needs names (n), vectors (n, d) and optionally regions (n, r, e), as from numpy.savez"


def own_collection(folder: Path, source: Path, listing: Listing, cache: Cache, *, key: str) -> Collection:
    """The images that `source` names; their files need not exist. `key` must change when `source` does."""
    if not (cache.folder / key / "names.npy").is_file() or not len(cache.shelf(key).vectors):
        with cache.writing():
            cache.discard(key)
            _import(source, cache.shelf(key))
    shelf = cache.shelf(key)
    names = np.load(shelf.folder / "names.npy").tobytes().decode().split("\0")
    pictures = [listing.pictures.get(name) or digest(name.encode()) for name in names]
    return Collection(folder=folder, names=names, pictures=pictures, shelf=shelf, rows=np.arange(len(names)))


def _import(source: Path, shelf: Shelf) -> None:
    names, vectors, regions = _read(source)
    order = sorted(range(len(names)), key=names.__getitem__)

    def encoded(rows: list[int]) -> Iterator[Encoded]:
        wholes = _stored(vectors[rows], source)
        if regions is None:
            return (Encoded(vector=vector) for vector in wholes)
        parts = _stored(regions[rows], source)
        return (Encoded(vector=vector, regions=bag) for vector, bag in zip(wholes, parts, strict=True))

    for block in progress(list(blocks(len(order), 20_000)), "Importing vectors"):
        shelf.append(dict(zip(map(str, order[block]), encoded(order[block]), strict=True)))
    text = "\0".join(names[row] for row in order).encode()
    np.save(shelf.folder / "draft.npy", np.frombuffer(text, np.uint8))
    (shelf.folder / "draft.npy").replace(shelf.folder / "names.npy")  # This marks the import as whole.


def _read(source: Path) -> tuple[list[str], Floats, Floats | None]:
    try:
        with np.load(source, allow_pickle=False) as arrays:
            names, vectors, regions = arrays["names"], arrays["vectors"], arrays.get("regions")
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise bad_file(source, cause=f"the vectors cannot be read ({error})", fix=LAYOUT) from error
    expected = [(vectors, 2), *([] if regions is None else [(regions, 3)])]
    for array, axes in expected:
        if (
            array.ndim != axes
            or array.shape[:1] != names.shape
            or not array.size
            or array.dtype.kind not in "fiu"
        ):
            cause = f"it has {names.size} names, and an array of {array.dtype} of shape {array.shape}"
            raise bad_file(source, cause=cause, fix=LAYOUT)
    images = [name.replace("\\", "/") for name in names.astype(str).tolist()]
    if len(set(images)) < len(images):
        raise bad_file(source, cause="a name occurs twice", fix="Give each image one row")
    if outside := [name for name in images if name[:1] in "/" or name[1:2] == ":" or "/../" in f"/{name}"]:
        cause = f"the name {outside[0]!r} is not a path inside the folder"
        raise bad_file(source, cause=cause, fix="Name each image relative to it")
    return images, vectors, regions


def _stored(vectors: Floats, source: Path) -> Floats:
    if not np.isfinite(vectors).all():
        raise bad_file(
            source, cause="a vector holds NaN or infinity", fix="Replace it, or leave its image out"
        )
    return unit(vectors.astype(np.float32)).astype(np.float16)
