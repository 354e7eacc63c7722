"""What every writer is given: the source, the corrected tags, and the way from one to the other."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bagwise.core.tags import Amount, Annotation, Box, BoxEdit, Prediction, Tagging, TagSets
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.splits import split_of_file, usual_name
from bagwise.formats.tagging_builder import Source


class Changes(NamedTuple):
    """How many corrections are in the written files. The first three count tags."""

    added: int
    removed: int
    replaced: int
    boxes: int
    captions: int
    amounts: int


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
    amounts: Mapping[tuple[str, str], Amount] = field(default_factory=dict)
    """The corrected quantities, by (image, canonical word)."""
    excluded: Set[str] = frozenset()
    predictions: Mapping[str, Sequence[Prediction]] | None = None
    """By image; `None` if they were not asked for."""
    overwrite: bool = False
    """Whether files may be replaced that bagwise did not write, or that have changed since."""
    claim: Callable[[Path], None] = lambda _: None
    """Raises an `InputError` if a single file beside the export may not be replaced."""
    to_annotate: list[tuple[str, str]] = field(default_factory=list)
    """Writers add each (image, word) that they lack a box for; the word is "" if all tags were rejected."""
    left_out: set[str] = field(default_factory=set)
    """Writers add the images that the format cannot hold without claiming more than is known."""
    notes: list[str] = field(default_factory=list)
    """Writers add a sentence on whatever else they leave out, or the user needs to use the files."""
    beside: dict[str, str] = field(default_factory=dict)
    """Writers add the text of a file that goes beside the export, by the ending of its name."""
    lost: set[str] = field(default_factory=set)
    """What the written format has no place for, such as "boxes", "captions" or "amounts"."""

    @cached_property
    def images(self) -> list[str]:
        return [image for image in self.names.images if image not in self.excluded]

    @cached_property
    def known_images(self) -> list[str]:
        """Those with a claim or a prediction. To list another would claim that it shows nothing."""
        return [
            image
            for image in self.images
            if self.words(image)
            or image in self.tagging.tag_sets
            or self.captions(image)
            or self.predicted(image)
        ]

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
        by_split = {usual_name(split_of_file(file)): file for file in reversed(source.files)}
        found: dict[Path, list[str]] = {file: [] for file in source.files}
        for image in self.known_images:
            if image not in listed:
                found[by_split.get(self.split(image), source.files[0])].append(image)
        return found

    def split(self, image: str) -> str:
        """The image's split, with train, val and test spelt so; or ""."""
        return "" if image in self.tagging.unsplit else usual_name(self.tagging.splits.get(image, ""))

    def words(self, image: str) -> tuple[str, ...]:
        return self.tag_sets.get(image, ())

    def captions(self, image: str) -> list[str]:
        """The image's captions with the answers applied."""
        old = self.tagging.captions.get(image, ())
        return [new for caption in old if (new := self.recaptioned.get((image, caption), caption))]

    def predicted(self, image: str) -> Sequence[Prediction]:
        return (self.predictions or {}).get(image, ())

    def changed(self, image: str) -> bool:
        return image in self.box_edits or self.words(image) != self.tagging.tag_sets.get(image, ())

    def emptied(self, image: str) -> bool:
        """Whether all its tags were rejected. What it does show is then unknown."""
        return bool(self.tagging.tag_sets.get(image)) and not self.words(image)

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

    def edited(self, image: str, objects: Iterable[Annotation]) -> Iterator[tuple[Annotation, BoxEdit]]:
        """Each of the source's objects that stays, and each added one, with what it becomes."""
        edits = self.box_edits.get(image, ())
        by_place = {edit.at: edit for edit in edits}
        for at, own in enumerate(objects):
            if (edit := by_place.get(at) or BoxEdit(at, self.fate(image, own.word))).word:
                yield own, edit
        for edit in edits:
            if edit.at is None and edit.word and edit.box:
                yield Annotation(edit.word, edit.box), edit

    def of_one_annotator(self, image: str, objects: list[Annotation]) -> list[Annotation]:
        """The objects of whoever agrees most with the others, since all together would be doubles.

        Between equals, the one whose boxes a person has corrected wins, and then the latest.
        """
        drawn: dict[str, Counter[str]] = {own.annotator: Counter() for own in objects if own.annotator}
        if len(drawn) < 2:
            return objects
        for own in filter(lambda own: own.annotator, objects):
            drawn[own.annotator][own.word] += 1
        source, edits = self.tagging.objects[image], self.box_edits.get(image, ())
        corrected = {source[edit.at].annotator for edit in edits if edit.at is not None}

        def merit(who: str) -> tuple[float, bool]:
            shares = ((drawn[who] & other).total() / (drawn[who] | other).total() for other in drawn.values())
            return round(sum(shares), 6), who in corrected

        best = max(reversed(drawn), key=merit)
        return [own for own in objects if own.annotator in (best, "")]

    def without_box(self, image: str, words: Iterable[str]) -> list[str]:
        if not (words := list(words)):
            return []
        canonical = self.tagging.vocabulary.canonical
        boxed = set(map(canonical, {own.word for own in self._boxed(image)}))
        return [word for word in words if canonical(word) not in boxed]

    def objects(self, image: str) -> list[tuple[str, Box | None]]:
        """Every tag with each of its boxes, or with `None`."""
        boxed = self.of_one_annotator(image, self._boxed(image))
        words = {self.tagging.vocabulary.canonical(own.word) for own in boxed}
        others = (word for word in self.words(image) if self.tagging.vocabulary.canonical(word) not in words)
        return [*((own.word, own.box) for own in boxed), *((word, None) for word in others)]

    def _boxed(self, image: str) -> list[Annotation]:
        edited = self.edited(image, self.tagging.objects.get(image, ()))
        return [
            own._replace(word=edit.word, box=box)
            for own, edit in edited
            if (box := (edit.box or own.box).clipped())
        ]

    def size(self, image: str) -> tuple[int, int]:
        return self.names.size(image)

    def changes(self) -> Changes:
        """Ask after writing: what a writer left out is not counted."""
        unwritten = set(self.to_annotate)
        changed = list(filter(self.changed, self.images))
        written = [image for image in changed if image not in self.left_out]
        fates = [
            (image, word, self.fate(image, word))
            for image in changed
            for word in self.tagging.tag_sets.get(image, ())
        ]
        edits = sum(len(self.box_edits.get(image, ())) for image in written)
        captions = [image for image, _ in self.recaptioned if image not in self.excluded]
        items = {(self.tagging.consignments.get(image, image), word) for image, word in self.amounts}
        return Changes(
            added=sum((image, word) not in unwritten for image in written for word in self.added(image)),
            removed=sum(not fate for _, _, fate in fates),
            replaced=sum(
                fate not in ("", word) and image not in self.left_out for image, word, fate in fates
            ),
            boxes=0 if self.lost & {"boxes", "answers about single boxes"} else edits,
            captions=0 if "captions" in self.lost else len(captions),
            amounts=0 if "amounts" in self.lost else len(items),
        )
