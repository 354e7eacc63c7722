"""The cached arrays of one representation, by picture."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagwise.core.arrays import Ints
from bagwise.core.bags import runs
from bagwise.core.encoded import Encoded
from bagwise.store.column import Column
from bagwise.store.database import DamagedError, Database, StoreError

MIGRATIONS = (
    """CREATE TABLE columns (
        name TEXT PRIMARY KEY, dtype TEXT, width INTEGER, size INTEGER, checksum INTEGER, modified INTEGER
    )""",
)
RAGGED = ("regions", "labels", "thumbnails")
"""Columns of which each picture has its own number of rows. The column `lengths` holds those numbers."""
COLUMNS = ("pictures", "vectors", "sketches", "lengths", *RAGGED)
CATALOGUE = "shelf.sqlite"
"""Holds the committed length and the checksum of each column."""


class VectorStore:
    """A snapshot: it sees what was committed when it was opened, whatever is appended later."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._catalogue = folder / CATALOGUE
        committed = self._committed()
        try:
            self._columns = {name: column.verified() for name, column in committed.items()}
            self._arrays = {name: column.read() for name, column in self._columns.items()}
            if len({len(self._arrays[name]) for name in ("pictures", "vectors", "lengths")}) > 1:
                raise ValueError("its columns differ in length")
        except (TypeError, ValueError, OverflowError) as error:
            raise DamagedError(f"{self._catalogue} is damaged ({error}). Delete its folder.") from error
        if self._columns != committed:
            self._note_times()

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row of each picture."""
        return {key.decode(): row for row, key in enumerate(self._arrays["pictures"][:, 0].tolist())}

    @property
    def vectors(self) -> NDArray[Any]:
        return self._arrays["vectors"]

    @property
    def sketches(self) -> NDArray[Any]:
        """Empty for a representation that has none."""
        return self._arrays["sketches"]

    @property
    def has_regions(self) -> bool:
        return len(self._arrays["regions"]) > 0

    def regions(self, rows: Ints) -> tuple[NDArray[Any], Ints]:
        """The regions of these pictures in one array, and how many each has."""
        starts, sizes = (extent[rows] for extent in self._extents["regions"])
        return self._arrays["regions"].take(runs(starts, sizes), axis=0), sizes

    def labels(self, row: int) -> Ints | None:
        png = self._bytes("labels", row)
        return np.asarray(Image.open(io.BytesIO(png), formats=["PNG"])) if png else None

    def thumbnail(self, row: int) -> bytes:
        return self._bytes("thumbnails", row)

    @property
    def thumbnail_lengths(self) -> Ints:
        return self._extents["thumbnails"][1]

    def append(self, by_hash: Mapping[str, Encoded]) -> None:
        """Flush the arrays, then commit them. Call it inside `Cache.writing`, on a store opened there."""
        ragged = {
            "regions": [encoded.regions for encoded in by_hash.values()],
            "labels": [np.frombuffer(_png(encoded.labels), np.uint8) for encoded in by_hash.values()],
            "thumbnails": [np.frombuffer(encoded.thumbnail, np.uint8) for encoded in by_hash.values()],
        }
        arrays = {name: np.concatenate(parts) for name, parts in ragged.items()} | {
            "pictures": np.array(list(by_hash), "S32"),
            "vectors": np.stack([encoded.vector for encoded in by_hash.values()]),
            "sketches": np.stack([np.frombuffer(encoded.sketch, np.uint8) for encoded in by_hash.values()]),
            "lengths": np.array([[len(part) for part in ragged[name]] for name in RAGGED], np.int32).T,
        }
        database = Database(self._catalogue, MIGRATIONS)
        columns = {name: column.appended(arrays[name]) for name, column in self._columns.items()}
        with database.writing() as connection:
            records = ((name, *astuple(column)[1:]) for name, column in columns.items())
            connection.executemany("REPLACE INTO columns VALUES (?, ?, ?, ?, ?, ?)", records)
        self._columns = columns

    def _committed(self) -> dict[str, Column]:
        records = {}
        if self._catalogue.exists():
            with Database(self._catalogue, MIGRATIONS).reading() as connection:
                records = {name: record for name, *record in connection.execute("SELECT * FROM columns")}
        return {name: Column(self.folder / f"{name}.bin", *records.get(name, ())) for name in COLUMNS}

    def _note_times(self) -> None:
        """So that a store that was copied is read through once, and not on every run."""
        update = "UPDATE columns SET modified = ? WHERE name = ? AND size = ? AND checksum = ?"
        rows = [(own.modified, name, own.size, own.checksum) for name, own in self._columns.items()]
        with suppress(StoreError), Database(self._catalogue, MIGRATIONS).writing() as connection:
            connection.executemany(update, rows)

    @cached_property
    def _extents(self) -> dict[str, tuple[Ints, Ints]]:
        lengths = self._arrays["lengths"].T.astype(np.int64)
        return {name: (np.cumsum(sizes) - sizes, sizes) for name, sizes in zip(RAGGED, lengths, strict=True)}

    def _bytes(self, name: str, row: int) -> bytes:
        starts, sizes = self._extents[name]
        return self._arrays[name][starts[row] : starts[row] + sizes[row]].tobytes()


def _png(labels: Ints | None) -> bytes:
    if labels is None:
        return b""
    image = Image.fromarray(labels.astype(np.uint8 if labels.max() < 256 else np.uint16))
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()
