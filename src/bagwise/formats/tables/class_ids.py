"""The names behind a table's class ids: Hugging Face's class labels, and Open Images' machine ids."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from bagwise.core.errors import BagwiseError
from bagwise.core.tags import Vocabulary
from bagwise.formats.limits import MAX_YAML_BYTES
from bagwise.formats.parsing import read_text, reading
from bagwise.formats.splits import split_of_folder
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.records import parquet_features

NO_LABEL = "-1"
"""What Hugging Face gives the rows of a test set."""
_MACHINE_ID = re.compile(r"/[mg]/\w+")
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)
_MOST_FEATURES = 100_000
"""Aliases let a small YAML file describe a tree without end."""


def machine_ids(vocabulary: Vocabulary) -> dict[str, str]:
    """Nobody could review `/m/01bqvp`, so its name stands in for it."""
    return {key: name for key, name in vocabulary.descriptions.items() if _MACHINE_ID.fullmatch(key)}


def class_labels(layout: Layout) -> dict[str, str]:
    """The name for each number in the tag column, in the data set's order; empty if nothing gives them."""
    column = layout.sheet.names[layout.tags[0]]
    for features in _described_features(layout.sheet.path):
        for path, names in _named_classes(features):
            if path == column or path.endswith(f".{column}"):
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {str(number): str(name) for number, name in pairs}
    return {}


def _described_features(table: Path) -> Iterator[Any]:
    """From a Parquet file's own metadata, and from its data set's card and info file."""
    if table.suffix.lower() == ".parquet":
        yield parquet_features(table)
    folder = table.absolute().parent
    for _ in range(3):  # As deep as `data/train/metadata.jsonl`.
        with suppress(BagwiseError), reading(card := folder / "README.md", "a data set's card"):
            if found := _FRONT_MATTER.match(read_text(card, limit=MAX_YAML_BYTES)):
                yield yaml.load(found[1], yaml.BaseLoader)  # All as text, so that a class `no` stays one.
        for path in (folder / "dataset_info.json", folder / "dataset_infos.json"):
            with suppress(BagwiseError), reading(path, "JSON"):
                yield json.loads(read_text(path, limit=MAX_YAML_BYTES))
        if not (split_of_folder(folder.name) or folder.name in ("data", "images")):
            return
        folder = folder.parent


def _named_classes(features: Any) -> Iterator[tuple[str, Any]]:
    """Each list of names, with the dotted name of its feature. Cards and info files nest them differently."""
    pending = [("", features)]
    for _ in range(_MOST_FEATURES):
        if not pending:
            return
        path, node = pending.pop()
        if isinstance(node, list):
            pending += [(path, item) for item in node[:1000]]
        elif isinstance(node, dict) and isinstance(node.get("names"), list | dict):
            yield path, node["names"]
        elif isinstance(node, dict):
            path += f".{node['name']}" if isinstance(node.get("name"), str) else ""
            wrappers = ("dtype", "sequence", "list", "struct", "feature", "class_label")
            pending += [(path if key in wrappers else f"{path}.{key}", item) for key, item in node.items()]
