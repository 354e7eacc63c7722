"""A collection of the user's own vectors, from `index --vectors`."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from bagwise.core.answers import Answer
from bagwise.core.arrays import Floats, blocks, unit
from bagwise.core.encoded import EXTERNAL, Encoded
from bagwise.core.errors import bad_file
from bagwise.core.progress import progress
from bagwise.images.fingerprint import digest, stamp
from bagwise.project.collection import Collection
from bagwise.project.scan import ImageFiles
from bagwise.store.cache import Cache
from bagwise.store.vector_store import VectorStore

LAYOUT = "Save names (n, of dtype str), vectors (n, d) and optionally regions (n, r, e) with numpy.savez"
PREFIX = "own-"


def own_collection(
    folder: Path, source: Path, listing: ImageFiles, cache: Cache, answers: Sequence[Answer]
) -> Collection:
    """The images that `source` names; their files need not exist. If it is gone, its last import serves."""
    if source.is_file():
        key = PREFIX + digest(stamp(source.stat()).encode())[:16]
    else:
        key = next((key for key in cache.keys(PREFIX) if _names(cache.vector_store(key))), PREFIX)
    if not (names := _names(store := cache.vector_store(key))):
        with cache.writing():
            if not _names(cache.vector_store(key)):  # Another process may have imported it meanwhile.
                _import(source, cache, key)
            names = _names(store := cache.vector_store(key))
    answered = {answer.image: answer.picture for answer in answers}
    hashes = [_hash_of(name, listing.hashes.get(name), answered.get(name)) for name in names]
    rows = np.arange(len(names))
    return Collection(folder=folder, names=names, hashes=hashes, store=store, rows=rows, encoder=EXTERNAL)


def _hash_of(name: str, held: str | None, answered: str | None) -> str:
    """An image with no file is known by its name. Its answers hold when its file comes or goes."""
    by_name = digest(name.encode())
    return by_name if answered == by_name else held or answered or by_name


def _names(store: VectorStore) -> list[str]:
    """Empty unless an import was finished and is intact."""
    with suppress(OSError, UnicodeDecodeError):
        checksum, _, text = (store.folder / "names.bin").read_bytes().partition(b"\0")
        if checksum.decode() == digest(text) and text.count(b"\0") + 1 == len(store.vectors):
            return text.decode().split("\0")
    return []


def _import(source: Path, cache: Cache, key: str) -> None:
    names, vectors, regions = _read(source)
    order = sorted(range(len(names)), key=names.__getitem__)

    def encoded(rows: list[int]) -> Iterator[Encoded]:
        wholes = _stored(vectors[rows], source)
        if regions is None:
            return (Encoded(vector=vector) for vector in wholes)
        parts = _stored(regions[rows], source)
        return (Encoded(vector=vector, regions=bag) for vector, bag in zip(wholes, parts, strict=True))

    cache.discard(key)
    store = cache.vector_store(key)
    for block in progress(list(blocks(len(order), 20_000)), "Importing vectors"):
        store.append(dict(zip(map(str, order[block]), encoded(order[block]), strict=True)))
    text = "\0".join(names[row] for row in order).encode()
    (store.folder / "names.bin").write_bytes(digest(text).encode() + b"\0" + text)
    for earlier in set(cache.keys(PREFIX)) - {key}:
        cache.discard(earlier)


def _read(source: Path) -> tuple[list[str], Floats, Floats | None]:
    try:
        with source.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            names, vectors, regions = arrays["names"], arrays["vectors"], arrays.get("regions")
        texts = np.char.decode(names, "utf-8") if names.dtype.kind == "S" else names.astype(str)
    except Exception as error:  # The readers of archives and of array headers raise many types.
        raise bad_file(source, cause=f"the vectors cannot be read ({error})", fix=LAYOUT) from error
    for array, axes in [(vectors, 2)] if regions is None else [(vectors, 2), (regions, 3)]:
        fits = array.ndim == axes and array.shape[:1] == names.shape
        if not (fits and array.size and array.dtype.kind in "fiu"):
            cause = f"it has {names.size} names, and an array of {array.dtype} of shape {array.shape}"
            raise bad_file(source, cause=cause, fix=LAYOUT)
    images = [_inside(name, source) for name in texts.tolist()]
    if len(set(images)) < len(images):
        raise bad_file(source, cause="a name occurs twice", fix="Give each image one row")
    return images, vectors, regions


def _inside(name: str, source: Path) -> str:
    path = posixpath.normpath(name.replace("\\", "/"))
    unwritable = "\0" in path or path.encode(errors="replace").decode() != path
    if path.partition("/")[0] in ("", ".", "..") or path[1:2] == ":" or unwritable:
        cause = f"the name {name!r} is not a path inside the folder"
        raise bad_file(source, cause=cause, fix="Name each image relative to it")
    return path


def _stored(vectors: Floats, source: Path) -> Floats:
    if not np.isfinite(vectors).all():
        fix = "Replace it, or leave its image out"
        raise bad_file(source, cause="a vector holds NaN or infinity", fix=fix)
    return unit(vectors.astype(np.promote_types(vectors.dtype, np.float32))).astype(np.float16)
