"""The keywords in an XMP packet."""

from pathlib import Path
from xml.etree.ElementTree import Element

from bagwise.formats.parsing import parse_xml
from bagwise.formats.tables.cells import stripped

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
SUBJECT = ("http://purl.org/dc/elements/1.1/", "subject")
LIGHTROOM = ("http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject")
HIERARCHIES = {
    LIGHTROOM: "|",
    ("http://www.digikam.org/ns/1.0/", "TagsList"): "/",
    ("http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP"): "/",
    ("http://ns.microsoft.com/photo/1.0", "LastKeywordXMP"): "/",
    ("http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets"): "|",
}
"""The fields that hold paths such as `People|Marie Curie`, and what stands between a path's parts."""
PREDICTIONS = "bagwise predictions"
TOOLS_OWN = ("darktable", PREDICTIONS)
"""The roots of paths that no person gave."""


def packet_keywords(text: str, where: Path) -> list[str] | None:
    """The flat keywords, else the leaves of the hierarchical ones; `None` if it has neither field.

    darktable files its own notes under `darktable|...` and copies their parts into the flat list.
    Those are not tags, unless the person used the same word.
    """
    root = parse_xml(trimmed(text), where)
    flat = _items(root, SUBJECT)
    fields = [(_items(root, field), joint) for field, joint in HIERARCHIES.items()]
    if flat is None and all(items is None for items, _ in fields):
        return None
    paths = [
        parts for items, joint in fields for item in items or () if (parts := stripped(item.split(joint)))
    ]
    own = [parts for parts in paths if parts[0] not in TOOLS_OWN]
    if flat is None:
        return list(dict.fromkeys(parts[-1] for parts in own))
    notes = {part for parts in paths if parts[0] == "darktable" for part in parts}
    notes.difference_update(part for parts in own for part in parts)
    return [word for word in flat if word not in notes and not word.startswith("darktable|")]


def trimmed(text: str) -> str:
    """The packet without the padding that follows it in an image file."""
    return text[text.find("<") : text.rfind(">") + 1]


def _items(root: Element, field: tuple[str, str]) -> list[str] | None:
    name = "{{{}}}{}".format(*field)
    descriptions = [own for rdf in root.iter(f"{{{RDF}}}RDF") for own in rdf]
    elements = [element for description in descriptions for element in description.findall(name)]
    attributes = [description.attrib[name] for description in descriptions if name in description.attrib]
    if not elements and not attributes:
        return None
    items = (item for element in elements for item in element.findall(f"*/{{{RDF}}}li") or [element])
    return stripped([*attributes, *(item.text or "" for item in items)])
