"""CVAT's own XML, for images and for video."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from bagwise.core.errors import bad_file
from bagwise.core.tags import Polygon
from bagwise.formats.annotations.geometry import ellipse, rectangle, turned
from bagwise.formats.annotations.shapes import Shape, add_shapes
from bagwise.formats.listing import Listing
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_xml, read_text
from bagwise.formats.splits import split_of_folder
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.values import Size, number


def find(listing: Listing) -> list[Source]:
    def is_cvat(head: str) -> bool:
        return bool(re.search(r"<annotations[\s>]", head) and re.search(r"<(image|track|meta)[\s>]", head))

    names = [name for name in listing.whole_files(".xml") if is_cvat(listing.head(name))]
    return listing.split_sources("cvat", names)


def read(source: Source, claims: TaggingBuilder) -> str:
    return f"CVAT ({sum(_read_file(path, claims) for path in source.files):,} frames)"


def _read_file(path: Path, claims: TaggingBuilder) -> int:
    root = parse(path, claims.options.encoding)
    labels = (label for label in root.iterfind("meta//labels/label") if not label.findtext("parent"))
    claims.add_classes(label.findtext("name", "").strip() for label in labels)
    frames = [*root.findall("image"), *_frames_of_tracks(root)]
    names = image_names(frames, claims.names)
    images = claims.match(names, path)
    is_annotated = any(len(frame) for frame in frames)
    for frame, name in zip(frames, names, strict=True):
        if (image := images.get(name)) is None:
            continue
        if split := split_of_folder(frame.get("subset", "")):
            claims.splits[image] = split
        if is_annotated:
            add_shapes(claims, image, shapes_of(frame), size_of(frame, image, claims.names))
    return len(frames)


def parse(path: Path, encoding: str | None) -> Element:
    root = parse_xml(read_text(path, encoding), path)
    if root.tag != "annotations":
        raise bad_file(
            path, cause="it is XML, but not CVAT's <annotations>", fix="Export it as CVAT for images"
        )
    return root


def image_names(frames: list[Element], images: ImageNames) -> list[str]:
    """The export of a project has a folder for each subset, which its names leave out."""
    folders = {part for image in images.images for part in image.split("/")[:-1]}
    named = ((frame.get("subset"), frame.get("name", "")) for frame in frames)
    return [f"{subset}/{name}" if subset in folders else name for subset, name in named]


def size_of(frame: Element, image: str, names: ImageNames) -> Size:
    return names.stated_size(image, number(frame.get("width")), number(frame.get("height")))


def shapes_of(frame: Element) -> list[Shape]:
    return [
        Shape(
            own.get("label", "").strip(),
            _polygon(own),
            own.get("group_id"),
            _is_set(own, "difficult"),
            _is_set(own, "is_?crowd"),
        )
        for own in frame
    ]


def _frames_of_tracks(root: Element) -> Iterator[Element]:
    """A video's export lists the frames of each object. They are turned into the objects of each frame."""
    size = {side: root.findtext(f"meta//original_size/{side}", "") for side in ("width", "height")}
    frames: dict[tuple[str, str], Element] = {}
    for track in root.findall("track"):
        for shape in track:
            if shape.get("outside") != "1":
                name, subset = f"frame_{shape.get('frame', ''):0>6}", track.get("subset", "")
                shape.set("label", track.get("label", ""))
                frames.setdefault((subset, name), Element("image", size, name=name, subset=subset)).append(
                    shape
                )
    yield from frames.values()


def _is_set(shape: Element, attribute: str) -> bool:
    own = (own for own in shape.findall("attribute") if re.fullmatch(attribute, own.get("name", "").lower()))
    return any((element.text or "").strip().lower() in ("true", "1") for element in own)


def _polygon(shape: Element) -> Polygon:
    """Empty for a tag, and for points and lines, which enclose nothing."""

    def values(*names: str) -> list[float]:
        return [number(shape.get(name)) for name in names]

    turn = number(shape.get("rotation", "0"))
    match shape.tag:
        case "box":
            left, top, right, bottom = values("xtl", "ytl", "xbr", "ybr")
            return turned(rectangle((left, top, right, bottom)), turn, (left + right) / 2, (top + bottom) / 2)
        case "ellipse":
            return turned(ellipse(*values("cx", "cy", "rx", "ry")), turn, *values("cx", "cy"))
        case "mask":
            left, top, width, height = values("left", "top", "width", "height")
            return rectangle((left, top, left + width, top + height))
        case "polygon":
            return tuple(map(number, re.split("[,;]", shape.get("points", "").strip("; "))))
        case "cuboid":
            xs, ys = (
                values(*(name for name in shape.attrib if re.fullmatch(rf"{axis}[tb][lr][12]", name)))
                for axis in "xy"
            )
            return rectangle(
                (min(xs, default=math.nan), min(ys, default=math.nan), max(xs, default=0), max(ys, default=0))
            )
    return ()
