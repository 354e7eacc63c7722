"""The vectors of texts, kept for all of a user's projects."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.store.database import DamagedError, Database, unwritable

MIGRATIONS = ("CREATE TABLE vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)",)


class TextCache:
    """One file per model."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(path, error.strerror) from error

    def get(self, texts: Iterable[str]) -> dict[str, Floats]:
        """The vectors of those texts that are known."""
        try:
            with Database(self._path, MIGRATIONS).reading() as connection:
                connection.execute("BEGIN")  # One lock for all the look-ups.
                select = "SELECT text, vector FROM vectors WHERE text = ?"
                rows = [row for text in texts for row in connection.execute(select, (text,))]
        except DamagedError:
            self._path.unlink(missing_ok=True)
            return {}
        return {text: np.frombuffer(vector, np.float32) for text, vector in rows}

    def put(self, vectors: Mapping[str, Floats]) -> None:
        with Database(self._path, MIGRATIONS).writing() as connection:
            rows = ((text, vector.astype(np.float32).tobytes()) for text, vector in vectors.items())
            connection.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
