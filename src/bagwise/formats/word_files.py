"""One `.txt` or `.caption` file per image, with its words or its caption."""

import re
from collections.abc import Iterable
from pathlib import Path

from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import read_bytes, read_text
from bagwise.formats.tables.cells import stripped
from bagwise.formats.tables.delimited import encoded_like
from bagwise.formats.tables.separators import (
    NONE,
    are_captions,
    describe,
    doubt_about_spaces,
    find_separator,
    join_cell,
    named_separator,
    split_cell,
)
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.images.find import is_image

_SUFFIXES = (".txt", ".caption")
"""Trainers such as kohya's take either, and its tools write tags to one and a caption to the other."""
_CAPTIONS = "captions"
"""In place of a separator."""
_USUAL_SEPARATOR = ","


def find(listing: Listing) -> list[Source]:
    files = [name for suffix in _SUFFIXES for name in listing.sidecars(suffix)]
    return [listing.sidecar_source("text", files)] if files else []


def read(source: Source, claims: TaggingBuilder) -> str:
    hows = []
    for suffix in _SUFFIXES:
        if not (names := sidecar_names(source, suffix)):
            continue
        images = claims.match(list(names.values()), source.path)
        texts = {path: _text(path, claims.options) for path, name in names.items() if name in images}
        separator = _separator(texts.values(), source, claims.options, claims.warnings)
        for path, text in texts.items():
            for line in stripped(text.splitlines()):
                if separator == _CAPTIONS:
                    claims.add_caption(images[names[path]], line)
                elif words := tuple(split_cell(line, separator)):
                    claims.add(images[names[path]], words)
        hows.append(
            "a caption on each line" if separator == _CAPTIONS else f"lines of tags, {describe(separator)}"
        )
    return f"text files ({'; '.join(dict.fromkeys(hows))})"


def write(export: Export, out: Path) -> None:
    """Copy the source's files with only the corrected text changed, and make one for each other image."""
    source = export.source("text")
    with export_folder(out, "text", export) as place:
        written = set[str]()
        suffix, separator, like, has_extension = _SUFFIXES[0], _USUAL_SEPARATOR, f"{_USUAL_SEPARATOR} ", False
        for own_suffix in _SUFFIXES:
            if source is None or not (names := sidecar_names(source, own_suffix)):
                continue
            images = export.names.match(names.values(), source.path).images
            texts = {path: _text(path, export.options) for path, name in names.items() if name in images}
            own_separator = _separator(texts.values(), source, export.options, [])
            for path, text in texts.items():
                if (image := images[names[path]]) in export.excluded:
                    continue
                takes_words = own_separator != _CAPTIONS and image not in written
                added = export.added(image) if takes_words else []
                corrected = _corrected(text, own_separator, export, image, added)
                data = read_bytes(path)
                data = data if corrected == text else encoded_like(corrected, data, export.options.encoding)
                place(source.name_of(path)).write_bytes(data)
                written |= {image} if takes_words or not export.words(image) else set()
            if own_separator != _CAPTIONS:
                suffix, separator, like = own_suffix, own_separator, "".join(spaced(list(texts.values()), 20))
                has_extension = sum(map(is_image, names.values())) * 2 > len(names)
            elif own_suffix == suffix:
                suffix = _SUFFIXES[1]
        for image in export.known_images:
            stem = image if has_extension else image.rpartition(".")[0]
            captions = [" ".join(own.split()) for own in export.captions(image) if source is None]
            if captions:  # Where an image has both, the tags get the .txt, as with kohya's tools.
                own_suffix = _SUFFIXES[bool(export.tagging.tag_sets)]
                place(stem + own_suffix).write_text("\n".join(captions) + "\n", "utf-8", newline="\n")
            if image not in written and (export.words(image) or not export.tagging.captions):
                lines = _lines(export.words(image), separator, like)
                place(stem + suffix).write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
    if export.predictions is not None:
        export.notes.append("It holds no predictions, since a text file cannot mark them.")


def _text(path: Path, options: ReadOptions) -> str:
    return read_text(path, options.encoding, limit=MAX_SIDECAR_BYTES)


def _separator(texts: Iterable[str], source: Source, options: ReadOptions, warnings: list[str]) -> str:
    lines = [stripped(text.splitlines()) for text in texts]
    distinct = spaced(list(dict.fromkeys(line for own in lines for line in own)), 100_000)
    named = None if options.separator is None else named_separator(options.separator)
    if named in (None, NONE) and are_captions(distinct, expected=named == NONE):
        return _CAPTIONS
    if named is not None:
        return named
    one_per_line = any(len(own) > 1 for own in lines)
    separator = find_separator(distinct, source.path, expect_one=one_per_line)
    if separator == NONE and not one_per_line and (doubt := doubt_about_spaces(spaced(distinct, 2000))):
        warnings.append(doubt)
    return separator


def _corrected(text: str, separator: str, export: Export, image: str, added: list[str]) -> str:
    """Words keep their order, since trainers give the first ones more weight."""
    ending = next(iter(re.findall(r"\r\n?|\n", text)), "\n")
    lines, seen = [], set[str]()
    for line in text.splitlines(keepends=True):
        content = line.strip()
        if separator == _CAPTIONS:
            new = " ".join(export.recaptioned.get((image, content), "").splitlines())
            new = new if (image, content) in export.recaptioned else content
        else:
            old = split_cell(content, separator)
            fates = [
                fate
                for word in old
                if (fate := export.fate(image, word)) and (fate == word or fate not in seen)
            ]
            seen.update(fates)
            new = content if fates == old else join_cell(list(dict.fromkeys(fates)), separator, like=content)
        if new or not content:
            lines.append(line.replace(content, new, 1))
    body = "".join(lines).rstrip()
    if not added:
        return "".join(lines)
    if separator == NONE or not body:
        return ending.join([*stripped([body]), *_lines(added, separator, text)]) + text[len(text.rstrip()) :]
    last = body.splitlines()[-1]
    longer = join_cell([*split_cell(last, separator), *added], separator, like=text)
    return body.removesuffix(last) + longer + text[len(text.rstrip()) :]


def _lines(words: Iterable[str], separator: str, like: str) -> list[str]:
    words = [" ".join(word.split()) for word in words]
    return words if separator == NONE else [join_cell(words, separator, like=like)]
