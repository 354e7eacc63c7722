"""Reading whichever tag source a folder has."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from bagwise.core.errors import InputError
from bagwise.core.tags import Tagging, Vocabulary
from bagwise.formats.discover import find_source, reader
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import check_encoding
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.vocabulary import add_codes, is_tariff, read_vocabulary


def read_tags(
    folder: Path, images: Sequence[str], options: ReadOptions, *, skip: Path | None = None
) -> Tagging:
    """The tags of `images`, from the source that `options` names or else the one inside `folder`.

    `skip` is a folder not to look in. With no source, the record is empty.
    """
    if options.encoding:
        check_encoding(options.encoding)
    names = ImageNames(folder, images)
    vocabulary = (
        read_vocabulary(Path(options.vocabulary), options.encoding) if options.vocabulary else Vocabulary()
    )
    source, warnings = find_source(names, options, skip)
    if source is None:
        files = (Path(options.vocabulary),) if options.vocabulary else ()
        summary = f"Found no tags in {folder}."
        return Tagging(vocabulary=vocabulary, files=files, summary=summary, warnings=tuple(warnings))
    try:
        with _collector_paused():
            return _read(source, TaggingBuilder(names, options, vocabulary, warnings=warnings))
    except InputError as error:
        if source.sure:
            raise
        raise InputError(
            f"{error} If it holds no tags, pass --tags-format none, or folders, or xmp."
        ) from None


def _read(source: Source, claims: TaggingBuilder) -> Tagging:
    how = reader(source.format).read(source, claims)
    if not claims.consignments and is_tariff(claims.vocabulary):
        add_codes(claims.vocabulary, set(chain.from_iterable(claims.words.values())))
    return claims.tagging(source, how)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large source is millions of small records without cycles, which the collector would scan in vain."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
