"""The record for auditors: every answer ever given, as a table that a spreadsheet opens."""

from collections.abc import Iterable
from pathlib import Path

from bagwise.core.answers import Answer, Entry
from bagwise.core.tags import Amount
from bagwise.formats.atomic import write_atomically
from bagwise.formats.findings import box_text
from bagwise.formats.tables.cells import join_tags
from bagwise.formats.tables.delimited import write_rows

COLUMNS = (
    "time", "by", "image", "tag", "note", "undone", "about", "answer", "part", "new", "stands",
    "undone_time", "undone_by", "action", "picture",
)  # fmt: skip


def write_log(path: Path, entries: Iterable[Entry]) -> None:
    """Oldest first. An answer `stands` unless it was undone, or a later one has taken its place."""
    entries = list(entries)
    latest = {entry.answer.question: entry for entry in entries if not entry.undone}
    ordered = sorted(entries, key=lambda entry: entry.answer.time)  # An imported answer keeps its own time.
    rows = (_row(entry, stands=latest.get(entry.answer.question) is entry) for entry in ordered)
    with write_atomically(path) as draft:
        write_rows(draft, [COLUMNS, *rows])


def _row(entry: Entry, *, stands: bool) -> tuple[str, ...]:
    answer = entry.answer
    return (
        *(answer.time, answer.by, answer.image, answer.word, answer.note, _flag(entry.undone)),
        *(answer.about, _flag(answer.yes), _part(answer), _new(answer), _flag(stands)),
        *(entry.undone_time, entry.undone_by, str(entry.action), answer.picture),
    )


def _part(answer: Answer) -> str:
    region = "a region" if answer.mask else ""
    return (
        box_text(answer.box) or answer.phrase or _amount(answer.amount) or join_tags(answer.tag_set) or region
    )


def _new(answer: Answer) -> str:
    return answer.replacement or box_text(answer.new_box) or _amount(answer.new_amount) or answer.description


def _amount(amount: Amount | None) -> str:
    return f"{amount.quantity:.15g} {amount.unit}".strip() if amount else ""


def _flag(value: bool) -> str:
    return "yes" if value else "no"
