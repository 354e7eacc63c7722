"""Answers and settings: the part of a project that cannot be recomputed."""

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from bagwise.core.answers import Answer, Subject
from bagwise.store.database import Database

MIGRATIONS = (
    # 1: answers and settings. Append new steps; never edit one that was released.
    """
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
    )
    """,
)
COLUMNS = [field.name for field in fields(Answer)]
FLAGS = ("yes", "claimed", "at_random")


class Records:
    """A log of actions, each of one or more answers. Undoing marks an action; nothing is ever deleted."""

    def __init__(self, home: Path) -> None:
        self._database = Database(home / "project.sqlite", MIGRATIONS)

    def add(self, answers: Iterable[Answer]) -> int:
        """Store the answers as one action, all or none, and return its number."""
        insert = f"INSERT INTO answers (action, {', '.join(COLUMNS)}) VALUES (?{', ?' * len(COLUMNS)})"
        with self._database.writing() as connection:
            action = connection.execute("INSERT INTO actions DEFAULT VALUES").lastrowid or 0
            connection.executemany(insert, ((action, *_row(answer)) for answer in answers))
        return action

    def undo(self, action: int) -> None:
        with self._database.writing() as connection:
            connection.execute("UPDATE actions SET undone = 1 WHERE number = ?", (action,))

    def history(self, about: Subject | None = None) -> list[tuple[int, Answer]]:
        """Every answer that was not undone, with its action, oldest first."""
        select = f"""
            SELECT action, {", ".join(COLUMNS)} FROM answers JOIN actions ON actions.number = action
            WHERE NOT undone AND about = coalesce(?, about) ORDER BY answers.number"""
        with self._database.reading() as connection:
            return [(action, _answer(values)) for action, *values in connection.execute(select, (about,))]

    def answers(self, about: Subject | None = None) -> list[Answer]:
        """The latest answer to each question, oldest first."""
        history = self.history(about)
        latest = {answer.question: place for place, (_, answer) in enumerate(history)}
        return [history[place][1] for place in sorted(latest.values())]

    def revision(self) -> int:
        """A number that grows with every action and every undo, by any process."""
        with self._database.reading() as connection:
            return int(connection.execute("SELECT count(*) + total(undone) FROM actions").fetchone()[0])

    def setting(self, name: str, default: Any = None) -> Any:
        with self._database.reading() as connection:
            row = connection.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def remember(self, name: str, value: Any) -> None:
        if value != self.setting(name):
            with self._database.writing() as connection:
                connection.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))


def _row(answer: Answer) -> list[Any]:
    return _flagged(getattr(answer, column) for column in COLUMNS)


def _answer(row: list[Any]) -> Answer:
    return Answer(**dict(zip(COLUMNS, _flagged(row), strict=True)))


def _flagged(row: Iterable[Any]) -> list[Any]:
    """SQLite gives flags back as numbers, and would store NumPy's `False` as a byte, which is true."""
    return [bool(value) if column in FLAGS else value for column, value in zip(COLUMNS, row, strict=True)]
