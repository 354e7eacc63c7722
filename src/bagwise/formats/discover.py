"""Finding the tag source: the file that the user names, or the one that a folder holds."""

import shlex
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.guard import exported_files
from bagwise.formats.listing import Listing
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.tagging_builder import Source
from bagwise.formats.unread import unread_files
from bagwise.images.find import is_image, walk

_READERS = {
    "coco": "annotations.coco",
    "label-studio": "annotations.label_studio",
    "cvat": "annotations.cvat",
    "labelme": "annotations.labelme",
    "table": "tables.read",
    "voc": "annotations.voc",
    "yolo": "annotations.yolo",
    "text": "word_files",
    "xmp": "keywords.read",
    "folders": "class_folders",
}
"""Each module has `find(listing)`, which returns the sources that it sees, and `read(source, claims)`."""


def reader(format: str) -> ModuleType:
    return import_module(f"bagwise.formats.{_READERS[format]}")


def find_source(
    names: ImageNames, options: ReadOptions, skip: Path | None
) -> tuple[Source | None, list[str]]:
    """The one source, if there is any, and warnings about files that were passed over."""
    if options.tags_format == "none":
        return None, []
    root = Path(options.tags) if options.tags else names.folder
    if options.tags and not root.is_dir():
        return _named_file(root, names, options), []
    listing = _list(root, names, options, skip)
    sources = _sources(listing)
    if len(sources) > 1:
        choices = "".join(f"\n  {_choice(source, listing)}" for source in sources[:20])
        raise InputError(f"{root} holds several tag sources. Choose one with --tags:{choices}")
    if not sources and (options.tags_format or (options.tags and not listing.is_image_folder)):
        cause = f"it holds no {options.tags_format or 'known'} tag source for the images in {names.folder}"
        fix = " ".join([*unread_files(listing, None), "Name the tag file or its folder with --tags"])
        raise bad_file(root, cause=cause, fix=fix)
    source = next(iter(sources), None)
    # Whoever names the format has chosen, and needs no word on the other files.
    return source, [] if options.tags_format else unread_files(listing, source)


def list_sources(folder: Path, images: Sequence[str], *, skip: Path | None = None) -> list[Source]:
    """All that the tags of `images` could be read from, the sure ones first, for a person to choose among."""
    listing = _list(folder, ImageNames(folder, images), ReadOptions(), skip)
    return sorted(_candidates(listing, all_fallbacks=True), key=lambda source: not source.sure)


def _list(root: Path, names: ImageNames, options: ReadOptions, skip: Path | None) -> Listing:
    """The files under `root`, less bagwise's own exports in its subfolders."""
    files = [name for name, _ in walk(root, skip=skip) if not is_image(name)]
    parents = {Path(parent) for parent in {name.rpartition("/")[0] for name in files}}
    below = {folder for parent in parents for folder in (parent, *parent.parents) if folder.name}
    exported = {f"{folder.as_posix()}/{name}" for folder in below for name in exported_files(root / folder)}
    return Listing(root, sorted(set(files) - exported), names, options)


def _sources(listing: Listing) -> list[Source]:
    wanted = listing.options.tags_format
    if wanted:
        found: list[Source] = reader(wanted).find(listing)
        return [source for source in found if source.sure] or found
    found = _candidates(listing, all_fallbacks=False)
    return [source for source in found if source.sure] or _likeliest(found, listing)


def _candidates(listing: Listing, *, all_fallbacks: bool) -> list[Source]:
    found: list[Source] = []
    for format in _READERS:
        # Opening the images, or trusting folder names, is for when there is no tag file.
        is_fallback = format == "folders" or (format == "xmp" and not listing.ending(".xmp"))
        if is_fallback and not all_fallbacks and any(source.sure for source in found):
            break
        taken = {file for source in found for file in source.files}
        found += [source for source in reader(format).find(listing) if taken.isdisjoint(source.files)]
    return found


def _likeliest(found: list[Source], listing: Listing) -> list[Source]:
    """Any file outranks keywords inside the images and the names of folders.

    Pictures from the web often carry stray keywords, so those outrank class folders only if most have them.
    """
    if files := [source for source in found if source.format not in ("xmp", "folders")]:
        return files
    if len(found) < 2:
        return found
    keywords, folders = found
    share = reader("xmp").keyworded_share(listing.names, listing.options.encoding)
    return [keywords] if share > 0.5 else [folders] if share < 0.25 else found


def _named_file(path: Path, names: ImageNames, options: ReadOptions) -> Source:
    if not path.is_file():
        fix = "Put it back, or name another with --tags"
        raise bad_file(path, cause="the tag source is not there", fix=fix)
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml", ".names") or path.name.lower() == "classes.txt":
        listing = _list(path.parent, names, options, None)
        return reader("yolo").named(listing, path)
    listing = Listing(path.parent, [path.name], names, options)
    told_by_content = (
        own for own in ("coco", "label-studio", "cvat", "labelme") if reader(own).find(listing)
    )
    format = options.tags_format or next(told_by_content, {".xml": "voc", ".xmp": "xmp"}.get(suffix, "table"))
    return Source(format, path, (path,))


def _choice(source: Source, listing: Listing) -> str:
    option = f"--tags {shlex.quote(str(source.path))}"
    if source.path != listing.root:
        return f"{option}  ({source.format})"
    example = f"  ({len(source.files):,} files, such as {source.files[0]})" if source.files else ""
    return f"{option} --tags-format {source.format}{example}"
