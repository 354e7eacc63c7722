"""SQLite files whose schema changes by migration."""

import logging
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from bagwise.core.errors import BagwiseError, InputError

log = logging.getLogger(__name__)

PATIENCE = 60
"""Seconds to wait for another process's transaction."""
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""The last is what a lost table or column gives."""

Migration = str | Callable[[sqlite3.Connection], None]
"""An SQL script, or a function for what SQL cannot say."""


class StoreError(BagwiseError):
    """A project's files cannot be read or written."""


class DamagedError(StoreError):
    """A file's content is not what was written."""

    @classmethod
    def of(cls, path: Path, error: Exception) -> "DamagedError":
        return cls(
            f"{path} is damaged ({error}). Restore it from a copy, or move it away and "
            "take your last `export --format answers` back with `answer --from`."
        )


class UnwritableError(StoreError):
    """The disk is full or read-only."""


class NewerVersionError(StoreError):
    """A file was written by a later bagwise."""


class Database:
    """Each transaction has its own connection, so any thread or process may use the file at any time.

    The journal is SQLite's default one: between transactions the file is whole, and may be copied.
    """

    def __init__(self, path: Path, migrations: Sequence[Migration], *, or_copy: bool = True) -> None:
        """`migrations` are oldest first. The format version is the number that have run."""
        self.path = path
        self._upgraded_copy: Path | None = None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(path.parent, error.strerror) from error
        with self.reading() as connection:
            if (version := self._version(connection, latest=len(migrations))) == len(migrations):
                return
        try:
            self._migrate(migrations)
        except UnwritableError:
            if not (version and or_copy):
                raise
            self._upgraded_copy = self._copy(migrations)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            path = self._upgraded_copy or self.path
            with closing(sqlite3.connect(path, timeout=PATIENCE, isolation_level=None)) as connection:
                yield connection
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object!a} is not Unicode text. Type it again.") from error
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._explained(error) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. When the block has ended well, it is on the disk."""
        if self._upgraded_copy:
            raise unwritable(self.path, "it could not be upgraded when it was opened")
        with self.reading() as connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the disk's cache.
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        with self.writing() as connection:
            for step in migrations[self._version(connection, latest=len(migrations)) :]:
                if callable(step):
                    step(connection)
                else:
                    run_script(connection, step)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")

    def _copy(self, migrations: Sequence[Migration]) -> Path:
        """An older file on a read-only disk is still read, from a temporary copy that is migrated."""
        copy = Path(tempfile.mkdtemp(prefix="bagwise-")) / self.path.name
        weakref.finalize(self, shutil.rmtree, copy.parent, ignore_errors=True)
        with self.reading() as connection, closing(sqlite3.connect(copy)) as target:
            connection.backup(target)
        return Database(copy, migrations, or_copy=False).path

    def _version(self, connection: sqlite3.Connection, *, latest: int) -> int:
        [version] = connection.execute("PRAGMA user_version").fetchone()
        if version > latest:
            raise NewerVersionError(
                f"{self.path} was written by a newer bagwise (format {version}; this one reads up to "
                f"{latest}). Upgrade bagwise to open it."
            )
        return version

    def _explained(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # Bad UTF-8 has no code.
        if code in DAMAGE:
            return DamagedError.of(self.path, error)
        if code == sqlite3.SQLITE_BUSY:
            return StoreError(f"Another program keeps {self.path} locked. Close it, and try again.")
        return unwritable(self.path, str(error))


class Memo:
    """A database that only saves time, so the work goes on where it is damaged or cannot be written."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self._path, self._migrations = path, migrations

    def select(self, query: str, arguments: Iterable[Sequence[str]] = ((),)) -> Iterator[Any]:
        """The rows that `query` finds for each of its `arguments`."""
        with self._forgiving(), Database(self._path, self._migrations).reading() as connection:
            connection.execute("BEGIN")  # One lock for all the look-ups.
            for values in arguments:
                yield from connection.execute(query, values)

    def store(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._forgiving(), Database(self._path, self._migrations).writing() as connection:
            connection.executemany(statement, rows)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except DamagedError:
            log.warning("%s is damaged, and is being rebuilt.", self._path)
            with suppress(OSError):
                self._path.unlink()
        except StoreError as error:
            log.debug("%s", error)


def run_script(connection: sqlite3.Connection, script: str) -> None:
    for statement in script.split(";"):  # executescript() would commit halfway.
        connection.execute(statement)


def unwritable(path: Path, cause: str | None) -> StoreError:
    return UnwritableError(
        f"{path} cannot be written ({cause}). Free some disk space, or keep the project "
        "in a folder that you can write to with --project DIR. What was stored before is safe."
    )
