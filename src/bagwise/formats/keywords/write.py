"""Writing XMP sidecars: copies of an image's sidecar or embedded packet, with the keywords corrected."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from defusedxml import minidom

from bagwise.core.errors import BagwiseError, bad_file
from bagwise.core.words import word_key
from bagwise.formats.claims import Source
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder
from bagwise.formats.keywords.embedded import embedded_packet
from bagwise.formats.keywords.read import sidecars_by_image
from bagwise.formats.keywords.xmp import (
    HIERARCHIES,
    LIGHTROOM,
    PREDICTIONS,
    RDF,
    SUBJECT,
    TOOLS_OWN,
    trimmed,
)
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.parsing import parse_xml, read_text, reading, xml_text
from bagwise.formats.tables.cells import stripped
from bagwise.images.find import walk

Field = tuple[str, str]
_BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>"""
_PREFIXES = {SUBJECT: "dc", LIGHTROOM: "lr"}
_ACDSEE = ("http://ns.acdsee.com/iptc/1.0/", "categories")


def write(export: Export, out: Path) -> None:
    source = export.source("xmp") or _beside_the_images(export)
    sidecars = sidecars_by_image(source, export.names)
    named: set[str] = set()
    with export_folder(out, "xmp", export.tagging) as place:
        for image in export.images:
            if image in sidecars:
                path, name = sidecars[image], source.name_of(sidecars[image])
                text = read_text(path, limit=MAX_SIDECAR_BYTES)
            elif export.words(image) or export.changed(image) or export.predicted(image):
                path, name = export.names.folder / image, f"{image}.xmp"
                text = _starting_packet(path)
            else:
                continue
            name = f"{image}.xmp" if name in named else name  # Two images may have shared a sidecar.
            named.add(name)
            place(name).write_text(_corrected(text, path, export, image), "utf-8")


def _beside_the_images(export: Export) -> Source:
    """Sidecars that are not the tag source still hold edits, which their replacements must keep."""
    folder = export.names.folder
    return Source(
        "xmp", folder, tuple(folder / name for name, _ in walk(folder) if name.lower().endswith(".xmp"))
    )


def _starting_packet(image: Path) -> str:
    """Photo tools let a sidecar replace the image's own fields, so a new one starts from those."""
    with suppress(BagwiseError):
        packet = embedded_packet(image)
        if parse_xml(trimmed(packet), image).find(f".//{{{RDF}}}Description") is not None:
            return packet
    return _BLANK


def _corrected(text: str, path: Path, export: Export, image: str) -> str:
    claimed = set(map(word_key, export.tagging.tag_sets.get(image, ())))
    parse_xml(trimmed(text), path)  # For its limits.
    with reading(path, "XMP"):
        document = minidom.parseString(trimmed(text))  # Unlike ElementTree, it keeps prefixes and comments.
    if not document.getElementsByTagNameNS(RDF, "Description"):
        raise bad_file(path, cause="it has no rdf:Description", fix="Delete it, or save it again")

    def fate(word: str) -> str:
        return export.fate(image, word) if word_key(word) in claimed else word

    flat = [fate(word) for word in _items(document, SUBJECT)]
    present = set(map(word_key, flat))
    new = [word for word in export.words(image) if word_key(word) not in present]
    _set_items(document, SUBJECT, [*filter(None, flat), *new], create=True)
    for field, joint in HIERARCHIES.items():
        paths = stripped(_corrected_path(item, joint, fate) for item in _items(document, field))
        if _items(document, field):  # Tools that find this field read it in place of the flat one.
            leaves = {word_key(own.rpartition(joint)[2]) for own in paths}
            paths += [word for word in new if word_key(word) not in leaves and joint not in word]
        if field == LIGHTROOM and export.predicted(image):
            paths = [
                *(paths or export.words(image)),
                *(f"{PREDICTIONS}|{own.word}" for own in export.predicted(image)),
            ]
        _set_items(document, field, paths, create=bool(paths))
    _correct_acdsee(document, path, fate)
    return "\n".join(node.toxml() for node in document.childNodes) + "\n"


def _corrected_path(path: str, joint: str, fate: Callable[[str], str]) -> str:
    """A path goes with its leaf. A removed parent is only taken out of it."""
    parts = stripped(path.split(joint))
    if not parts or parts[0] in TOOLS_OWN:
        return path
    if fate(path) != path:
        return fate(path)
    return joint.join(filter(None, map(fate, parts))) if fate(parts[-1]) else ""


def _holders(document: Any, field: Field) -> list[tuple[Any, list[Any]]]:
    """Each top-level description, with its elements for this field."""
    descriptions = document.getElementsByTagNameNS(RDF, "Description")
    top = [own for own in descriptions if own.parentNode.localName == "RDF"] or descriptions
    return [
        (own, [node for node in own.childNodes if (node.namespaceURI, node.localName) == field])
        for own in top
    ]


def _items(document: Any, field: Field) -> list[str]:
    items = []
    for description, elements in _holders(document, field):
        nodes = (
            node for element in elements for node in element.getElementsByTagNameNS(RDF, "li") or [element]
        )
        items += [description.getAttributeNS(*field), *map(_text, nodes)]
    return stripped(items)


def _text(element: Any) -> str:
    return "".join(
        node.data for node in element.childNodes if node.nodeType in (node.TEXT_NODE, node.CDATA_SECTION_NODE)
    )


def _set_items(document: Any, field: Field, items: list[str], *, create: bool) -> None:
    items = list(dict.fromkeys(items))
    holders = _holders(document, field)
    elements = [element for _, own in holders for element in own]
    if items == _items(document, field) and (elements or items or not create):
        return
    for description, _ in holders:
        if description.hasAttributeNS(*field):
            description.removeAttributeNS(*field)
    if not elements:
        prefix = _PREFIXES.get(field, "tags")
        elements = [holders[0][0].appendChild(document.createElementNS(field[0], f"{prefix}:{field[1]}"))]
        elements[0].setAttribute(f"xmlns:{prefix}", field[0])
    for element in elements[1:]:
        element.parentNode.removeChild(element)
    rdf = holders[0][0].prefix
    bag = document.createElementNS(
        RDF, f"{rdf}:{'Seq' if elements[0].getElementsByTagNameNS(RDF, 'Seq') else 'Bag'}"
    )
    for item in items:
        bag.appendChild(document.createElementNS(RDF, f"{rdf}:li")).appendChild(
            document.createTextNode(xml_text(item))
        )
    elements[0].childNodes[:] = []
    elements[0].appendChild(bag)


def _correct_acdsee(document: Any, path: Path, fate: Callable[[str], str]) -> None:
    """ACDSee's field, which digiKam writes too, holds the tree as XML within the XML."""

    def prune(parent: ElementTree.Element) -> None:
        for category in list(parent):
            prune(category)
            category.text = fate((category.text or "").strip())
            if not category.text:
                parent.extend(category)
            if not category.text or (len(category) == 0 and category.get("Assigned") == "0"):
                parent.remove(category)

    for description, elements in _holders(document, _ACDSEE):
        attribute = description.getAttributeNodeNS(*_ACDSEE)
        for node in filter(None, [attribute, *(element.firstChild for element in elements)]):
            with suppress(BagwiseError):  # What is not XML is left as it is.
                tree = parse_xml(node.nodeValue or "", path)
                if any(fate(word) != word for word in stripped(tree.itertext())):
                    prune(tree)
                    node.nodeValue = ElementTree.tostring(tree, "unicode")
