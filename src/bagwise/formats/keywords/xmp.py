"""The keywords in an XMP packet: the fields that photo tools keep them in, read and rewritten."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml import minidom

from bagwise.core.errors import BagwiseError, bad_file
from bagwise.formats.keywords.tree import Branch, Keywords, branch_of, reconciled
from bagwise.formats.parsing import parse_xml, reading, xml_text
from bagwise.formats.tables.cells import stripped

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>"""


class Field(NamedTuple):
    namespace: str
    prefix: str
    name: str
    joint: str
    """What stands between the parts of a branch; empty in a flat list."""
    container: str
    """RDF's kind of list; empty for ACDSee's field, which holds the tree as XML within the XML."""
    exiftool: str


_CATALOG_SETS = ("CatalogSets", "|", "Bag")
_MICROSOFT = ("MicrosoftPhoto", "LastKeywordXMP", "/", "Bag", "XMP-microsoft:LastKeywordXMP")
SUBJECT = Field("http://purl.org/dc/elements/1.1/", "dc", "subject", "", "Bag", "MWG:Keywords")
DIGIKAM = Field("http://www.digikam.org/ns/1.0/", "digiKam", "TagsList", "/", "Seq", "XMP-digiKam:TagsList")
LIGHTROOM = Field(
    "http://ns.adobe.com/lightroom/1.0/",
    "lr",
    "hierarchicalSubject",
    "|",
    "Bag",
    "XMP-lr:HierarchicalSubject",
)
HIERARCHIES = (
    DIGIKAM,
    LIGHTROOM,
    Field("http://ns.microsoft.com/photo/1.0/", *_MICROSOFT),
    Field("http://ns.microsoft.com/photo/1.0", *_MICROSOFT),
    Field(
        "http://ns.iview-multimedia.com/mediapro/1.0/", "mediapro", *_CATALOG_SETS, "XMP-mediapro:CatalogSets"
    ),
    Field(
        "http://ns.microsoft.com/expressionmedia/1.0/",
        "expressionmedia",
        *_CATALOG_SETS,
        "XMP-expressionmedia:CatalogSets",
    ),
    Field("http://ns.acdsee.com/iptc/1.0/", "acdsee", "categories", "", "", "XMP-acdsee:Categories"),
)
"""digiKam and Immich prefer the first, and Lightroom and darktable the second."""


def packet_fields(text: str, where: Path) -> dict[Field, list[str]]:
    """The items of each keyword field that the packet has."""
    root = parse_xml(_trimmed(text), where)
    descriptions = [own for rdf in root.iter(f"{{{RDF}}}RDF") for own in rdf]
    fields = {}
    for field in (SUBJECT, *HIERARCHIES):
        name = f"{{{field.namespace}}}{field.name}"
        elements = [element for description in descriptions for element in description.findall(name)]
        attributes = [description.attrib[name] for description in descriptions if name in description.attrib]
        if elements or attributes:
            items = (item for element in elements for item in element.findall(f"*/{{{RDF}}}li") or [element])
            fields[field] = stripped([*attributes, *(item.text or "" for item in items)])
    return fields


def packet_keywords(text: str, where: Path) -> Keywords | None:
    """`None` if it has no keyword field.

    Immich updates only digiKam's field, so that one outranks the rest. But Adobe's programs and darktable
    never update it, so it is stale if one of them saved the file last.
    """
    if not (fields := packet_fields(text, where)):
        return None
    flat = fields.get(SUBJECT, [])
    by_adobe = "Adobe XMP Core" in text
    by_darktable = "darktable:history" in text and "Image::ExifTool" not in text
    if (by_adobe or by_darktable) and SUBJECT in fields:
        field, trust = LIGHTROOM, "both"
        if LIGHTROOM not in fields:
            field, trust = DIGIKAM, "flat"
    else:
        field = next((field for field in HIERARCHIES if fields.get(field)), LIGHTROOM)
        trust = "hierarchy" if field == DIGIKAM else "both"
    notes = [
        branch for item in fields.get(LIGHTROOM, ()) if (branch := branch_of(item))[:1] == ("darktable",)
    ]
    return reconciled(flat, [*_branches(field, fields.get(field, []), flat, where), *notes], trust=trust)


def field_items(field: Field, keywords: Keywords) -> list[str]:
    """How the field spells these keywords."""
    if field == SUBJECT:
        return list(keywords.words)
    if not field.container:
        return [_categories(keywords.branches)]
    branches = (*keywords.branches, *(keywords.notes if field in (LIGHTROOM, DIGIKAM) else ()))
    if field == DIGIKAM:
        branches = tuple(branch for branch in branches if len(branch) == 1 or branch[0] != "darktable")
    paths = (field.joint.join(part.replace(field.joint, "\\") for part in branch) for branch in branches)
    return list(dict.fromkeys(paths))


def with_items(text: str, where: Path, fields: dict[Field, list[str]]) -> str:
    """The packet with these fields replaced or added, and all else as it was."""
    parse_xml(_trimmed(text), where)  # For its limits.
    with reading(where, "XMP"):
        document = minidom.parseString(_trimmed(text))  # Unlike ElementTree, it keeps prefixes and comments.
    descriptions = document.getElementsByTagNameNS(RDF, "Description")
    if not (top := [own for own in descriptions if own.parentNode.localName == "RDF"] or descriptions):
        raise bad_file(where, cause="it has no rdf:Description", fix="Delete it, or save it again")
    for field, items in fields.items():
        _replace(top, field, items)
    return "\n".join(node.toxml() for node in document.childNodes) + "\n"


def _trimmed(text: str) -> str:
    """The packet without the padding that follows it in an image file."""
    return text[text.find("<") : text.rfind(">") + 1]


def _branches(field: Field, items: list[str], flat: list[str], where: Path) -> Iterator[Branch]:
    def assigned(parent: Element, above: Branch) -> Iterator[Branch]:
        for category in parent:
            branch = (*above, *stripped([category.text or ""]))
            yield from [branch] * (category.get("Assigned") == "1")
            yield from assigned(category, branch)

    # Within a word, digiKam writes the joint as a backslash, and Immich a slash as a bar.
    spelled = {word.replace(field.joint, mark): word for mark in "|\\" for word in flat if field.joint}
    for item in items:
        if not field.container:
            with suppress(BagwiseError):  # What is not XML holds no keywords.
                yield from assigned(parse_xml(item, where), ())
        elif field.joint == "/" and item in flat:
            yield (item,)
        else:
            yield tuple(
                spelled.get(part) or part.replace("\\", field.joint) for part in branch_of(item, field.joint)
            )


def _categories(branches: Sequence[Branch]) -> str:
    nodes: dict[Branch, Element] = {(): Element("Categories")}
    for branch in branches:
        for end, part in enumerate(branch, 1):
            if branch[:end] not in nodes:
                nodes[branch[:end]] = SubElement(nodes[branch[: end - 1]], "Category", Assigned="0")
                nodes[branch[:end]].text = part
        nodes[branch].set("Assigned", "1")
    return tostring(nodes[()], "unicode")


def _replace(descriptions: list[Any], field: Field, items: list[str]) -> None:
    document, rdf = descriptions[0].ownerDocument, descriptions[0].prefix
    for description in descriptions:
        if description.hasAttributeNS(field.namespace, field.name):
            description.removeAttributeNS(field.namespace, field.name)
        for node in list(description.childNodes):
            if (node.namespaceURI, node.localName) == (field.namespace, field.name):
                description.removeChild(node)
    element = document.createElementNS(field.namespace, f"{field.prefix}:{field.name}")
    descriptions[0].appendChild(element).setAttribute(f"xmlns:{field.prefix}", field.namespace)
    if field.container:
        element = element.appendChild(document.createElementNS(RDF, f"{rdf}:{field.container}"))
    for item in items:
        holder = (
            element.appendChild(document.createElementNS(RDF, f"{rdf}:li")) if field.container else element
        )
        holder.appendChild(document.createTextNode(xml_text(item)))
