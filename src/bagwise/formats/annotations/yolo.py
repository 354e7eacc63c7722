"""YOLO: one file of numbered boxes or polygons per image. An empty file claims that it shows nothing."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bagwise.core.errors import bad_file, bad_row
from bagwise.core.tags import Box
from bagwise.formats.annotations.yolo_config import Config, read_config
from bagwise.formats.claims import Claims, Source
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.parsing import read_text
from bagwise.formats.splits import split_of_file, usual_name
from bagwise.formats.tables.cells import stripped
from bagwise.formats.values import box_around, some

_NAME_LISTS = ("classes.txt", "labels.txt", ".names", "_darknet.labels")
_LINE = re.compile(r"\d+(\.0*)?([ \t,]+[-+]?[\d.][-+\d.eE]*){4}")


class Label(NamedTuple):
    id: int
    box: Box | None
    rest: str
    """The line after its class number, as it is written."""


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


def read(source: Source, claims: Claims) -> str:
    config, path = config_of(source, claims.options.encoding)
    names = label_names(source)
    images = claims.match(list(names.values()), source.path)
    for file, name in names.items():
        if image := images.get(name):
            claims.add(image)
            for label in read_labels(file, config):
                claims.add_object(image, config.names.get(label.id, str(label.id)), label.box)
    _read_splits(source, config, claims)
    if path is None:
        claims.warnings.append("No data.yaml or classes.txt was found, so the tags are YOLO's class numbers.")
    return f"YOLO ({len(names):,} label files, {f'classes in {path.name}' if path else 'no class names'})"


def config_of(source: Source, encoding: str | None) -> tuple[Config, Path | None]:
    path = next(filter(_is_config, source.files), None)
    return (read_config(path, encoding) if path else Config()), path


def label_names(source: Source) -> dict[Path, str]:
    """`labels/a.txt` is about `images/a`, as YOLO's trainers have it."""
    labels = tuple(file for file in source.files if not _is_config(file) and not _is_list(file))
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
        if not (id.is_integer() and id >= 0 and len(values) >= 4):
            cause = "it is not a class number followed by a box or a polygon"
            raise bad_row(path, row, cause=cause, fix="Mend the line or delete it")
        if config.names and id not in config.names:
            fix = "Add it to the list of classes"
            raise bad_row(path, row, cause=f"class {fields[0]} has no name", fix=fix)
        if len(values) > 5 and len(values) % 2 == 0 and not config.has_keypoints:
            box = box_around(values[::2], values[1::2])
        else:
            x, y, width, height = values[:4]
            box = box_around((x - width / 2, x + width / 2), (y - height / 2, y + height / 2))
        yield Label(int(id), box, " ".join(fields[1:]))


def _source(listing: Listing, configs: list[Path]) -> Source:
    """The label files, those of missing images among them, and the lists of each split's images."""
    labels = set(listing.sidecars(".txt"))
    folders = {name.rpartition("/")[0] for name in labels if "labels" in name.lower().split("/")}
    others = (name for name in listing.ending(".txt") if name not in labels and not _is_config(Path(name)))
    kept = [name for name in others if name.rpartition("/")[0] in folders or _is_list(Path(name))]
    source = listing.sidecar_source("yolo", sorted([*labels, *kept]))
    return source._replace(files=(*configs, *source.files))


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


def _is_list(path: Path) -> bool:
    """Whether it lists the images of a split, as `train.txt` does."""
    return bool(re.fullmatch(r"(?i)(autosplit_)?(train|val|valid|test)(\d{4})?\.txt", path.name))


def _read_splits(source: Source, config: Config, claims: Claims) -> None:
    """Splits that the folders' names do not give. A place is only compared with names, and never opened."""
    for path in filter(_is_list, source.files):
        listed = claims.names.match(stripped(read_text(path).splitlines()), path).images
        claims.splits |= dict.fromkeys(listed.values(), split_of_file(path))
    folders = {
        f"/{place.strip('./')}/": split
        for split, places in config.places.items()
        for place in places
        if config.places.get("train") != places or split == "train"
    }
    for image in claims.words if len(folders) > 1 else ():
        split = next((split for folder, split in folders.items() if folder in f"/{image}"), None)
        if split and usual_name(claims.split_of(image)) != split:
            claims.splits[image] = split
