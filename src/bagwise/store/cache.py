"""What can be recomputed: which picture each file holds, and each picture's arrays."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bagwise.store.database import DamagedError, Memo, StoreError, unwritable
from bagwise.store.vector_store import VectorStore

log = logging.getLogger(__name__)

MIGRATIONS = (
    "CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, picture TEXT NOT NULL) WITHOUT ROWID",
    # Images of more than eight bits are decoded otherwise than they first were, so they are read again.
    """DELETE FROM files
    WHERE name LIKE '%.tif%' OR name LIKE '%.png' OR name LIKE '%.jp2' OR name LIKE '%.pgm'""",
)


class Cache:
    """The folder `cache` of a project. It may be deleted at any time, and is rebuilt where damaged."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "cache"
        self._lock = FileLock(home / "cache.lock")
        self._files = Memo(self.folder / "files.sqlite", MIGRATIONS)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the one writer of the stores. Readers, and people who answer, never wait for it."""
        try:
            with ExitStack() as held:
                try:
                    held.enter_context(self._lock.acquire(timeout=0.5))
                except Timeout:
                    log.info("Waiting for another bagwise to finish indexing this project.")
                    held.enter_context(self._lock.acquire())
                yield
        except OSError as error:
            raise unwritable(self.folder, error.strerror) from error

    def files(self) -> dict[str, tuple[str, str]]:
        """(stamp, picture) by name, for every file ever seen."""
        rows = self._files.select("SELECT name, stamp, picture FROM files")
        return {name: (stamp, content_hash) for name, stamp, content_hash in rows}

    def note_files(self, files: Iterable[tuple[str, str, str]]) -> None:
        """Take (name, stamp, picture) rows."""
        self._files.store("REPLACE INTO files VALUES (?, ?, ?)", files)

    def vector_store(self, key: str) -> VectorStore:
        """The arrays of one representation, as committed so far."""
        with suppress(StoreError, OSError):
            return VectorStore(self.folder / key)
        with self.writing():  # Another process may have been rebuilding it, so look again before discarding.
            try:
                return VectorStore(self.folder / key)
            except DamagedError:
                log.warning("The cached vectors in %s are damaged, and are being rebuilt.", self.folder / key)
                self.discard(key)
                return VectorStore(self.folder / key)

    def keys(self, prefix: str) -> list[str]:
        """The keys of the stores that start with `prefix`."""
        return sorted(path.name for path in self.folder.glob(f"{prefix}*"))

    def discard(self, key: str) -> None:
        """Call it inside `writing`. A process that has the store open keeps what it saw."""
        shutil.rmtree(self.folder / key, ignore_errors=True)
