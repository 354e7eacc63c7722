"""YOLO: one file of numbered boxes or polygons per image. An empty file claims that it shows nothing."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bagwise.core.errors import bad_file, bad_row
from bagwise.core.tags import Box
from bagwise.formats.annotations.geometry import bounds, outlines
from bagwise.formats.annotations.yolo_config import Config, read_config
from bagwise.formats.annotations.yolo_splits import is_list, listed_splits
from bagwise.formats.limits import MAX_CLASSES, MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.parsing import read_text
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.values import box_at, some

_NAME_LISTS = ("classes.txt", "labels.txt", ".names", "_darknet.labels")
_LINE = re.compile(r"\d+(\.0*)?([ \t,]+[-+]?[\d.][-+\d.eE]*){4}")


class Label(NamedTuple):
    id: int
    box: Box | None
    rest: str
    """The line after its class number, as it is written."""
    polygon: Sequence[float] = ()


def find(listing: Listing) -> list[Source]:
    labels = listing.sidecars(".txt")
    if not labels:
        return []
    heads = [head for name in spaced(labels, 200) if (head := listing.head(name))]
    numeric = sum(bool(_LINE.match(head)) for head in heads)
    configs = _configs(listing)
    is_yolo = numeric * 2 > len(heads) or (configs and not any(head[0].isalpha() for head in heads))
    if not is_yolo and listing.options.tags_format != "yolo":
        return []
    readings = {tuple(read_config(path, listing.options.encoding).names.items()) for path in configs[:20]}
    if len(readings) > 1:
        cause = f"its lists of YOLO classes differ ({some(map(str, configs))})"
        raise bad_file(listing.root, cause=cause, fix="Name the right one with --tags")
    return [_source(listing, configs[:1])]


def named(listing: Listing, config: Path) -> Source:
    """The source whose `data.yaml` or list of classes the user names."""
    if not listing.sidecars(".txt"):
        cause = "there are no label files for the images beside or below it"
        raise bad_file(config, cause=cause, fix="Check FOLDER and --tags")
    return _source(listing, [config])


def read(source: Source, claims: TaggingBuilder) -> str:
    config, path = config_of(source, claims.options.encoding)
    names = label_names(source, config)
    images = claims.match(list(names.values()), source.path)
    for file, name in names.items():
        if image := images.get(name):
            claims.add(image)
            for label in read_labels(file, config):
                word = config.names.get(label.id, str(label.id))
                claims.add_object(image, word, label.box, polygons=outlines([label.polygon]))
    numbers = config.names or {int(word) for words in claims.words.values() for word in words}
    claims.classes += [config.names.get(id, str(id)) for id in range(max(numbers, default=-1) + 1)]
    claims.list_splits(listed_splits(source, config, path, claims.names))
    if path is None:
        claims.warnings.append("No data.yaml or classes.txt was found, so the tags are YOLO's class numbers.")
    return f"YOLO ({len(names):,} label files, {f'classes in {path.name}' if path else 'no class names'})"


def config_of(source: Source, encoding: str | None) -> tuple[Config, Path | None]:
    path = next(filter(_is_config, source.files), None)
    return (read_config(path, encoding) if path else Config()), path


def label_names(source: Source, config: Config) -> dict[Path, str]:
    """`labels/a.txt` is about `images/a`, as YOLO's trainers have it."""
    labels = tuple(file for file in source.files if not _is_config(file) and not is_list(file, config))
    names = sidecar_names(source._replace(files=labels), ".txt")
    return {file: re.sub(r"(?i)^(|.*/)labels/", r"\1images/", name) for file, name in names.items()}


def read_labels(path: Path, config: Config) -> Iterator[Label]:
    for row, line in enumerate(read_text(path, limit=MAX_SIDECAR_BYTES).splitlines(), 1):
        decimal_commas = "." not in line and " " in line.strip() and ", " not in line
        fields = line.replace(",", "." if decimal_commas else " ").split()
        if not fields or fields[0].startswith(("#", "\x1a")):
            continue
        try:
            id, *values = map(float, fields)
        except ValueError:
            id, values = -1.0, []
        if not (id.is_integer() and 0 <= id < MAX_CLASSES and len(values) >= 4):
            cause = "it is not a class number followed by a box or a polygon"
            raise bad_row(path, row, cause=cause, fix="Mend the line or delete it")
        if config.names and id not in config.names:
            fix = "Add it to the list of classes"
            raise bad_row(path, row, cause=f"class {fields[0]} has no name", fix=fix)
        rest = " ".join(fields[1:])
        if len(values) > 5 and len(values) % 2 == 0 and not config.keypoint_values:
            yield Label(int(id), bounds([values]), rest, values)
        else:
            x, y, width, height = values[:4]
            yield Label(int(id), box_at(x - width / 2, y - height / 2, x + width / 2, y + height / 2), rest)


def _source(listing: Listing, configs: list[Path]) -> Source:
    """The label files, those of missing images among them, and the lists of each split's images."""
    labels = set(listing.sidecars(".txt"))
    folders = {name.rpartition("/")[0] for name in labels if "labels" in name.lower().split("/")}
    others = (name for name in listing.ending(".txt") if name not in labels and not _is_config(Path(name)))
    config = read_config(configs[0], listing.options.encoding) if configs else Config()
    kept = [name for name in others if name.rpartition("/")[0] in folders or is_list(Path(name), config)]
    source = listing.sidecar_source("yolo", sorted([*labels, *kept]))
    above = [path.parent for path in configs if not path.is_relative_to(listing.root)]
    lists = [path for folder in above for path in sorted(folder.glob("*.txt")) if is_list(path, config)]
    return source._replace(files=(*configs, *source.files, *lists))


def _configs(listing: Listing) -> list[Path]:
    """The files with class names: YAML before plain lists. Those beside a named `labels` folder count too."""
    above = listing.root.resolve().parent
    if listing.options.tags and listing.root.resolve().name.lower() == "labels":
        beside = Listing(above, sorted(path.name for path in above.iterdir()), listing.names, listing.options)
        if found := _config_files(listing) or _config_files(beside):
            return found
    return _config_files(listing)


def _config_files(listing: Listing) -> list[Path]:
    named = re.compile(r"(^|[\s{,])[\"']?names[\"']?\s*:")
    found = [name for name in listing.ending(".yaml", ".yml") if named.search(listing.head(name))]
    return [listing.root / name for name in found or listing.ending(*_NAME_LISTS) if _is_config(Path(name))]


def _is_config(path: Path) -> bool:
    return path.name.lower() in _NAME_LISTS or path.suffix.lower() in (".yaml", ".yml", ".names")
