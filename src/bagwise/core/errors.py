"""Errors that a user can get past. Anything else is a bug and keeps its traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class BagwiseError(Exception):
    """A failure whose message names its cause and its fix. It holds only that message, so it pickles."""


class InputError(BagwiseError):
    """Input that the user can repair."""


def bad_file(path: PathLike[str] | str, *, cause: str, fix: str) -> InputError:
    return InputError(f"{path}: {cause}. {fix}.")


def bad_row(path: PathLike[str] | str, row: int, *, cause: str, fix: str) -> InputError:
    return bad_file(f"{path}, row {row}", cause=cause, fix=fix)


@contextmanager
def needs_extra(extra: str, *, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into advice on installing it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BagwiseError(
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed). "
            f'In a clone of bagwise, run: pip install ".[{extra}]"'
        ) from error
