"""Answers and settings: the part of a project that cannot be recomputed."""

import getpass
import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

import msgspec

from bagwise.core.answers import Answer, ConflictError, Entry, Subject, from_format_1
from bagwise.core.words import word_key
from bagwise.store.database import DamagedError, Database, Migration, run_script

_FORMAT_1 = """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE actions (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        undone INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE answers (
        number INTEGER PRIMARY KEY,
        action INTEGER NOT NULL REFERENCES actions,
        about TEXT NOT NULL, yes INTEGER NOT NULL, image TEXT NOT NULL, picture TEXT NOT NULL,
        word TEXT NOT NULL, text TEXT NOT NULL, mask TEXT NOT NULL,
        claimed INTEGER NOT NULL, at_random INTEGER NOT NULL
    )"""


def _format_2(connection: sqlite3.Connection) -> None:
    """An answer becomes JSON, so that a new field needs no migration. An undo becomes an action."""
    select = """
        SELECT action, undone, strftime('%Y-%m-%dT%H:%M:%fZ', time) AS time,
            about, yes, image, picture, word, text, mask, claimed, at_random
        FROM answers JOIN actions ON actions.number = action ORDER BY answers.number"""
    rows = connection.execute(select)
    old = [dict(zip((column[0] for column in rows.description), row, strict=True)) for row in rows]
    last = connection.execute("SELECT coalesce(max(number), 0) FROM actions").fetchone()[0]
    run_script(
        connection,
        """
        DROP TABLE answers;
        DROP TABLE actions;
        CREATE TABLE actions (
            number INTEGER PRIMARY KEY, time TEXT NOT NULL, by TEXT NOT NULL, client TEXT NOT NULL
        );
        CREATE TABLE answers (
            number INTEGER PRIMARY KEY,
            action INTEGER NOT NULL REFERENCES actions,
            undone_by INTEGER REFERENCES actions,
            about TEXT NOT NULL, picture TEXT NOT NULL, answer TEXT NOT NULL
        );
        CREATE INDEX answers_by_picture ON answers (picture);
        CREATE INDEX answers_by_subject ON answers (about);
        CREATE INDEX answers_by_action ON answers (action)""",
    )
    # Actions keep their numbers. Who undid one, and when, was not kept: one more action stands for all that.
    undo = last + 1 if any(row["undone"] for row in old) else None
    connection.executemany("INSERT INTO actions VALUES (?, '', '', '')", zip(range(1, (undo or last) + 1)))
    for new in from_format_1(old):
        action, undone = new.pop("action"), new.pop("undone")
        new |= {flag: bool(new[flag]) for flag in ("yes", "claimed", "at_random")}
        row = action, undo if undone else None, new["about"], new["picture"], json.dumps(new)
        connection.execute("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?)", row)


MIGRATIONS: tuple[Migration, ...] = (_FORMAT_1, _format_2)
"""Append new steps; never edit one that was released."""

_DECODER = msgspec.json.Decoder(Answer)
_DEFAULTS = {field.name: field.default for field in fields(Answer)}


class AnswerLog:
    """A log of actions, each of which gives answers or undoes some. Nothing is ever deleted."""

    def __init__(self, home: Path) -> None:
        self._database = Database(home / "project.sqlite", MIGRATIONS)
        self.by = ""
        """Who answers; if empty, the login name."""

    def add(
        self,
        answers: Iterable[Answer],
        *,
        note: str = "",
        since: int | None = None,
        client: str = "",
        check: Callable[[], None] | None = None,
    ) -> int:
        """Store the answers as one action, all or none. Returns its number; 0 if none of them is new.

        `since` is the `revision` that the person was looking at. If another `client` has answered the same
        thing otherwise after it, this raises `ConflictError`. `check` may raise too: it runs under the lock.
        """
        answers = [replace(answer, note=note) if note else answer for answer in answers]
        with self._database.writing() as connection:
            if check:
                check()
            new = self._new(connection, answers, since, client)
            if not new:
                return 0
            action, time, by = self._start_action(connection, client)
            stamped = (each if each.time else replace(each, time=time, by=each.by or by) for each in new)
            rows = ((action, each.about, each.picture, _encoded(each)) for each in stamped)
            connection.executemany("INSERT INTO answers VALUES (NULL, ?, NULL, ?, ?, ?)", rows)
        return action

    def undo(self, action: int) -> int:
        """Take back the answers of an action. Returns how many still stood."""
        return self.undo_where(lambda _: True, action=action)

    def undo_where(self, chosen: Callable[[Answer], bool], *, action: int | None = None) -> int:
        """Take back the `chosen` answers, of one action or of all, and leave the rest. Returns how many."""
        where, values = ("TRUE", ()) if action is None else ("action = ?", (action,))
        with self._database.writing() as connection:
            select = f"SELECT number, answer FROM answers WHERE undone_by IS NULL AND {where}"
            numbers = [at for at, text in connection.execute(select, values) if chosen(self._decoded(text))]
            if numbers:
                undo, *_ = self._start_action(connection, "")
                marks = ((undo, number) for number in numbers)
                connection.executemany("UPDATE answers SET undone_by = ? WHERE number = ?", marks)
        return len(numbers)

    def history(
        self, about: Subject | None = None, *, content_hash: str | None = None
    ) -> list[tuple[int, Answer]]:
        """Every answer that was not undone, with its action, oldest first."""
        wanted = {
            name: value for name, value in (("about", about), ("picture", content_hash)) if value is not None
        }
        where = "".join(f" AND {name} = :{name}" for name in wanted)
        select = f"SELECT action, answer FROM answers WHERE undone_by IS NULL{where} ORDER BY number"
        with self._database.reading() as connection:
            return [(action, self._decoded(text)) for action, text in connection.execute(select, wanted)]

    def answers(self, about: Subject | None = None, *, content_hash: str | None = None) -> list[Answer]:
        """The latest answer to each question, oldest first."""
        return latest(answer for _, answer in self.history(about, content_hash=content_hash))

    def entries(self) -> list[Entry]:
        """Every answer ever stored, oldest first."""
        select = """
            SELECT action, answer, undone_by, coalesce(time, ''), coalesce(by, '')
            FROM answers LEFT JOIN actions ON actions.number = undone_by ORDER BY answers.number"""
        with self._database.reading() as connection:
            rows = connection.execute(select).fetchall()
        return [Entry(action, self._decoded(text), bool(undo), *rest) for action, text, undo, *rest in rows]

    def revision(self, *, without: Sequence[Subject] = ()) -> int:
        """A number that grows with every action, by any process, except those only about `without`."""
        select = "SELECT max(number) FROM actions"
        if without:
            subjects = ", ".join(f"'{about}'" for about in get_args(Subject) if about not in without)
            select = f"SELECT max(coalesce(undone_by, action)) FROM answers WHERE about IN ({subjects})"
        with self._database.reading() as connection:
            return connection.execute(select).fetchone()[0] or 0

    def setting(self, name: str, default: Any = None) -> Any:
        with self._database.reading() as connection:
            row = connection.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def remember(self, name: str, value: Any) -> None:
        if value != self.setting(name):
            with self._database.writing() as connection:
                connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def _new(
        self, connection: sqlite3.Connection, answers: list[Answer], since: int | None, client: str
    ) -> list[Answer]:
        """Those that change something, unless one goes against what the person has not seen."""
        select = """
            SELECT action, client, answer FROM answers JOIN actions ON actions.number = action
            WHERE undone_by IS NULL AND picture = ? ORDER BY answers.number"""
        before, unseen = defaultdict(list), defaultdict(list)
        for content_hash in {answer.picture for answer in answers}:
            for action, author, text in connection.execute(select, (content_hash,)):
                before[content_hash].append(self._decoded(text))
                if since is not None and action > since and not (client and author == client):
                    unseen[content_hash].append(before[content_hash][-1])
        new = []
        for answer in answers:
            if not _stands(answer, before[answer.picture]):
                last = next(filter(answer.overlaps, reversed(before[answer.picture])), None)
                if last and last != answer and any(last is other for other in unseen[answer.picture]):
                    raise _conflict(last)
                new.append(answer)
                before[answer.picture].append(answer)
        return new

    def _start_action(self, connection: sqlite3.Connection, client: str) -> tuple[int, str, str]:
        time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        by = self.by or _login_name()
        cursor = connection.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?)", (time, by, client))
        return cursor.lastrowid or 0, time, by

    def _decoded(self, text: str) -> Answer:
        try:
            return _DECODER.decode(text)
        except (msgspec.DecodeError, TypeError) as error:
            raise DamagedError.of(self._database.path, error) from error


def latest(answers: Iterable[Answer]) -> list[Answer]:
    """The last of `answers` to each question, in their order."""
    found: dict[object, Answer] = {}
    for answer in answers:
        found.pop(question := answer.question, None)
        found[question] = answer
    return list(found.values())


def _stands(answer: Answer, before: Sequence[Answer]) -> bool:
    """Whether it was given before, and nothing since can have overruled it. A new note is worth keeping."""
    for other in reversed(before):
        if other == answer:
            return answer.note in ("", other.note)
        if other.overlaps(answer) or _may_overrule(other, answer):
            return False
    return False


def _may_overrule(later: Answer, earlier: Answer) -> bool:
    """Whether an answer to another question, on the same picture, can change what `earlier` decided."""
    subjects = {later.about, earlier.about}
    if subjects == {"concept"}:  # A no on an image is a no on its regions.
        return later.yes != earlier.yes and word_key(later.word) == word_key(earlier.word)
    if subjects == {"tag", "box"}:
        words = [{word_key(each.word), word_key(each.replacement)} - {""} for each in (later, earlier)]
        return not words[0].isdisjoint(words[1])
    return subjects in ({"merge"}, {"caption", "phrase"}, {"duplicate", "exclude"})


def _conflict(other: Answer) -> ConflictError:
    what = " on ".join(filter(None, [other.word and repr(other.word), other.image]))
    return ConflictError(
        f"{other.by or 'Someone'} has answered {what} otherwise since you saw it, so nothing was stored. "
        "Look at it again, and answer if you still disagree."
    )


def _encoded(answer: Answer) -> str:
    """Without the fields that are at their defaults. NumPy's numbers and flags become Python's."""
    given = {name: value for name, value in vars(answer).items() if value != _DEFAULTS[name]}
    return json.dumps(given, ensure_ascii=False, allow_nan=False, default=lambda number: number.item())


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""
