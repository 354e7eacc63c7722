"""What can be recomputed: which picture each file holds, and each picture's arrays."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bagwise.store.database import DamagedError, Database, unwritable
from bagwise.store.shelf import Shelf

log = logging.getLogger(__name__)

MIGRATIONS = (
    "CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT NOT NULL, picture TEXT NOT NULL) WITHOUT ROWID",
)


class Cache:
    """The folder `cache` of a project. It may be deleted at any time, and is rebuilt where damaged."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "cache"
        self._lock = FileLock(home / "cache.lock")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the one writer of the shelves. Readers, and people who answer, never wait for it."""
        try:
            try:
                self._lock.acquire(timeout=0.5)
            except Timeout:
                log.info("Waiting for another bagwise to finish indexing this project.")
                self._lock.acquire()
            try:
                yield
            finally:
                self._lock.release()
        except OSError as error:
            raise unwritable(self.folder, error.strerror) from error

    def files(self) -> dict[str, tuple[str, str]]:
        """(stamp, picture) by name, for every file ever seen."""
        try:
            with self._files().reading() as connection:
                return {name: (stamp, picture) for name, stamp, picture in connection.execute(_ALL_FILES)}
        except DamagedError:
            log.warning("The cached list of files was damaged, and is being rebuilt.")
            (self.folder / "files.sqlite").unlink(missing_ok=True)
            return {}

    def note_files(self, files: Iterable[tuple[str, str, str]]) -> None:
        """Take (name, stamp, picture) rows."""
        with self._files().writing() as connection:
            connection.executemany("REPLACE INTO files VALUES (?, ?, ?)", files)

    def shelf(self, key: str) -> Shelf:
        """The arrays of one representation, as committed so far."""
        try:
            return Shelf(self._made(self.folder / key))
        except DamagedError:
            log.warning("The cached vectors in %s were damaged, and are being rebuilt.", self.folder / key)
            with self.writing():
                self.discard(key)
                return Shelf(self._made(self.folder / key))

    def discard(self, key: str) -> None:
        shutil.rmtree(self.folder / key, ignore_errors=True)

    def _files(self) -> Database:
        return Database(self._made(self.folder) / "files.sqlite", MIGRATIONS)

    def _made(self, folder: Path) -> Path:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(folder, error.strerror) from error
        return folder


_ALL_FILES = "SELECT name, stamp, picture FROM files"
