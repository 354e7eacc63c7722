"""The result of a check."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from html import escape
from itertools import chain
from os import PathLike
from typing import Self

import numpy as np

from bagwise.core.arrays import blocks
from bagwise.core.findings import Explanation, Finding, Flag, Kind, WordSummary
from bagwise.formats.findings import write_findings
from bagwise.formats.guard import refuse_overwrite
from bagwise.project.check.concepts import Taught, judged_words
from bagwise.project.check.explain import explain
from bagwise.project.check.image_rows import duplicate_rows, settle, unusual_rows
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.rows import FLAGS, YES, Ground, Rows, is_kind, is_minor, ranked
from bagwise.project.check.spelled import spelled_out
from bagwise.project.check.summary import Summary, summarise, word_summaries
from bagwise.project.check.tag_rows import mismatch_rows, missing_rows, repeats, wrong_rows

ROWS_PER_BLOCK = 50_000


class Findings:
    """`Finding` records, flagged ones first and worst first. They are made as they are asked for."""

    def __init__(self, outcome: Outcome, rows: Rows, taught: Taught) -> None:
        self.outcome, self.rows, self._taught = outcome, rows, taught

    @classmethod
    def of(cls, outcome: Outcome, taught: Taught) -> Self:
        about_words = [wrong_rows(outcome, taught), missing_rows(outcome, taught)]
        about_images = np.concatenate(
            [mismatch_rows(outcome), unusual_rows(outcome), duplicate_rows(outcome)]
        )
        settle(outcome, about_images)
        return cls(outcome, ranked(np.concatenate([*about_words, about_images])), taught)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Finding]:
        parts = (self.rows[block] for block in blocks(len(self.rows), ROWS_PER_BLOCK))
        return chain.from_iterable(spelled_out(self.outcome, rows) for rows in parts)

    def worst(self, count: int = 20, *, skip: int = 0) -> list[Finding]:
        return list(spelled_out(self.outcome, self.rows[skip : skip + count]))

    def highlights(self, count: int) -> list[Finding]:
        """The worst flagged findings, for a person to read.

        A fault is told once. Copies and odd images get a fifth of the room, or what the others leave.
        """
        rows = self.rows[self.rows["flag"] == YES]
        rows = rows[~repeats(self.outcome, rows)]
        major, minor = rows[~is_minor(rows)], rows[is_minor(rows)]
        minor = minor[: max(count // 5, count - len(major))]
        return list(spelled_out(self.outcome, np.concatenate([major[: count - len(minor)], minor])))

    def where(
        self,
        *,
        kind: Kind | Sequence[Kind] | None = None,
        flagged: Flag | None = None,
        word: str | None = None,
        image: str | None = None,
        answered: bool | None = None,
    ) -> Self:
        """Those findings that meet every condition given."""
        rows, checked = self.rows, self.outcome.checked
        if kind is not None:
            rows = rows[is_kind(rows, kind) if isinstance(kind, str) else is_kind(rows, *kind)]
        if flagged is not None:
            rows = rows[rows["flag"] == FLAGS.index(flagged)]
        if word is not None:
            rows = rows[(rows["word"] == checked.claims.column(word)) & (rows["word"] >= 0)]
        if image is not None:
            rows = rows[rows["image"] == checked.collection.position(image)]
        if answered is not None:
            rows = rows[(rows["ground"] == Ground.ANSWERED) == answered]
        return type(self)(self.outcome, rows, self._taught)

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.outcome, self.rows)

    @cached_property
    def words(self) -> list[WordSummary]:
        """Every word in use, the most often wrong first."""
        return word_summaries(self.outcome, self.rows, judged_words(self.outcome, self._taught))

    def explain(self, finding: Finding) -> Explanation:
        return explain(self.outcome, finding)

    def describe(self, word: str) -> str:
        """What a code means; empty for a plain word."""
        return self.outcome.checked.claims.vocabulary.meaning(word)

    def to_csv(self, path: PathLike[str] | str) -> None:
        """Write every finding, as JSON Lines if the name ends in .jsonl."""
        self._refuse_source(path)
        write_findings(path, self, splits=self.outcome.checked.tagging.splits)

    def to_html(self, path: PathLike[str] | str, *, top: int = 100, title: str = "") -> None:
        """Write the report: one self-contained file, with the evidence for the worst findings."""
        from bagwise.project.check.report import report

        self._refuse_source(path)
        report(self, path, top=top, title=title)

    def __repr__(self) -> str:
        return f"<Findings: {self.summary}>"

    def _repr_html_(self) -> str:
        rounded = [row._replace(probability=round(row.probability, 3)) for row in self.worst(10)]
        lines = "".join(map(_html_row, [Finding._fields, *rounded]))
        return f"<p>{escape(str(self.summary))}</p><table>{lines}</table>"

    def _refuse_source(self, path: PathLike[str] | str) -> None:
        refuse_overwrite([path], self.outcome.checked.tagging, self.outcome.basis.tagging)


def _html_row(cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in cells) + "</tr>"
