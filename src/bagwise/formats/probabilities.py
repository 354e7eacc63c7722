"""What a user's own model says: a table with a row for each image and a column for each word."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.errors import bad_file, bad_row
from bagwise.formats.names import ImageNames
from bagwise.formats.tables.file_types import read_sheets
from bagwise.formats.tables.headers import IMAGE
from bagwise.formats.tables.sheet import Sheet

log = logging.getLogger(__name__)

PREFIX = re.compile(r"(?i)^(p|prob|proba|probability|pred|score)[_ .:]")
"""As in `prob_cow`."""
ABSENT = ("", "nan", "na", "n/a", "none", "null")


@dataclass(frozen=True)
class Probabilities:
    sheet: Sheet
    folder: Path

    def table(self, images: Sequence[str], column_of: Callable[[str], int], words: int) -> Floats:
        """Shape (images, words), with NaN where the file is silent. `column_of` gives a name's word or −1.

        Spellings that are one word add up, as the classes of a softmax do.
        """
        sheet, named_in = self.sheet, self.sheet.find(IMAGE) or 0
        names, positions = sheet.column(named_in), {image: row for row, image in enumerate(images)}
        matches = ImageNames(self.folder, images).match(filter(None, names), sheet.path).images
        rows = {positions[matches[name]]: row for row, name in enumerate(names) if name in matches}
        if not rows:
            raise bad_file(sheet.path, cause="it names none of the images", fix="Give it a column `image`")
        table = np.full((len(images), words), np.nan, np.float32)
        for column, name in enumerate(sheet.names):
            word = column_of(name) if column_of(name) >= 0 else column_of(PREFIX.sub("", name))
            if word >= 0 and column != named_in:
                cells = sheet.column(column)
                values = np.array([_probability(sheet, row, name, cells[row]) for row in rows.values()])
                table[list(rows), word] = np.fmax(values, table[list(rows), word] + values).clip(max=1)
        if not (found := int(np.isfinite(table).any(axis=0).sum())):
            cause, fix = "no column is named for a word of the tags", "Name each column as its word is tagged"
            raise bad_file(sheet.path, cause=cause, fix=fix)
        covered = f"{len(rows):,} of {len(images):,} images and {found:,} of {words:,} words"
        log.info("%s has probabilities for %s.", sheet.path.name, covered)
        return table


def read_probabilities(path: Path, folder: Path) -> Probabilities:
    """The images that it names are in `folder`."""
    if not path.is_file():
        raise bad_file(path, cause="there is no such file", fix="Give a table of images by words")
    sheets = [sheet for sheet in read_sheets(path) if any(map(any, sheet.rows))]
    if not sheets:
        raise bad_file(path, cause="it is empty", fix="Give a table of images by words")
    sheet = sheets[0]
    if sheet.header < 0:  # A title above it has a single cell.
        widths = [sum(map(bool, row)) for row in sheet.rows[:50]]
        sheet.move_header(next((row for row, width in enumerate(widths) if width > 1), 0))
    return Probabilities(sheet, folder)


def _probability(sheet: Sheet, row: int, name: str, cell: str) -> float:
    if cell.lower() in ABSENT:
        return np.nan
    try:
        value = float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        value = np.nan
    if not 0 <= value <= 1:
        cause, fix = f"{name!r} is {cell[:40]!r}", "Give probabilities from 0 to 1, not logits or percentages"
        raise bad_row(sheet.path, sheet.first_row + row, cause=cause, fix=fix)
    return value
