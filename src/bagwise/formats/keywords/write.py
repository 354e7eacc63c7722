"""Writing XMP sidecars: copies of an image's sidecar or embedded packet, with the keywords corrected."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bagwise.core.errors import BagwiseError
from bagwise.core.words import word_key
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder
from bagwise.formats.keywords import xmp
from bagwise.formats.keywords.embedded import embedded_packet
from bagwise.formats.keywords.read import keywords_by_image, sidecars_by_image
from bagwise.formats.keywords.tree import PREDICTIONS, Branch, Keywords, branch_of, usual_branches
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.parsing import read_text
from bagwise.formats.tagging_builder import Source
from bagwise.images.find import is_image, is_raw, walk

EXIFTOOL_ARGUMENTS = "exiftool.args"
_EMBEDDING = (".jpg", ".jpeg", ".jpe", ".tif", ".tiff", ".png", ".heic", ".heif", ".dng", ".webp", ".avif")
"""The files that tools keep keywords inside, and that ExifTool can write."""


def write(export: Export, out: Path) -> None:
    source = export.source("xmp") or _beside_the_images(export)
    sidecars = sidecars_by_image(source, export.names)
    found = keywords_by_image(sidecars, export.names, export.options.encoding).keywords
    usual = usual_branches(found.values())
    lists_parents = any(keywords.parents for keywords in found.values())
    new_names = _new_names(export.names.images, sidecars)
    named: set[str] = set()
    commands = []
    with export_folder(out, "xmp", export) as place:
        for image in export.images:
            old = found.get(image, Keywords())
            new = _corrected(old, export, image, usual, lists_parents=lists_parents)
            is_same = new == old and not old.stale
            if is_same and not old.branches and image not in sidecars:
                continue
            path = export.names.folder / image
            inside = "" if is_same and image in sidecars else _usable_packet(path)
            packets = {source.name_of(own): (own, _text(own)) for own in sidecars.get(image, ())}
            packets = packets or {new_names[image]: (path, inside)}
            # A field that the sidecar lacks would be read from the image, with its old words.
            fields = [
                xmp.SUBJECT,
                xmp.LIGHTROOM,
                xmp.DIGIKAM,
                *(xmp.packet_fields(inside or xmp.BLANK, path)),
            ]
            fields += [field for where, text in packets.values() for field in xmp.packet_fields(text, where)]
            items = {field: xmp.field_items(field, new) for field in fields}
            for name, (where, text) in packets.items():
                name = f"{image}.xmp" if name in named else name  # Two images may have shared a sidecar.
                if name not in named:
                    named.add(name)
                    is_copy = is_same and image in sidecars
                    place(name).write_text(text if is_copy else xmp.with_items(text, where, items), "utf-8")
            if (
                not is_same
                and image.lower().endswith(_EMBEDDING)
                and len(str(path.absolute()).splitlines()) == 1
            ):
                commands.append("\n".join(_exiftool_arguments(path, items)))
        if commands:
            place(EXIFTOOL_ARGUMENTS).write_text("\n-execute\n".join(commands) + "\n", "utf-8", newline="\n")
            command = f"exiftool -@ {shlex.quote(str(out / EXIFTOOL_ARGUMENTS))}"
            export.notes.append(f"Lightroom reads sidecars only for RAW. To write into the images: {command}")


def _beside_the_images(export: Export) -> Source:
    """Sidecars that are not the tag source still hold edits, which their replacements must keep."""
    folder = export.names.folder
    files = (folder / name for name, _ in walk(folder) if name.lower().endswith(".xmp"))
    return Source("xmp", folder, tuple(files))


def _text(sidecar: Path) -> str:
    return read_text(sidecar, limit=MAX_SIDECAR_BYTES)


def _usable_packet(image: Path) -> str:
    """Photo tools let a sidecar replace the image's own fields, so a new one starts from those."""
    with suppress(BagwiseError):
        return xmp.with_items(embedded_packet(image), image, {})
    return xmp.BLANK


def _new_names(images: Sequence[str], sidecars: dict[str, list[Path]]) -> dict[str, str]:
    """`a.xmp` or `a.jpg.xmp`, as most are named. With none to go by, only RAW gets Lightroom's `a.xmp`."""
    short = Counter(not is_image(path.stem) for paths in sidecars.values() for path in paths)
    stems = {image: image.rpartition(".")[0] for image in images}
    sharers = Counter(stem.casefold() for stem in stems.values())
    return {
        image: f"{stem if is_short and sharers[stem.casefold()] == 1 else image}.xmp"
        for image, stem in stems.items()
        for is_short in [short[True] > short[False] if short else is_raw(image)]
    }


def _corrected(
    old: Keywords, export: Export, image: str, usual: dict[str, Branch], *, lists_parents: bool
) -> Keywords:
    """A word that stays keeps its branch, and a new one takes the branch that it has elsewhere.

    A parent that was only implied goes with its last child. One that was rejected is cut out of the branch.
    Words that the tag source does not claim, because it is another file, are left alone.
    """
    claimed = set(map(word_key, export.tagging.tag_sets.get(image, ())))

    def fate(word: str) -> str:
        return export.fate(image, word) if word_key(word) in claimed else word

    kept = [
        tuple(filter(None, map(fate, branch))) for branch in old.branches if fate(branch[-1]) == branch[-1]
    ]
    there = {word_key(word) for word in [*(branch[-1] for branch in kept), *map(fate, old.parents)]}
    new = [_own_branch(word, usual) for word in export.words(image) if word_key(word) not in there]
    branches = tuple(dict.fromkeys([*kept, *new]))
    above = {word_key(part) for branch in branches for part in branch[:-1]}
    parents = [word for word in map(fate, old.parents) if word_key(word) in above]
    parents += [part for branch in new for part in branch[:-1] if lists_parents]
    notes = old.notes
    if export.predictions is not None:
        notes = tuple(note for note in notes if note[0] != PREDICTIONS)
        notes += tuple((PREDICTIONS, own.word) for own in export.predicted(image))
    return Keywords(branches, tuple(dict.fromkeys(parents)), notes)


def _own_branch(word: str, usual: dict[str, Branch]) -> Branch:
    """A person may also type one, such as `Animals|fox`, under a root that the tree has."""
    typed = branch_of(word)
    if len(typed) > 1 and any(word_key(typed[0]) == word_key(own[0]) for own in usual.values()):
        return (*usual.get(word_key(typed[-2]), typed[:-1]), typed[-1])
    return usual.get(word_key(word), (word,))


def _exiftool_arguments(image: Path, fields: dict[xmp.Field, list[str]]) -> Iterator[str]:
    """One command, a line to an argument. `MWG:Keywords` keeps IPTC in step; Windows falls back on XMP."""
    values = {field.exiftool: items or [""] for field, items in fields.items()}
    yield from ("-charset", "filename=utf8", "-XPKeywords=", "-IPTC:CatalogSets=")
    yield from (f"-{tag}={' '.join(item.splitlines())}" for tag, items in values.items() for item in items)
    yield str(image.absolute())
