"""Writing a file so that it is either complete or not there."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from bagwise.core.errors import bad_file

_FIXES = {
    errno.ENOSPC: "Free some space, or write to another disk",
    errno.EACCES: "Choose a folder that you may write to, and close the file if another program has it open",
    errno.EROFS: "Choose a folder that you may write to",
}


@contextmanager
def write_atomically(path: PathLike[str] | str) -> Iterator[Path]:
    """Yield a hidden path to write to. It takes the place of `path` once the block has ended well.

    Missing folders are made. After a failure or a crash, `path` is as it was before.
    """
    target = Path(os.path.realpath(path))
    draft = draft_for(target)
    try:
        with writing(path):
            if target.exists() and not target.is_file():
                raise bad_file(path, cause="it is a folder or a device", fix="Name a file to write")
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # A private file stays private.
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def draft_for(target: Path) -> Path:
    """A hidden path beside `target`. It keeps the suffix, by which some libraries choose a format."""
    return target.parent / f".bagwise-{os.urandom(4).hex()}{target.suffix}"


@contextmanager
def writing(path: PathLike[str] | str) -> Iterator[None]:
    """Turn a full disk, a read-only folder and the like into an error that says what to do."""
    try:
        yield
    except OSError as error:
        fix = _FIXES.get(error.errno or 0, "Choose another place")
        raise bad_file(path, cause=f"it cannot be written ({error.strerror or error})", fix=fix) from error
