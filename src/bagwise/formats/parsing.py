"""From a file to text, JSON or XML, within the limits. Every failure is an `InputError`."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

import msgspec
from bs4.dammit import UnicodeDammit
from defusedxml import DefusedXmlException, ElementTree

from bagwise.core.errors import BagwiseError, InputError, bad_file
from bagwise.formats.limits import MAX_FILE_BYTES, MAX_NESTING, refuse_over

HEAD_BYTES = 256 * 1024
"""How much of a file is looked at to tell what it is."""

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Text in the encoding given, else that of its byte-order mark, else UTF-8, else Windows-1252."""
    if not data:
        return Decoded("", "utf-8")
    found = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    return Decoded(found.unicode_markup or "", found.original_encoding or "utf-8")


def read_bytes(path: Path, *, limit: int = MAX_FILE_BYTES, head: bool = False) -> bytes:
    with reading(path, "a file"):
        if not path.is_file():  # A pipe would block, and a device may have no end.
            raise bad_file(path, cause="there is no such file", fix="Check the path")
        if not head:
            refuse_over(path, path.stat().st_size, limit, "bytes")
        with path.open("rb") as file:
            return file.read(HEAD_BYTES if head else -1)


def read_text(
    path: Path, encoding: str | None = None, *, limit: int = MAX_FILE_BYTES, head: bool = False
) -> str:
    """The file's text. With `head`, only its start."""
    return read_decoded(path, encoding, limit=limit, head=head).text


def read_decoded(path: Path, encoding: str | None, *, limit: int = MAX_FILE_BYTES, head: bool) -> Decoded:
    data = read_bytes(path, limit=limit, head=head)
    if len(data) == HEAD_BYTES and head and b"\0" not in data:
        data = data.rstrip(bytes(range(128, 256)))  # Half a character would make UTF-8 invalid.
    decoded = decode(data, encoding)
    if "\0" in decoded.text:
        fix = "Save it as UTF-8, or name its encoding with --encoding"
        raise bad_file(path, cause="it is not text, or it is UTF-16 without a byte-order mark", fix=fix)
    return decoded


def lines_of(text: str) -> list[str]:
    """Unlike `splitlines`, it keeps the Unicode separators that a JSON string may hold."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def check_encoding(encoding: str) -> None:
    try:
        codecs.decode(b"", encoding) + ""
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no encoding {encoding!r}. Name one such as cp1251 or shift_jis."
        ) from None


def parse_json(text: str | msgspec.Raw, shape: Any, where: Path | str, kind: str = "JSON") -> Any:
    """Parse JSON into `shape`. Fields that the shape lacks are skipped without being built."""
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except RecursionError:
        raise _too_deep(where) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise bad_file(
            where, cause=f"it is not valid {kind} ({error})", fix="Mend it or export it again"
        ) from None


def parse_xml(text: str, where: Path) -> Element:
    """Parse XML. A document that declares entities is refused, so none is ever expanded or fetched."""
    try:
        root: Element = ElementTree.fromstring(text.strip())
    except DefusedXmlException:
        raise bad_file(where, cause="it declares XML entities", fix="Remove its DOCTYPE") from None
    except (ParseError, ValueError) as error:
        raise bad_file(
            where, cause=f"it is not valid XML ({error})", fix="Mend it or save it again"
        ) from None
    level = [root]
    for _ in range(MAX_NESTING):
        if not (level := [child for element in level for child in element]):
            return root
    raise _too_deep(where)


def xml_text(text: str) -> str:
    """The text itself, once it is known that XML (and so XLSX) can hold it."""
    if _NOT_IN_XML.search(text):
        raise InputError(
            f"{text!r} holds a control character, which this format cannot. Export csv or jsonl."
        )
    return text


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an error that names the file."""
    try:
        yield
    except BagwiseError:
        raise
    except RecursionError:
        raise _too_deep(path) from None
    except Exception as error:
        detail = " ".join(str(getattr(error, "strerror", None) or error).split())[:200]
        cause = f"it cannot be read as {kind} ({detail})"
        raise bad_file(path, cause=cause, fix="Check the file, or save it again") from error


def _too_deep(where: Path | str) -> InputError:
    return bad_file(
        where, cause=f"it is nested over {MAX_NESTING} deep", fix="Check that it is the right file"
    )
