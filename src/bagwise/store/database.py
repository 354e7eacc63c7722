"""SQLite files whose schema changes by migration."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bagwise.core.errors import BagwiseError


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
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise DamagedError(f"{self.path} is damaged ({error}). Restore it from a copy.") from error
            if isinstance(error, sqlite3.OperationalError):
                raise unwritable(self.path, str(error)) from error
            raise

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. When the block has ended well, it is on the disk."""
        with self.reading() as connection:
            connection.execute("PRAGMA synchronous = EXTRA")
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


def unwritable(path: Path, cause: str | None) -> StoreError:
    return StoreError(
        f"{path} cannot be written ({cause}). Free some disk space, or keep the project "
        "in a folder that you can write to with --project DIR. What was stored before is safe."
    )
