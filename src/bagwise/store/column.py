"""An append-only file of equal rows, read through a memory map."""

import os
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bagwise.core.arrays import blocks
from bagwise.store.database import DamagedError

CHUNK = 1 << 24


@dataclass(frozen=True)
class Column:
    """What is committed of one file. Bytes past `size` are left by an interrupted run, and written over."""

    path: Path
    dtype: str = "|u1"
    width: int = 1
    size: int = 0
    checksum: int = 0
    modified: int = 0

    def verified(self) -> Self:
        """The record with the file's present time. If that has changed, the checksum is tested."""
        if not self.size:
            return self
        if not self.path.is_file() or (status := self.path.stat()).st_size < self.size:
            raise DamagedError(f"{self.path} is cut short or gone. Delete its folder.")
        if status.st_mtime_ns != self.modified and self._checksum() != self.checksum:
            raise DamagedError(f"{self.path} is damaged. Delete its folder.")
        return replace(self, modified=status.st_mtime_ns)

    def read(self) -> NDArray[Any]:
        """Shape (rows, width)."""
        if not self.size:
            return np.empty((0, self.width), self.dtype)
        content = np.asarray(np.memmap(self.path, np.uint8, "r", shape=self.size))
        return content.view(self.dtype).reshape(-1, self.width)

    def appended(self, rows: NDArray[Any]) -> Self:
        """Flush `rows` to the disk, and return the record to commit."""
        if not rows.size:
            return self
        if not self.size:
            self.path.unlink(missing_ok=True)  # Emptying it would crash a process that has it mapped.
        with self.path.open("r+b" if self.size else "wb") as file:
            file.seek(self.size)
            file.write(content := rows.tobytes())
            file.flush()
            os.fsync(file.fileno())
        return replace(
            self,
            dtype=rows.dtype.str,
            width=rows[0].size,
            size=self.size + len(content),
            checksum=zlib.crc32(content, self.checksum),
            modified=self.path.stat().st_mtime_ns,
        )

    def _checksum(self) -> int:
        checksum = 0
        with self.path.open("rb") as file:
            for chunk in blocks(self.size, CHUNK):
                checksum = zlib.crc32(file.read(chunk.stop - chunk.start), checksum)
        return checksum
