"""The vectors of texts, kept for all of a user's projects."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.store.database import Memo

MIGRATIONS = ("CREATE TABLE vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)",)


class TextCache:
    """One file per model."""

    def __init__(self, path: Path) -> None:
        self._memo = Memo(path, MIGRATIONS)

    def get(self, texts: Iterable[str]) -> dict[str, Floats]:
        """The vectors of those texts that are known."""
        rows = self._memo.select("SELECT * FROM vectors WHERE text = ?", ((text,) for text in texts))
        return {text: np.frombuffer(vector, np.float32) for text, vector in rows}

    def put(self, vectors: Mapping[str, Floats]) -> None:
        rows = ((text, vector.astype(np.float32).tobytes()) for text, vector in vectors.items())
        self._memo.store("REPLACE INTO vectors VALUES (?, ?)", rows)
