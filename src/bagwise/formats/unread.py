"""Naming the files that look like tags but were not read, so that "no tags" is never a silent mistake."""

import re
from pathlib import Path

from bagwise.core.errors import InputError
from bagwise.formats.listing import Listing
from bagwise.formats.parsing import HEAD_BYTES, parse_json, parse_xml, read_text
from bagwise.formats.tagging_builder import Source
from bagwise.formats.values import some

_ALWAYS = {
    ".json": "it is JSON, but not COCO, Label Studio, LabelMe or a table of these images",
    ".xml": "it is XML, but not Pascal VOC or CVAT",
    ".caption": "it is named after none of the images",
    ".xmp": "it is named after none of the images, or has no keywords",
    ".xls": "save it as XLSX",
    ".ods": "save it as XLSX",
    ".geojson": "GeoJSON is not a known format",
}
_IF_NAMED_SO = {
    ".txt": "it is named after none of the images. If it is a table, name it with --tags",
    ".yaml": "it has no class names, or there are no YOLO label files for the images",
    ".yml": "it has no class names, or there are no YOLO label files for the images",
}
_LIKELY = re.compile(
    r"(?i)tags|label|annot|caption|keyword|class|ground.?truth|(?<![a-z])(gt|data\.ya?ml|train|val)(?![a-z])"
)
_NEVER = re.compile(
    r"(?i)(readme|licen[cs]e|notice).*|.*(\.cache|\.html?|\.py|\.ipynb|\.md|\.pdf|\.aux\.xml|to-annotate\.csv|labeling-config\.xml)"
)
_JUDGED_ELSEWHERE = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".parquet")
"""The reader of tables says why it passes one over."""
_NOT_ABOUT_TAGS = re.compile(r"(?i)\.(aae|dop|pp3|mov|mp4|wav|thm|npy|npz|pt|[tjp][fg]w|prj|wld|zip)$")
"""What cameras, editors and programs keep beside an image."""
MAX_WARNINGS = 10


def unread_files(listing: Listing, source: Source | None) -> list[str]:
    """One warning for each type of file. Beside a sure source, only files about single images count."""
    is_sure = source is not None and source.sure
    taken = set(source.files if source else ())
    groups: dict[str, list[str]] = {}
    for name in listing.files:
        stem, dot, suffix = name.rpartition(".")
        suffix = dot + suffix.lower()
        if "/" in suffix or suffix in _JUDGED_ELSEWHERE or _NOT_ABOUT_TAGS.search(name):
            continue
        if listing.root / name in taken or _NEVER.fullmatch(name.rpartition("/")[2]):
            continue
        is_sidecar = (
            suffix in (".json", ".xml", ".txt", ".caption", ".tags", ".mat") and stem in listing.names
        )
        if is_sidecar or (not is_sure and (suffix in _ALWAYS or _LIKELY.search(name))):
            groups.setdefault(suffix, []).append(name)
    reasons = [] if is_sure else list(listing.passed_over)
    for suffix, names in groups.items():
        more = f" ({len(names):,} files)" if len(names) > 3 else ""
        reasons.append(f"{some(names, 3)}{more}: {_why(listing, names[0], suffix)}")
    return [f"Not read as tags: {why}" for why in reasons[:MAX_WARNINGS]]


def _why(listing: Listing, name: str, suffix: str) -> str:
    path = listing.root / name
    try:
        if suffix in (".json", ".xml") and path.stat().st_size <= HEAD_BYTES:
            text = read_text(path, listing.options.encoding)
            parse_xml(text, Path(name)) if suffix == ".xml" else parse_json(text, object, name)
    except (InputError, OSError) as error:
        return str(error).removeprefix(f"{name}: ")
    if suffix in (".txt", ".caption") and name.rpartition(".")[0] in listing.names:
        return "it is no part of the source that was read. Choose with --tags-format."
    return f"{(_ALWAYS | _IF_NAMED_SO).get(suffix, 'it is not in a known format')}."
