"""What every reader shares: the source that it is given, and the claims that it collects."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from bagwise.core.errors import bad_file
from bagwise.core.tags import Amount, Annotation, Box, Polygon, Tagging, TagSets, Vocabulary
from bagwise.core.words import counted, word_key
from bagwise.formats.limits import MAX_TAG_LENGTH, MAX_TAGS_PER_IMAGE, refuse_over
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.splits import split_of_file, split_of_image, usual_name
from bagwise.formats.values import Size, some

MAX_LISTED = 2_000
"""Names in one warning of the report, which must stay small enough to mail."""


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
class TaggingBuilder:
    """Collects what a source says, image by image, and makes the `Tagging`."""

    names: ImageNames
    options: ReadOptions
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    words: dict[str, tuple[str, ...] | list[str]] = field(default_factory=dict)
    absent: dict[str, list[str]] = field(default_factory=dict)
    objects: dict[str, list[Annotation]] = field(default_factory=dict)
    with_polygons: bool = False
    partly_boxed: dict[str, list[str]] = field(default_factory=dict)
    federated: bool = False
    classes: list[str] = field(default_factory=list)
    captions: dict[str, list[str]] = field(default_factory=dict)
    amounts: dict[tuple[str, str], Amount] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    listed: set[str] = field(default_factory=set)
    consignments: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    in_full: dict[str, str] = field(default_factory=dict)
    classless: list[str] = field(default_factory=list)
    matched: int = 0
    unmatched: list[str] = field(default_factory=list)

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
            self.words[image] = words  # Most images have one row, and need no list.
        elif isinstance(held, list):
            held += words
        else:
            self.words[image] = [*held, *words]

    def add_object(
        self,
        image: str,
        word: str,
        box: Box | None,
        *,
        crowd: bool = False,
        difficult: bool = False,
        annotator: str = "",
        polygons: Iterable[Polygon] = (),
    ) -> None:
        """Claim a word, at its place if it has one. `polygons` may be lazy: only an export reads them."""
        if not word:
            self.classless += [image] if box else []
            return
        self.add(image, (word,))
        if box:
            outline = tuple(polygons) if self.with_polygons else ()
            annotation = Annotation(word, box, crowd, difficult, annotator, outline)
            self.objects.setdefault(image, []).append(annotation)
        if crowd:
            self.partly_boxed.setdefault(image, []).append(word)

    def add_classes(self, words: Iterable[str]) -> None:
        """Declare classes in their order. The files of several splits each declare them again."""
        self.classes = list(dict.fromkeys([*self.classes, *filter(None, words)]))

    def add_caption(self, image: str, caption: str) -> None:
        if caption:
            self.captions.setdefault(image, []).append(caption)

    def size(self, image: str, width: float | None = None, height: float | None = None) -> Size:
        return self.names.stated_size(image, width, height)

    def split_of(self, image: str) -> str:
        return self.splits.get(image) or split_of_image(image)

    def list_splits(self, splits: Mapping[str, str]) -> None:
        """Take the source's own lists of splits. An image that is on none is in no training set."""
        self.listed = set(splits)
        self.splits |= {
            image: split for image, split in splits.items() if usual_name(self.split_of(image)) != split
        }

    def warn(self, source: Path, what: str, items: Collection[str]) -> None:
        if items:
            start = f"{source.name or source}: {what} ({len(items):,})"
            self.warnings.append(brief := f"{start}: {some(items)}.")
            self.in_full[brief] = f"{start}: {some(items, MAX_LISTED)}."

    def tagging(self, source: Source, how: str) -> Tagging:
        images = self.names.images
        if self.unmatched and not self.matched and images:
            cause = f"none of its names ({some(self.unmatched[:3])}) fits exactly one image"
            fix = f"Those in {self.names.folder} have names such as {images[0]}. Check FOLDER and --tags"
            raise bad_file(source.path, cause=cause, fix=fix)
        self.warn(source.path, "images with a box that has no class", dict.fromkeys(self.classless))
        tag_sets = self._tag_sets(source.path)
        sizes = [len(words) for words in tag_sets.values() if words]
        distinct = len({self.vocabulary.canonical(word) for word in self._keys})
        total = counted(len(images), "image")
        counts = f"{counted(sum(sizes), 'tag')} of {counted(distinct, 'word')} on {len(sizes):,} of {total}"
        if self.captions:
            captions = counted(sum(len(set(own)) for own in self.captions.values()), "caption")
            captions += f" on {len(self.captions):,} of {total}"
            counts = f"{counts}, and {captions}" if sizes else captions
        splits = {image: split for image in images if (split := self.split_of(image))}
        if not self.listed and len(set(splits.values())) < 2:
            splits = {}
        vocabulary = (Path(self.options.vocabulary),) if self.options.vocabulary else ()
        return Tagging(
            tag_sets=tag_sets,
            absent=self._never_claimed(tag_sets),
            objects={image: self._respelt(own, tag_sets[image]) for image, own in self.objects.items()},
            partly_boxed={image: tuple(dict.fromkeys(own)) for image, own in self.partly_boxed.items()},
            federated=self.federated,
            classes=tuple(self.classes),
            captions={image: tuple(dict.fromkeys(own)) for image, own in self.captions.items()},
            amounts=self.amounts,
            splits=splits,
            unsplit=frozenset(images).difference(self.listed or splits) if splits else frozenset(),
            consignments=self.consignments,
            vocabulary=self.vocabulary,
            source=source.path,
            files=(*source.files, *vocabulary),
            format=source.format,
            options=asdict(self.options),
            summary=f"Read {source.path} as {how}: {counts}.",
            warnings=tuple(self.warnings),
            in_full=self.in_full,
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
        most = max(map(len, tag_sets.values()), default=0)
        refuse_over(path, most, MAX_TAGS_PER_IMAGE, "tags on one image")
        return tag_sets

    def _never_claimed(self, tag_sets: TagSets) -> TagSets:
        absent = {}
        for image, words in self.absent.items():
            claimed = set(tag_sets.get(image, ()))
            absent[image] = tuple(word for word in dict.fromkeys(words) if word not in claimed)
        return absent

    def _respelt(self, objects: list[Annotation], words: tuple[str, ...]) -> tuple[Annotation, ...]:
        """The objects, under the spellings that their tag set kept."""
        kept = {self._keys[word]: word for word in words}
        return tuple(
            own if (word := kept[self._keys[own.word]]) == own.word else own._replace(word=word)
            for own in objects
        )
