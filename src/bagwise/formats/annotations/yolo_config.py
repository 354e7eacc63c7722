"""What comes with YOLO label files: the class names and the splits."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from bagwise.core.errors import bad_file
from bagwise.formats.limits import MAX_YAML_BYTES
from bagwise.formats.parsing import read_text, reading
from bagwise.formats.splits import SPLITS

_SMALL = re.compile("[0-9]{1,3}")


@dataclass
class Config:
    names: dict[int, str] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)
    """For each split, its folders or its files that list images, as they are written."""
    root: str = ""
    """The folder that the places are in, as it is written."""
    others: list[tuple[yaml.Node, yaml.Node]] = field(default_factory=list)
    """The remaining entries, for a copy."""
    keypoint_values: int = 0
    """How many numbers follow the box of a pose."""


def read_config(path: Path, encoding: str | None) -> Config:
    """Read a `data.yaml`, or a list with one class name on each line."""
    text = read_text(path, encoding, limit=MAX_YAML_BYTES)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return Config({id: line.strip() or str(id) for id, line in enumerate(text.strip().splitlines())})
    # Composing builds no objects and copies no aliases, and a class called `no` stays a word.
    with reading(path, "YAML"):
        root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    entries = {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}
    names = entries.get("names")
    if isinstance(names, yaml.MappingNode):
        numbered = [(_scalar(key, path), _scalar(value, path)) for key, value in names.value]
    elif isinstance(names, yaml.SequenceNode):
        numbered = [(str(id), _scalar(value, path)) for id, value in enumerate(names.value)]
    else:
        raise bad_file(path, cause="it has no list or map of class `names`", fix="Add one")
    if not all(id.isdecimal() and len(id) < 7 for id, _ in numbered):
        raise bad_file(
            path, cause="the keys of `names` are not class numbers", fix="Number the classes from 0"
        )
    if "validation" in entries:
        entries.setdefault("val", entries["validation"])
    shape = _scalars(entries["kpt_shape"])[:2] if "kpt_shape" in entries else []
    rewritten = ("names", "nc", "path", "download", "validation", "minival", *SPLITS)
    return Config(
        names={int(id): name or id for id, name in numbered},
        places={split: _scalars(entries[split]) for split in SPLITS if split in entries},
        others=[(key, value) for key, value in pairs if key.value not in rewritten],
        root="".join(_scalars(entries["path"])[:1]) if "path" in entries else "",
        keypoint_values=math.prod(map(int, shape)) if shape and all(map(_SMALL.fullmatch, shape)) else 0,
    )


def write_config(path: Path, config: Config) -> None:
    """Write a `data.yaml`. It has no `path`, so that its folders are found beside it wherever it is moved."""
    names = {id: config.names.get(id, str(id)) for id in range(max(config.names, default=-1) + 1)}
    places = {split: own[0] if len(own) == 1 else own for split, own in config.places.items()}
    text = yaml.safe_dump(places | {"nc": len(names), "names": names}, allow_unicode=True, sort_keys=False)
    if config.others:
        others = yaml.MappingNode("tag:yaml.org,2002:map", config.others, flow_style=False)
        text += yaml.serialize(others, Dumper=yaml.SafeDumper, allow_unicode=True)
    path.write_text(text, "utf-8")


def _scalar(node: yaml.Node, path: Path) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise bad_file(path, cause="a class name is a list or a map", fix="Give each class one name")
    return node.value.strip()


def _scalars(node: yaml.Node) -> list[str]:
    nodes = node.value if isinstance(node, yaml.SequenceNode) else [node]
    scalars = (own for own in nodes if isinstance(own, yaml.ScalarNode))
    return [own.value for own in scalars if own.value and not own.tag.endswith(":null")]
