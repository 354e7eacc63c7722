"""Tags that a program holds in memory. They are kept as a file, so that answers and exports have a source."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from bagwise.core.errors import InputError
from bagwise.formats.atomic import write_atomically
from bagwise.project.aliases import AnyPath


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


Tags = AnyPath | Mapping[str, Iterable[str]] | DataFrame


def as_source(tags: Tags | None, home: Path) -> AnyPath | None:
    """A path as it is. Words by image name, or a pandas or Polars table, become a file in the project."""
    if tags is None or isinstance(tags, str | PathLike):
        return tags
    lines = _json_lines(tags)
    with write_atomically(path := home / "given-tags.jsonl") as draft:
        draft.write_text(lines, "utf-8")
    return path


def _json_lines(tags: Any) -> str:
    if isinstance(tags, Mapping):
        rows = ({"image": str(image), "tags": _words(words)} for image, words in tags.items())
        return "".join(f"{json.dumps(row)}\n" for row in rows)
    if hasattr(tags, "write_ndjson"):
        return tags.write_ndjson()
    if hasattr(tags, "to_json") and hasattr(tags, "reset_index"):
        # An index that only counts the rows is no column; one of names is the column of images.
        is_column = tags.index.name is not None or tags.index.dtype.kind not in "iu"
        table = tags.reset_index(names=tags.index.name or "image") if is_column else tags
        return table.to_json(orient="records", lines=True, date_format="iso", default_handler=str)
    raise InputError(
        f"`tags` is a path, a dict of words by image or a DataFrame, not a {type(tags).__name__}."
    )


def _words(words: object) -> list[str] | str | None:
    """Text is read like a cell of a table, which may hold several words."""
    if words is None or isinstance(words, str):
        return words
    if isinstance(words, set | frozenset):
        return sorted(map(str, words))
    return list(map(str, words)) if isinstance(words, Iterable) else [str(words)]
