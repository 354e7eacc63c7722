"""What every writer is given: the source, the corrected tags, and the way from one to the other."""

from collections.abc import Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bagwise.core.tags import Box, BoxEdit, Prediction, Tagging, TagSets
from bagwise.formats.claims import Source
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.splits import split_of_file
from bagwise.formats.values import size_or_zero

WHOLE = Box(0, 0, 1, 1)


@dataclass(kw_only=True)
class Export:
    names: ImageNames
    """All the images, the excluded ones too."""
    options: ReadOptions
    tagging: Tagging
    """The source as it was read."""
    tag_sets: TagSets
    """The tags with the answers applied."""
    replaced: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """The word that takes over the boxes of a removed one, by (image, canonical word)."""
    box_edits: Mapping[str, Sequence[BoxEdit]] = field(default_factory=dict)
    """By image. `tag_sets` agrees with them: it has their words, and no word whose last box has gone."""
    recaptioned: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """What a caption becomes, by (image, caption); "" removes it."""
    excluded: Set[str] = frozenset()
    predictions: Mapping[str, Sequence[Prediction]] | None = None
    """By image; `None` if they were not asked for."""
    to_annotate: list[tuple[str, str]] = field(default_factory=list)
    """Writers add each (image, word) that they must leave out, because it has no box."""

    @cached_property
    def images(self) -> list[str]:
        return [image for image in self.names.images if image not in self.excluded]

    @cached_property
    def known_images(self) -> list[str]:
        """Those with tags or predictions. To list another would claim that it shows nothing."""
        return [image for image in self.images if image in self.tag_sets or self.predicted(image)]

    def source(self, format: str) -> Source | None:
        """The files to copy, if the tags came in this format."""
        if self.tagging.format != format or self.tagging.source is None:
            return None
        vocabulary = Path(self.options.vocabulary) if self.options.vocabulary else None
        return Source(
            format, self.tagging.source, tuple(file for file in self.tagging.files if file != vocabulary)
        )

    def files_by_image(self, source: Source, names: Mapping[Path, str]) -> dict[str, Path]:
        """Each image's own file, given the name of the image that each file is about."""
        images = self.names.match(names.values(), source.path).images
        return {images[name]: path for path, name in names.items() if name in images}

    def unlisted(self, source: Source, listed: Container[str]) -> dict[Path, list[str]]:
        """The known images that no file of the source lists, by the file of their split."""
        by_split = {split_of_file(file): file for file in reversed(source.files)}
        found: dict[Path, list[str]] = {file: [] for file in source.files}
        for image in self.known_images:
            if image not in listed:
                found[by_split.get(self.tagging.splits.get(image, ""), source.files[0])].append(image)
        return found

    def words(self, image: str) -> tuple[str, ...]:
        return self.tag_sets.get(image, ())

    def captions(self, image: str) -> list[str]:
        """The image's captions with the answers applied."""
        old = self.tagging.captions.get(image, ())
        return [new for caption in old if (new := self.recaptioned.get((image, caption), caption))]

    def predicted(self, image: str) -> Sequence[Prediction]:
        return (self.predictions or {}).get(image, ())

    def predicted_boxes(self, image: str) -> Iterator[tuple[Prediction, Box]]:
        """A prediction that has no place of its own is about the whole image."""
        return (
            (prediction, box) for prediction in self.predicted(image) for box in prediction.boxes or [WHOLE]
        )

    def changed(self, image: str) -> bool:
        return self.words(image) != self.tagging.tag_sets.get(image, ())

    def fate(self, image: str | None, word: str) -> str:
        """What a word of the source becomes: itself, another word, or "" if it is removed."""
        if image is None or not self.changed(image):
            return word
        canonical = self.tagging.vocabulary.canonical
        kept = {canonical(own): own for own in self.words(image)}
        if canonical(word) in kept:
            return word
        return kept.get(canonical(self.replaced.get((image, canonical(word)), "")), "")

    def added(self, image: str) -> list[str]:
        """The image's tags that take no old one's place."""
        if not self.changed(image):
            return []
        canonical = self.tagging.vocabulary.canonical
        placed = {canonical(self.fate(image, word)) for word in self.tagging.tag_sets.get(image, ())}
        return [word for word in self.words(image) if canonical(word) not in placed]

    def objects(self, image: str) -> list[tuple[str, Box | None]]:
        """Every tag with each of its boxes, or with `None`."""
        old = self.tagging.tag_sets.get(image, ())
        fates = ((self.fate(image, word), self.tagging.boxes.get((image, word), [None])) for word in old)
        objects = [(word, box) for word, boxes in fates if word for box in boxes]
        return [*objects, *((word, None) for word in self.added(image))]

    def new_objects(self, image: str, *, in_copy: bool, needs_box: bool) -> list[tuple[str, Box | None]]:
        """The objects that a writer must make: in a copy of the source only the added ones, else all."""
        objects = [(word, None) for word in self.added(image)] if in_copy else self.objects(image)
        if needs_box:
            self.to_annotate += [(image, word) for word, box in objects if box is None]
        return [(word, box) for word, box in objects if box or not needs_box]

    def size(self, image: str) -> tuple[int, int]:
        return size_or_zero(self.names.folder / image)
