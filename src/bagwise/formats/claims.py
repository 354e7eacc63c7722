"""What every reader shares: the source that it is given, and the claims that it collects."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from bagwise.core.errors import InputError, bad_file
from bagwise.core.tags import Box, Tagging, TagSets, Vocabulary
from bagwise.core.words import word_key
from bagwise.formats.limits import MAX_TAG_LENGTH, MAX_TAGS_PER_IMAGE, refuse_over
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.splits import split_of_file, split_of_image
from bagwise.images.decode import image_size


class Source(NamedTuple):
    """Files that together hold a folder's tags."""

    format: str
    path: Path
    """The one file, or the folder that the files are in."""
    files: tuple[Path, ...] = ()
    sure: bool = True
    """False for what only may be a tag source. It is read if there is nothing better."""

    def name_of(self, file: Path) -> str:
        """The path of one of its files within it."""
        return file.name if file == self.path else file.relative_to(self.path).as_posix()


@dataclass
class Claims:
    """Collects what a source says, image by image, and makes the `Tagging`."""

    names: ImageNames
    options: ReadOptions
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    words: dict[str, tuple[str, ...] | list[str]] = field(default_factory=dict)
    absent: dict[str, list[str]] = field(default_factory=dict)
    boxes: dict[tuple[str, str], list[Box]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    consignments: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    matched: int = 0
    unmatched: list[str] = field(default_factory=list)
    _sizes: dict[str, tuple[int, int]] = field(default_factory=dict)

    def match(self, names: Sequence[str], source: Path, *, first_row: int | None = None) -> dict[str, str]:
        """The image for each name. The names of no image, or of several, go into the warnings."""
        images, ambiguous = self.names.match(filter(None, names), source)
        lost: dict[str, str] = {}
        for row, name in enumerate(names, first_row or 0):
            if name and name not in images and name not in lost:
                lost[name] = name if first_row is None else f"{name} (row {row})"
        missing = [label for name, label in lost.items() if name not in ambiguous]
        self.warn(source, "names that match no image", missing)
        unclear = [label for name, label in lost.items() if name in ambiguous]
        self.warn(source, "names that match several images, and need their folder or extension", unclear)
        self.matched += len(images)
        self.unmatched += islice(lost, 3)
        if source.is_file() and (split := split_of_file(source)):
            self.splits |= {image: split_of_image(image) or split for image in images.values()}
        return images

    def add(self, image: str, words: tuple[str, ...] = ()) -> None:
        """Claim words for an image. With none, the claim is that it shows nothing."""
        held = self.words.get(image)
        if held is None:
            self.words[image] = words  # Most images have one row, whose tuple many of them share.
        elif isinstance(held, list):
            held += words
        else:
            self.words[image] = [*held, *words]

    def add_object(self, image: str, word: str, box: Box | None) -> None:
        self.add(image, (word,) if word else ())
        if word and box:
            self.boxes.setdefault((image, word), []).append(box)

    def size(
        self, image: str, width: float | None = None, height: float | None = None
    ) -> tuple[float, float]:
        """The size that the source gives, else the image's own; (0, 0) if it cannot be read."""
        if width and height:
            return width, height
        if image not in self._sizes:
            try:
                self._sizes[image] = image_size(self.names.folder / image)
            except InputError:  # Indexing names such an image.
                self._sizes[image] = (0, 0)
        return self._sizes[image]

    def split_of(self, image: str) -> str:
        return self.splits.get(image) or split_of_image(image)

    def warn(self, source: Path, what: str, items: Collection[str]) -> None:
        if items:
            self.warnings.append(f"{source.name or source}: {what} ({len(items):,}): {some(items)}.")

    def tagging(self, source: Source, how: str) -> Tagging:
        if self.unmatched and not self.matched and self.names.images:
            cause = f"none of its names ({some(self.unmatched[:3])}) fits exactly one image in {self.names.folder}"
            fix = f"The images have names such as {self.names.images[0]}. Check FOLDER, --tags and --image-column"
            raise bad_file(source.path, cause=cause, fix=fix)
        tag_sets = self._tag_sets(source.path)
        sizes = [len(words) for words in tag_sets.values() if words]
        distinct = len({self.vocabulary.canonical(word) for word in self._keys})
        counts = f"{sum(sizes):,} tags of {distinct:,} words on {len(sizes):,} of {len(self.names.images):,} images"
        splits = {image: split for image in self.names.images if (split := self.split_of(image))}
        vocabulary = (Path(self.options.vocabulary),) if self.options.vocabulary else ()
        return Tagging(
            tag_sets=tag_sets,
            absent=self._never_claimed(tag_sets),
            boxes=self._boxes(tag_sets),
            splits=splits if len(set(splits.values())) > 1 else {},
            consignments=self.consignments,
            vocabulary=self.vocabulary,
            source=source.path,
            files=(*source.files, *vocabulary),
            format=source.format,
            options=asdict(self.options),
            summary=f"Read {source.path} as {how}: {counts}.",
            warnings=tuple(self.warnings),
        )

    @cached_property
    def _keys(self) -> Mapping[str, str]:
        return {word: word_key(word) for word in set(chain.from_iterable(self.words.values()))}

    def _tag_sets(self, path: Path) -> TagSets:
        """Each image's words, with the first spelling of any that it has twice."""
        refuse_over(path, max(map(len, self._keys), default=0), MAX_TAG_LENGTH, "characters in one tag")
        tag_sets = {}
        for image, words in self.words.items():
            if len(words) > 1 and len(set(map(self._keys.__getitem__, words))) < len(words):
                first = {self._keys[word]: word for word in reversed(words)}
                words = [word for word in dict.fromkeys(words) if first[self._keys[word]] == word]
            tag_sets[image] = tuple(words)
        refuse_over(
            path, max(map(len, tag_sets.values()), default=0), MAX_TAGS_PER_IMAGE, "tags on one image"
        )
        return tag_sets

    def _never_claimed(self, tag_sets: TagSets) -> TagSets:
        return {
            image: tuple(word for word in dict.fromkeys(words) if word not in claimed)
            for image, words in self.absent.items()
            for claimed in [set(tag_sets.get(image, ()))]
        }

    def _boxes(self, tag_sets: TagSets) -> dict[tuple[str, str], tuple[Box, ...]]:
        """The boxes, under the spelling that the tag set kept."""
        boxes: dict[tuple[str, str], tuple[Box, ...]] = {}
        for (image, word), found in self.boxes.items():
            if word not in tag_sets[image]:
                word = next(kept for kept in tag_sets[image] if self._keys[kept] == self._keys[word])
            boxes[image, word] = (*boxes.get((image, word), ()), *found)
        return boxes


def box_around(xs: Sequence[float], ys: Sequence[float], size: tuple[float, float] = (1, 1)) -> Box | None:
    """The box around some points on an image of `size`, cut to the image; `None` if it has no area."""
    width, height = size
    if not (xs and ys and width > 0 and height > 0 and math.isfinite(sum(xs) + sum(ys))):
        return None
    left, right = max(min(xs) / width, 0.0), min(max(xs) / width, 1.0)
    top, bottom = max(min(ys) / height, 0.0), min(max(ys) / height, 1.0)
    return Box(left, top, right, bottom) if left < right and top < bottom else None


def number(text: str | None) -> float:
    """A number with a decimal point or comma; NaN for anything else."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def some(items: Iterable[str], count: int = 10) -> str:
    """The first few items, for a message. Control characters would reach the terminal, so they are escaped."""
    first = [item[:120] if item.isprintable() else repr(item[:120]) for item in islice(items, count + 1)]
    return ", ".join(first[:count]) + (", ..." if len(first) > count else "")
