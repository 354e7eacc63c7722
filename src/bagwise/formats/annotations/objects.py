"""What the writers of boxes share: what becomes of each object, and which images can be trained on."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property

from bagwise.core.tags import Annotation, Box, BoxEdit, Prediction
from bagwise.core.words import counted, word_key
from bagwise.formats.annotations.geometry import fitted
from bagwise.formats.discover import reader
from bagwise.formats.export import Export
from bagwise.formats.tagging_builder import TaggingBuilder

WHOLE = Box(0, 0, 1, 1)
_WITH_POLYGONS = ("coco", "yolo", "label-studio", "cvat", "labelme")


class Objects:
    """The objects of one export.

    In a copy of the source, a writer passes each of the source's objects through `correction`. In a copy and
    a new file alike, it then adds those of `new`.
    """

    def __init__(self, export: Export, *, in_copy: bool) -> None:
        self.export = export
        self.in_copy = in_copy
        self.has_boxes = bool(export.tagging.objects or export.box_edits)
        self._pending: dict[str, dict[tuple[str, Box | None], deque[BoxEdit | None]]] = {}
        self._dropped: Counter[str] = Counter()

    def correction(self, image: str | None, word: str, box: Box | None) -> tuple[str, Box | None]:
        """An object's class ("" if it goes), and its new corners if it has any.

        Ask once for each object, in the source's order: only that tells identical ones apart.
        """
        if image is not None and image in self.export.box_edits:
            alike = self._edits(image).get((word_key(word), box))
            if alike and (edit := alike.popleft()):
                return (word if word_key(edit.word) == word_key(word) else edit.word), edit.box
        return self.export.fate(image, word), None

    def new(self, image: str) -> list[Annotation]:
        """The boxes that a writer must make: in a copy only the added ones, else all of one annotator."""
        if self.in_copy:
            edits = self.export.box_edits.get(image, ())
            return [Annotation(own.word, own.box) for own in edits if own.at is None and own.word and own.box]
        found = []
        for own, edit in self.export.edited(image, self._outlined.get(image, ())):
            if box := (edit.box or own.box).clipped():
                polygons = [fitted(part, own.box, edit.box) if edit.box else part for part in own.polygons]
                found.append(own._replace(word=edit.word, box=box, polygons=tuple(polygons)))
            else:
                self._dropped["empty"] += 1
        self._dropped["annotators"] += len({own.annotator for own in found} - {""}) > 1
        return self.export.of_one_annotator(image, found)

    def boxless(self, image: str) -> list[str]:
        """The tags that a writer must make, and that have no box."""
        words = self.export.added(image) if self.in_copy else self.export.words(image)
        return self.export.without_box(image, words)

    def needs_box(self, word: str) -> bool:
        return self.has_boxes and word_key(word) not in self._about_whole_images

    def predicted(self, image: str) -> Iterator[tuple[Prediction, Box]]:
        """A prediction that has no place of its own is about the whole image."""
        return ((own, box) for own in self.export.predicted(image) for box in own.boxes or [WHOLE])

    def complete(self, images: Iterable[str], *, needs_box: bool) -> list[str]:
        """The images in which all that is known can be written. The others are left out, to be annotated.

        A trainer takes whatever has no box for background. A word that the source never boxes, such as
        "night", is about the whole image and not an object, so the image can do without it.
        """
        export, kept = self.export, []
        for image in images:
            missing = self.boxless(image) if needs_box else []
            export.to_annotate += [(image, word) for word in missing]
            if export.emptied(image):
                export.to_annotate.append((image, ""))
                export.left_out.add(image)
            elif missing and (
                len(missing) == len(export.words(image))
                or not self._about_whole_images.issuperset(map(word_key, missing))
            ):
                export.left_out.add(image)
            else:
                kept.append(image)
        return kept

    def classes(self) -> list[str]:
        """The source's own classes in their order, then the other words that are written, sorted."""
        export = self.export
        words = {word for image in export.images for word in export.words(image)}
        if self.has_boxes:
            words = {word for word in words if word_key(word) not in self._about_whole_images}
        by_key: dict[str, str] = {}
        for word in (*export.tagging.classes, *sorted(words)):
            by_key.setdefault(word_key(word), word)
        return list(by_key.values())

    @cached_property
    def has_polygons(self) -> bool:
        return any(own.polygons for objects in self._outlined.values() for own in objects)

    def note_losses(self, *, keeps_polygons: bool) -> None:
        """Say what a new file lacks."""
        notes = self.export.notes
        if not (self.in_copy or keeps_polygons) and self.has_polygons:
            notes.append("Polygons became the boxes around them. The formats coco and yolo keep them.")
        if count := self._dropped["empty"]:
            notes.append(f"Boxes that are empty or off their image were left out ({count:,}).")
        if count := self._dropped["annotators"]:
            notes.append(
                f"Where several people annotated an image ({counted(count, 'image')}), only the boxes of the "
                "one who agrees most with the others were written."
            )

    def _edits(self, image: str) -> dict[tuple[str, Box | None], deque[BoxEdit | None]]:
        if image not in self._pending:
            edits = {edit.at: edit for edit in self.export.box_edits[image]}
            self._pending[image] = defaultdict(deque)
            for at, own in enumerate(self.export.tagging.objects.get(image, ())):
                self._pending[image][word_key(own.word), own.box].append(edits.get(at))
        return self._pending[image]

    @cached_property
    def _outlined(self) -> dict[str, tuple[Annotation, ...]]:
        """The source's objects with their polygons, for which it is read again."""
        tagging = self.export.tagging
        source = self.export.source(tagging.format)
        if source is None or source.format not in _WITH_POLYGONS or not tagging.objects:
            return tagging.objects
        claims = TaggingBuilder(self.export.names, self.export.options, with_polygons=True)
        return claims.tagging(source, reader(source.format).read(source, claims)).objects

    @cached_property
    def _about_whole_images(self) -> set[str]:
        tagging = self.export.tagging
        words = {word for words in tagging.tag_sets.values() for word in words}
        boxed = {own.word for objects in tagging.objects.values() for own in objects}
        boxed.update(edit.word for edits in self.export.box_edits.values() for edit in edits)
        return set(map(word_key, words)) - set(map(word_key, boxed))
