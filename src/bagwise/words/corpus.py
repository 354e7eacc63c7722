"""Reading a plain-text corpus as a stream of words."""

import bz2
import gzip
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bagwise.core.errors import bad_file
from bagwise.images.find import walk

LINE_BREAK = "\n"
TOKEN = re.compile(r"[^\W\d_]+|\n")
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
PIECE = 1 << 21
"""Characters read at a time."""


def tokens(text: str) -> list[str]:
    """The runs of letters, without case, and the line breaks."""
    return TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())


def read_corpus(corpus: Path) -> Iterator[list[str]]:
    """Yield the tokens of a UTF-8 file, plain or compressed, or of a folder of them, some lines at a time."""
    for path in _files(corpus):
        try:
            with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8") as file:
                while text := file.read(PIECE) + file.readline(PIECE):
                    yield tokens(text)
        except UnicodeDecodeError:
            raise bad_file(path, cause="it is not UTF-8 text", fix="Save the corpus as UTF-8") from None
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise bad_file(path, cause=f"it cannot be read ({cause})", fix="Check the corpus") from error


def _files(corpus: Path) -> list[Path]:
    if not corpus.is_dir():
        return [corpus]
    paths = sorted(corpus / name for name, _ in walk(corpus))
    if texts := [path for path in paths if path.suffix.lower() in ("", ".txt", *OPENERS)]:
        return texts
    raise bad_file(corpus, cause="it holds no .txt, .gz, .xz or .bz2 file", fix="Name a corpus of plain text")
