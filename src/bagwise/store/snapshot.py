"""Saving a tree of dataclasses and arrays as one .npz file. Unlike a pickle, it cannot run code."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from bagwise.store.database import unwritable

T = TypeVar("T")

SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def save_snapshot(path: Path, tree: object, *, key: str) -> None:
    """A reader that comes too early, or after a crash, finds a damaged archive, which counts as none."""
    try:
        with path.open("wb") as file:
            np.savez(file, key=key, **dict(_leaves("", tree)))
    except OSError as error:
        raise unwritable(path, error.strerror) from error


def load_snapshot(path: Path, kind: type[T], *, key: str) -> T | None:
    """`None` if the file is absent, damaged or was saved under another key."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return _rebuilt("", kind, arrays) if arrays["key"] == key else None
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError):
        return None


def _fields(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind) if is_dataclass(kind) or hasattr(kind, "_fields") else {}


def _leaves(at: str, value: Any) -> Iterator[tuple[str, Any]]:
    parts = SPARSE_PARTS if isinstance(value, csr_array) else _fields(type(value))
    if not parts:
        yield at, value
    for part in parts:
        yield from _leaves(f"{at}.{part}", getattr(value, part))


def _rebuilt(at: str, kind: Any, arrays: Mapping[str, Any]) -> Any:
    if kind is csr_array:
        *content, shape = (arrays[f"{at}.{part}"] for part in SPARSE_PARTS)
        return csr_array(tuple(content), shape=tuple(shape))
    if fields := _fields(kind):
        return kind(**{name: _rebuilt(f"{at}.{name}", field, arrays) for name, field in fields.items()})
    return arrays[at].tolist() if kind in (int, float) or get_origin(kind) is list else arrays[at]
