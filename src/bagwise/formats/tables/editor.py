"""From corrected tag sets to the cells that must change in a table of words or of one-hot columns."""

from collections import defaultdict
from typing import Any

from bagwise.core.errors import bad_file
from bagwise.core.words import word_key
from bagwise.formats.annotations.objects import Objects
from bagwise.formats.export import Export
from bagwise.formats.tables import headers
from bagwise.formats.tables.boxes import TableBoxes
from bagwise.formats.tables.class_ids import class_labels, machine_ids
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.separators import LIST, NONE, join_cell, split_cell
from bagwise.formats.tables.sheet import Edits, Listed
from bagwise.formats.tables.words import (
    caption_columns,
    has_row_per_tag,
    naming,
    separator_of,
)
from bagwise.formats.tables.write import PREDICTION_COLUMNS, prediction_cells
from bagwise.formats.values import flag, number


class Editor:
    def __init__(self, layout: Layout, export: Export) -> None:
        self.layout, self.sheet, self.export = layout, layout.sheet, export
        self.edits = Edits(cells=defaultdict(dict))
        self.separator = separator_of(layout, export.options) if layout.kind == "words" else NONE
        self.row_per_tag = layout.kind == "words" and has_row_per_tag(layout)
        self.confidence = self.sheet.find(headers.CONFIDENCE)
        self.captions = caption_columns(layout, export.options)
        self.labels = class_labels(layout)
        self.name = naming(self.labels, export.tagging.vocabulary)
        self.ids = {
            word_key(self.name(key)): key for key in [*machine_ids(export.tagging.vocabulary), *self.labels]
        }
        self.flags = self._flag_columns()
        self.boxes, self.objects = TableBoxes(layout, export.names), Objects(export, in_copy=True)

    def edit(self, rows: dict[str, list[int]]) -> Edits:
        """The edits, given each image's rows. An image with none gets a row if it needs one."""
        for image, own in rows.items():
            if image in self.export.excluded:
                self.edits.dropped.update(own)
                continue
            first = self.edits.cells[own[0]] if own else self._new_row(image, None)
            self._edit_captions(image, own)
            if self.export.changed(image) and self.layout.tags[0] in self.captions:
                column = self._column("tags")
                first[column] = join_cell(self.export.words(image), LIST if self.sheet.keyed else ";")
            elif self.export.changed(image):
                if self.layout.kind == "words":
                    self._edit_words(image, own, first)
                self._edit_flags(image, [self.edits.cells[row] for row in own] or [first], own)
            if self.export.predicted(image):
                cells = prediction_cells(self.export, image)
                first.update(zip(map(self._column, PREDICTION_COLUMNS), cells, strict=True))
        self.edits.cells = {row: cells for row, cells in self.edits.cells.items() if cells}
        self.edits.added = [cells for cells in self.edits.added if len(cells) > 1]
        return self.edits

    def _edit_captions(self, image: str, rows: list[int]) -> None:
        """An image's first row stays, with an empty cell, when its caption is removed."""
        for row in rows:
            for column, separator in self.captions.items():
                old = split_cell(cell := self.sheet.cell(row, column), separator)
                new = [own for text in old if (own := self.export.recaptioned.get((image, text), text))]
                if new == old:
                    continue
                self.edits.cells[row][column] = join_cell(new, separator, like=cell)
                is_whole_row = list(self.captions) == list(self.layout.tags) == [column]
                if is_whole_row and not new and row != rows[0]:
                    self.edits.dropped.add(row)

    def _edit_objects(self, image: str, rows: list[int], first: dict[int, Any], column: int) -> None:
        """A row holds one object with its corners, or a list of them."""
        new = [
            Listed(
                None, self._spelled(own.word), self.boxes.numbers(own.box, rows[0] if rows else None, image)
            )
            for own in self.objects.new(image)
        ]
        for row in filter(lambda row: not self._is_denied(row), rows):
            old, listed = split_cell(self.sheet.cell(row, column), self.separator), []
            for at, (word, box) in enumerate(zip(old, self.boxes.of(row, image, len(old)), strict=True)):
                name, moved = self.objects.correction(image, self.name(word), box)
                if name:
                    listed.append(
                        Listed(at, self._spelled(name, word), moved and self.boxes.numbers(moved, row, image))
                    )
            if not self.boxes.columns:
                listed, new = listed + new, []
            if listed == [Listed(at, word, None) for at, word in enumerate(old)]:
                continue
            if listed or not self.boxes.columns:
                self.edits.cells[row].update(self._object_cells(listed, column))
            else:
                self.edits.dropped.add(row)
        sizes = [size for key in headers.SIZE if rows and (size := self.sheet.find([key])) is not None]
        for group in [[own] for own in new] if self.boxes.columns else filter(None, [new]):
            cells = self._new_row(image, rows[0] if rows else None) if self.boxes.columns else first
            cells.update(
                self._object_cells(group, column) | {at: self.sheet.cell(rows[0], at) for at in sizes}
            )
            cells.update({} if self.confidence is None else {self.confidence: "1"})

    def _object_cells(self, listed: list[Listed], column: int) -> dict[int, Any]:
        if not self.boxes.columns:
            return {column: listed if self.separator == LIST else "".join(own.word for own in listed[:1])}
        return {column: listed[0].word} | dict(
            zip(self.boxes.columns, map(str, listed[0].bbox or ()), strict=False)
        )

    def _is_denied(self, row: int) -> bool:
        return self.confidence is not None and number(self.sheet.cell(row, self.confidence)) == 0

    def _edit_words(self, image: str, rows: list[int], first: dict[int, Any]) -> None:
        for column in self.boxes.classes:
            self._edit_objects(image, rows, first, column)
        if not (columns := [at for at in self.layout.tags if at not in self.boxes.classes]):
            self.export.to_annotate += [(image, word) for word in self.objects.boxless(image)]
            return
        added, column = list(map(self._spelled, self.export.added(image))), columns[0]
        for row in rows:
            for at in columns:
                self._edit_cell(image, row, at, added)
        if rows and not added and self.edits.dropped.issuperset(rows):
            self.edits.dropped.remove(rows[0])  # The image stays in the table, with no tag.
            first[column] = ""
        if added and self.separator != NONE:
            first[column], added = join_cell(added, self.separator), []
        for word in added:
            has_room = not rows and column not in first
            cells = first if has_room else self._new_row(image, rows[0] if rows else None)
            cells.update({column: word} | ({} if self.confidence is None else {self.confidence: "1"}))

    def _edit_cell(self, image: str, row: int, column: int, added: list[str]) -> None:
        """Correct one cell. Words of `added` that find room in it are taken off that list."""
        cell = self.sheet.cell(row, column)
        old = split_cell(cell, self.separator)
        if self.confidence is not None and self._is_denied(row):
            if cell in added:
                added.remove(cell)
                self.edits.cells[row][self.confidence] = "1"
            return
        names = [(word, self.name(word)) for word in old]
        fates = [self._spelled(self.export.fate(image, name), word) for word, name in names if name]
        new = [word for word in fates if word]
        if self.confidence is not None and old and not new:
            self.edits.cells[row][self.confidence] = "0"  # The format's own way to say: checked, and absent.
            return
        room = len(added) if self.separator != NONE and not self.row_per_tag else int(not new)
        new, added[:] = [*new, *added[:room]], added[room:]
        if old and not new and self.row_per_tag:
            self.edits.dropped.add(row)
        elif new != old:
            self.edits.cells[row][column] = join_cell(list(dict.fromkeys(new)), self.separator, like=cell)

    def _edit_flags(self, image: str, changes: list[dict[int, Any]], rows: list[int]) -> None:
        wanted = {word_key(word): word for word in self.export.words(image)}
        if self.layout.kind == "one-hot":
            for key in [key for key in wanted if key not in self.flags]:
                self.flags[key] = self._column(wanted[key], fill="0")
        for key, column in self.flags.items():
            for at, cells in enumerate(changes):
                old = self.sheet.cell(rows[at], column) if rows else ""
                if bool(flag(old)) != (key in wanted) or not rows:
                    cells[column] = _flag_text(key in wanted, like=old)

    def _flag_columns(self) -> dict[str, int]:
        """The one-hot columns by word, also those that repeat what a column of lists says."""
        if self.layout.kind == "one-hot":
            return {word_key(self.sheet.names[column]): column for column in self.layout.tags}
        words = {word_key(word) for own in self.export.tagging.tag_sets.values() for word in own}
        flags = {}
        for at, key in enumerate(map(word_key, self.sheet.names)):
            is_other = key in words and at != self.layout.image and at not in self.layout.tags
            if is_other and None not in map(flag, set(self.sheet.column(at)) - {""}):
                flags[key] = at
        return flags

    def _new_row(self, image: str, like: int | None) -> dict[int, Any]:
        column = self.layout.image or 0
        self.edits.added.append({column: image if like is None else self.sheet.cell(like, column)})
        return self.edits.added[-1]

    def _column(self, name: str, *, fill: str = "") -> int:
        self.edits.columns.setdefault(name, fill)
        return len(self.sheet.names) + list(self.edits.columns).index(name)

    def _spelled(self, word: str, old: str = "") -> str:
        """As the table writes it, which may be by a class id."""
        if old and self.name(old) == word:
            return old
        if word and self.labels and word_key(word) not in self.ids:
            fix = "Add it to the class names in the data set's card, or export jsonl"
            raise bad_file(
                self.sheet.path, cause=f"it numbers its classes, and {word!r} has no number", fix=fix
            )
        return self.ids.get(word_key(word), word)


def _flag_text(yes: bool, *, like: str) -> str:
    for pair in (("False", "True"), ("FALSE", "TRUE"), ("false", "true"), ("no", "yes"), ("", "x")):
        if like and like in pair:
            return pair[yes]
    return str(int(yes))
