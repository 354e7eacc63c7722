"""Saving a tree of dataclasses and arrays as one .npz file. Unlike a pickle, it cannot run code."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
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
    """The file appears whole or not at all, also when two processes save at once."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}.draft")
    try:
        with draft.open("wb") as file:
            np.savez(file, key=key, **dict(_leaves("", tree)))
        draft.replace(path)
    except OSError as error:
        raise unwritable(path, error.strerror) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def load_snapshot(path: Path, kind: type[T], *, key: str) -> T | None:
    """`None` if the file is absent, damaged or was saved under another key."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return _rebuilt("", kind, arrays) if arrays["key"] == key else None
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, NotImplementedError):
        return None


def _fields(kind: Any) -> dict[str, Any]:
    """The types of the fields of a dataclass or a named tuple; empty for anything else."""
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
    is_plain = kind in (bool, int, float, str) or get_origin(kind) is list
    return arrays[at].tolist() if is_plain else arrays[at]
