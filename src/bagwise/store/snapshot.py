"""Saving a tree of plain objects and arrays as one .npz file. Unlike a pickle, it cannot run code."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from bagwise.store.database import unwritable

T = TypeVar("T")

SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def save_snapshot(path: Path, tree: object, *, key: str) -> None:
    """The file appears whole or not at all, also when two processes save at once."""
    draft = path.with_suffix(f".{os.urandom(4).hex()}.draft")
    arrays: dict[str, Any] = {}
    outline = json.dumps(_outline(tree, arrays))
    try:
        with draft.open("wb") as file:
            np.savez(file, key=key, outline=outline, **arrays)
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
            if arrays["key"] != key:
                return None
            tree = _rebuilt(json.loads(arrays["outline"].item()), arrays, ("bagwise.", kind.__module__))
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, NotImplementedError):
        return None
    return tree if isinstance(tree, kind) else None


def _outline(value: Any, arrays: dict[str, Any]) -> Any:
    """A plain value, or its type and its parts. Arrays are added to `arrays`, and named by their keys."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        arrays[name := str(len(arrays))] = value
        return ["array", name]
    if type(value) in (list, tuple):
        return [type(value).__name__, [_outline(part, arrays) for part in value]]
    if isinstance(value, dict):
        return ["dict", _outline(list(value.items()), arrays)]
    if isinstance(value, csr_array):
        return ["sparse", _outline([getattr(value, part) for part in SPARSE_PARTS], arrays)]
    parts = tuple(value) if isinstance(value, tuple) else vars(value)
    return [f"{type(value).__module__} {type(value).__name__}", _outline(parts, arrays)]


def _rebuilt(outline: Any, arrays: Mapping[str, Any], modules: tuple[str, ...]) -> Any:
    """Only classes of `modules` that are loaded already are made, and none of their code is run."""
    if not isinstance(outline, list):
        return outline
    name, content = outline
    if name == "array":
        return arrays[content][()]
    if name in ("list", "tuple"):
        return (list if name == "list" else tuple)(_rebuilt(part, arrays, modules) for part in content)
    parts = _rebuilt(content, arrays, modules)
    if name in ("dict", "sparse"):
        return dict(parts) if name == "dict" else csr_array(tuple(parts[:3]), shape=parts[3])
    module, name = name.split()
    kind = vars(sys.modules[module])[name]
    if not kind.__module__.startswith(modules):
        raise ValueError(name)
    if isinstance(parts, tuple):
        return tuple.__new__(kind, parts)
    vars(made := object.__new__(kind)).update(parts)
    return made
