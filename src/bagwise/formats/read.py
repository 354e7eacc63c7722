"""Reading whichever tag source a folder has."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from bagwise.core.tags import Tagging, Vocabulary
from bagwise.formats.claims import Claims
from bagwise.formats.discover import find_source, reader
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import check_encoding
from bagwise.formats.vocabulary import add_codes, is_tariff, read_vocabulary

__all__ = ["ReadOptions", "read_tags"]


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
    claims = Claims(names, options, vocabulary, warnings=warnings)
    how = reader(source.format).read(source, claims)
    if not claims.consignments and is_tariff(vocabulary):
        add_codes(vocabulary, set(chain.from_iterable(claims.words.values())))
    return claims.tagging(source, how)
