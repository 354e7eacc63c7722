"""The files among which a tag source is looked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from bagwise.core.errors import InputError
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import read_text
from bagwise.formats.splits import group_splits
from bagwise.formats.tagging_builder import Source

T = TypeVar("T")


@dataclass
class Listing:
    root: Path
    files: list[str]
    """Whatever is not an image, by its path under `root`."""
    names: ImageNames
    options: ReadOptions
    passed_over: list[str] = field(default_factory=list)
    """Why files that might have held tags were not taken."""

    @property
    def is_image_folder(self) -> bool:
        return self.root.is_dir() and self.root.samefile(self.names.folder)

    def ending(self, *suffixes: str) -> list[str]:
        return [name for name in self.files if name.lower().endswith(suffixes)]

    def sidecars(self, suffix: str) -> list[str]:
        """The files that are named after an image: `a.xmp` or `a.jpg.xmp`."""
        return [name for name in self.ending(suffix) if name[: -len(suffix)] in self.names]

    def whole_files(self, *suffixes: str) -> list[str]:
        """The files that may be about many images."""
        per_image = {
            name for suffix in {".json", ".xml"}.intersection(suffixes) for name in self.sidecars(suffix)
        }
        return [name for name in self.ending(*suffixes) if name not in per_image or len(per_image) == 1]

    def head(self, name: str) -> str:
        """The start of a file, to tell its format by; "" if it is not readable text."""
        try:
            return read_text(self.root / name, self.options.encoding, head=True).lstrip()
        except InputError:
            return ""

    def sidecar_source(self, format: str, names: Sequence[str], *, sure: bool = True) -> Source:
        return Source(format, self.root, tuple(self.root / name for name in names), sure)

    def split_sources(self, format: str, names: Iterable[str], *, sure: bool = True) -> list[Source]:
        """One source per file, but one for all the files of a train/val/test export."""
        groups = (tuple(self.root / name for name in group) for group in group_splits(names))
        return [Source(format, files[0] if len(files) == 1 else self.root, files, sure) for files in groups]


def spaced(items: Sequence[T], count: int) -> Sequence[T]:
    """About `count` items, evenly spaced."""
    return items[:: max(len(items) // count, 1)]


def sidecar_names(source: Source, suffix: str) -> dict[Path, str]:
    """For each of the source's files with this suffix, the name of the image that it is about."""
    own = (path for path in source.files if path.suffix.lower() == suffix)
    return {path: source.name_of(path)[: -len(suffix)] for path in own}
