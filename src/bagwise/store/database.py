"""SQLite files whose schema changes by migration."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from bagwise.core.errors import BagwiseError, InputError

log = logging.getLogger(__name__)

PATIENCE = 60
"""Seconds to wait for another process's transaction."""
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""The last is what a lost table or column gives."""


class StoreError(BagwiseError):
    """A project's files cannot be read or written."""


class DamagedError(StoreError):
    """A file's content is not what was written."""


class NewerVersionError(StoreError):
    """A file was written by a later bagwise."""


class Database:
    """Each transaction has its own connection, so any thread or process may use the file at any time.

    The journal is SQLite's default one: between transactions the file is whole, and may be copied.
    """

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        """`migrations` are SQL scripts, oldest first. The format version is the number that have run."""
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(path.parent, error.strerror) from error
        with self.reading() as connection:
            if self._version(connection, latest=len(migrations)) == len(migrations):
                return
        with self.writing() as connection:
            for script in migrations[self._version(connection, latest=len(migrations)) :]:
                for statement in script.split(";"):  # executescript() would commit halfway.
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=PATIENCE, isolation_level=None)) as connection:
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
        with self.reading() as connection:
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the disk's cache.
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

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
            return DamagedError(
                f"{self.path} is damaged ({error}). Restore it from a copy, or move it away and "
                "take your last `export --format answers` back with `answer --from`."
            )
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


def unwritable(path: Path, cause: str | None) -> StoreError:
    return StoreError(
        f"{path} cannot be written ({cause}). Free some disk space, or keep the project "
        "in a folder that you can write to with --project DIR. What was stored before is safe."
    )
