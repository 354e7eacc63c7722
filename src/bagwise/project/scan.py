"""Which images a folder holds now, and which picture each one is."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

from bagwise.core.errors import BagwiseError, InputError, bad_file
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress
from bagwise.images.find import image_entries
from bagwise.images.fingerprint import fingerprint, stamp
from bagwise.store.cache import Cache

log = logging.getLogger(__name__)

FILES_PER_COMMIT = 2000


@dataclass(frozen=True)
class ImageFiles:
    stamps: dict[str, str]
    """By name, sorted; for every image file, readable or not."""
    hashes: dict[str, str]
    """By name, sorted; for those that could be read."""


def scan(folder: Path, cache: Cache, *, home: Path) -> ImageFiles:
    """Only files that are new or changed are read. No model is needed."""
    stamps = _stamps(folder, skip=home)
    known = cache.files()
    hashes = {name: known[name][1] for name in stamps if name in known and known[name][0] == stamps[name]}

    def identify(name: str) -> tuple[str, str | BagwiseError]:
        try:
            return name, fingerprint(folder / name)
        except BagwiseError as error:
            return name, error

    if changed := [name for name in stamps if name not in hashes]:
        noted: list[tuple[str, str, str]] = []
        for name, content_hash in progress(map_on_threads(identify, changed), "Reading", total=len(changed)):
            if isinstance(content_hash, BagwiseError):
                log.warning("Skipped %s", content_hash)
                continue
            hashes[name] = content_hash
            noted.append((name, stamps[name], content_hash))
            if len(noted) == FILES_PER_COMMIT:
                cache.note_files(noted)
                noted.clear()
        cache.note_files(noted)
    return ImageFiles(stamps, dict(sorted(hashes.items())))


def no_images(folder: Path) -> InputError:
    fix = "Name a folder of JPEG, PNG or other images; if they are on a drive, plug that in"
    return bad_file(folder, cause="it holds no images", fix=fix)


def _stamps(folder: Path, *, skip: Path) -> dict[str, str]:
    stamps = {}
    for name, entry in image_entries(folder, skip=skip):
        try:
            name.encode()
            # On Windows, `entry.stat()` may give other times than the `stat` of a later comparison.
            status = os.stat(entry.path)  # noqa: PTH116 (Path.stat takes twice as long.)
            if S_ISREG(status.st_mode):  # Reading a pipe would never end.
                stamps[name] = stamp(status)
        except UnicodeEncodeError:
            log.warning("Skipped %s", bad_file(ascii(name), cause="its name is not Unicode", fix="Rename it"))
        except OSError as error:
            log.warning("Skipped %s: %s.", entry.path, error.strerror)
    return dict(sorted(stamps.items()))
