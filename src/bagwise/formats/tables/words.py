"""Tables whose cells hold words: a list of them, or one to a row, perhaps with a box."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from bagwise.core.errors import InputError
from bagwise.core.tags import Vocabulary
from bagwise.formats.listing import spaced
from bagwise.formats.options import ReadOptions
from bagwise.formats.tables import headers, separators
from bagwise.formats.tables.boxes import TableBoxes, corner_columns
from bagwise.formats.tables.class_ids import NO_LABEL, class_labels, machine_ids
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.separators import LIST, NONE, describe, find_separator, split_cell
from bagwise.formats.tables.sheet import Sheet
from bagwise.formats.tagging_builder import TaggingBuilder
from bagwise.formats.values import number

_SAMPLE = 2000
"""How many rows are looked at to tell what a column holds."""


def read_words(layout: Layout, images: list[str | None], claims: TaggingBuilder) -> str:
    sheet = layout.sheet
    separator = separator_of(layout, claims.options)
    labels = class_labels(layout)
    claims.classes = claims.classes or list(labels.values())
    name = cache(naming(labels, claims.vocabulary))  # It also keeps each word in memory only once.
    denied = [cell and number(cell) == 0 for cell in sheet.column(sheet.find(headers.CONFIDENCE))]
    boxes = TableBoxes(layout, claims.names)
    for column in layout.tags:
        for at, (image, cell) in enumerate(zip(images, sheet.column(column), strict=True)):
            if not (image and (words := tuple(filter(None, map(name, split_cell(cell, separator)))))):
                continue
            if denied[at]:
                claims.absent.setdefault(image, []).extend(words)
            elif column in boxes.classes:
                for word, box in zip(words, boxes.of(at, image, len(words)), strict=True):
                    claims.add_object(image, word, box)
            else:
                claims.add(image, words)
    if claims.options.separator is None and (doubt := _doubt(layout, separator)):
        claims.warnings.append(f"{sheet.path.name}: {doubt}")
    return f"tags in {', '.join(repr(sheet.names[at]) for at in layout.tags[:5])}, {describe(separator)}"


def caption_columns(layout: Layout, options: ReadOptions) -> dict[int, str]:
    """The columns that hold captions, each with what stands between several in a cell.

    They may be the tag column itself, which then holds no tags.
    """
    sheet = layout.sheet
    sample = spaced(sheet.body, _SAMPLE)
    named = [at for at, key in enumerate(sheet.keys) if key.rstrip("0123456789") in headers.SURE_CAPTION]
    own = layout.tags if layout.kind == "words" and not corner_columns(layout) else ()
    if options.separator is not None and separators.named_separator(options.separator) != NONE:
        own = ()
    found = {}
    for column in dict.fromkeys(
        [*own, *(at for at in named if at not in layout.tags and not options.tag_column)]
    ):
        cells = list(filter(None, sheet.column(column, rows=sample)))
        separator = LIST if separators.are_lists(cells) else ";" if _has_our_header(sheet) else NONE
        texts = [text for cell in cells for text in split_cell(cell, separator)]
        is_named = column in named or sheet.keys[column] in headers.CAPTION
        # A few long names of classes come again and again.
        if (is_named or len(set(texts)) * 2 > len(texts)) and separators.are_captions(
            set(texts), expected=is_named
        ):
            found[column] = separator
    return (
        found
        if set(layout.tags) <= found.keys()
        else {at: found[at] for at in found if at not in layout.tags}
    )


def separator_of(layout: Layout, options: ReadOptions) -> str:
    """What stands between the tags in a cell of this table."""
    sheet = layout.sheet
    key = sheet.keys[layout.tags[0]]
    if options.separator is not None:
        return separators.named_separator(options.separator)
    ours = _has_our_header(sheet)
    if ours and not sheet.keyed and sheet.names[:2] == ["image", "tags"]:
        return ";"
    cells = list(dict.fromkeys(cell for column in layout.tags for cell in sheet.column(column) if cell))
    if separators.are_lists(cells):
        return LIST
    if corner_columns(layout):
        return NONE
    if key in headers.CAPTION:  # Not sentences, then, but short names or a trainer's lists of tags.
        return next((mark for mark in ";|," if sum(mark in cell for cell in cells) * 2 > len(cells)), NONE)
    if ours and (any(";" in cell for cell in cells) or not any("," in cell or "|" in cell for cell in cells)):
        return ";"  # The same header in another letter case, as a spreadsheet's user retypes it.
    expect_one = key in headers.ONE_TAG or len(layout.tags) > 1 or has_row_per_tag(layout)
    return find_separator(spaced(cells, 100_000), sheet.path, expect_one=expect_one)


def has_row_per_tag(layout: Layout) -> bool:
    images = list(filter(None, layout.sheet.column(layout.image)))
    described = corner_columns(layout) or layout.sheet.find(headers.CONFIDENCE) is not None
    return bool(described) or len(set(images)) < 0.9 * len(images)


def naming(labels: dict[str, str], vocabulary: Vocabulary) -> Callable[[str], str]:
    """From a word of the table to its name, if it is a class id; "" for the id that means no class."""
    names = machine_ids(vocabulary) | labels | ({NO_LABEL: ""} if labels else {})
    return lambda word: names.get(word.lower(), word)


def _has_our_header(sheet: Sheet) -> bool:
    ours = (*headers.PREDICTED, "captions", "split")
    return [key for key in sheet.keys if key and key not in ours] == ["image", "tags"]


def _doubt(layout: Layout, separator: str) -> str:
    """A warning where the header promises several tags, and each cell was read as one."""
    sheet = layout.sheet
    cells = sorted(set(sheet.column(layout.tags[0], rows=spaced(sheet.body, _SAMPLE))) - {""})
    if separator == NONE and sheet.keys[layout.tags[0]] in headers.SEVERAL_TAGS:
        return separators.doubt_about_spaces(cells)
    if separator == ";" and not any(";" in cell for cell in cells):
        with suppress(InputError):
            if (other := find_separator(cells, sheet.path)) != NONE:
                advice = f"If they are {describe(other)}, pass --separator {other!r}."
                return f"only ; separates tags under this header. {advice}"
    return ""
