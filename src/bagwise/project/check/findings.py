"""The result of a check."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from html import escape
from os import PathLike
from typing import Self

import numpy as np

from bagwise.core.arrays import blocks
from bagwise.core.findings import Explanation, Finding, Flag, Kind, WordSummary
from bagwise.formats.findings import write_findings
from bagwise.formats.guard import refuse_overwrite
from bagwise.project.check.explain import explain
from bagwise.project.check.image_rows import duplicate_rows, settle, unusual_rows
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.reasons import image_reason, tag_reason
from bagwise.project.check.rows import FLAGS, KINDS, YES, Ground, Rows, ranked
from bagwise.project.check.summary import Summary, summarise, word_summaries
from bagwise.project.check.tag_rows import (
    Taught,
    judged_words,
    mismatch_rows,
    missing_rows,
    repeats,
    wrong_rows,
)


class Findings:
    """`Finding` records, flagged ones first and worst first. They are made as they are asked for."""

    def __init__(self, outcome: Outcome, rows: Rows, taught: Taught) -> None:
        self.outcome, self.rows, self._taught = outcome, rows, taught

    @classmethod
    def of(cls, outcome: Outcome, taught: Taught) -> Self:
        whole = np.concatenate([mismatch_rows(outcome), unusual_rows(outcome), duplicate_rows(outcome)])
        settle(outcome, whole)
        rows = np.concatenate([wrong_rows(outcome, taught), missing_rows(outcome, taught), whole])
        return cls(outcome, ranked(rows), taught)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Finding]:
        for block in blocks(len(self.rows), 10_000):
            yield from self._records(self.rows[block])

    def worst(self, count: int = 20, *, skip: int = 0) -> list[Finding]:
        return list(self._records(self.rows[skip : skip + count]))

    def highlights(self, count: int) -> list[Finding]:
        """The worst flagged findings, for a person to read.

        A fault is told once, and copies and odd images do not crowd out the findings about tags.
        """
        rows = self.rows[self.rows["flag"] == YES]
        rows = rows[~repeats(self.outcome, rows)]
        minor = (rows["kind"] >= KINDS.index("unusual")) & (rows["ground"] != Ground.LEAK)
        minors = rows[minor][: max(count // 5, count - np.count_nonzero(~minor))]
        return list(self._records(np.concatenate([rows[~minor][: count - len(minors)], minors])))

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
            rows = rows[
                np.isin(rows["kind"], [KINDS.index(k) for k in ([kind] if isinstance(kind, str) else kind)])
            ]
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
        return summarise(self.outcome, self.rows, judged_words(self.outcome, self._taught))

    @cached_property
    def words(self) -> list[WordSummary]:
        """Every word in use, the most often wrong first."""
        return word_summaries(self.outcome, self.rows, judged_words(self.outcome, self._taught))

    def explain(self, finding: Finding) -> Explanation:
        return explain(self.outcome, finding)

    def describe(self, word: str) -> str:
        """What a code means; empty for a plain word."""
        outcome = self.outcome
        return outcome.checked.claims.vocabulary.meaning(word) or outcome.basis.claims.vocabulary.meaning(
            word
        )

    def to_csv(self, path: PathLike[str] | str) -> None:
        """Write every finding, as JSON Lines if the name ends in .jsonl."""
        refuse_overwrite([path], self.outcome.checked.tagging, self.outcome.basis.tagging)
        write_findings(path, self, splits=self.outcome.checked.tagging.splits)

    def to_html(self, path: PathLike[str] | str, *, top: int = 100, title: str = "") -> None:
        """Write the report: one self-contained file, with the evidence for the worst findings."""
        from bagwise.project.check.report import report

        refuse_overwrite([path], self.outcome.checked.tagging, self.outcome.basis.tagging)
        report(self, path, top=top, title=title)

    def __repr__(self) -> str:
        return f"<Findings: {self.summary}>"

    def _repr_html_(self) -> str:
        lines = [
            Finding._fields,
            *(row._replace(probability=round(row.probability, 3)) for row in self.worst(10)),
        ]
        cells = ("".join(f"<td>{escape(str(cell))}</td>" for cell in line) for line in lines)
        return (
            f"<p>{escape(str(self.summary))}</p><table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        )

    def _records(self, rows: Rows) -> Iterator[Finding]:
        outcome = self.outcome
        claims, names, labels = outcome.checked.claims, outcome.checked.collection.names, outcome.labels
        others = len(outcome.basis_survey.points) - (not outcome.has_reference)
        parents = outcome.basis.claims.vocabulary.parents | claims.vocabulary.parents
        hierarchy = {*parents, *parents.values()}

        @cache
        def reason(kind: Kind, flag: Flag, ground: int, lookalikes: int, better: str) -> str:
            shown = self.describe(better) or better if better else ""
            return tag_reason(kind, flag, ground, lookalikes, shown, of=others, cargo=outcome.is_cargo)

        for kind, flag, ground, lookalikes, image, word, spelling, other, probability in rows.tolist():
            kind, flag = KINDS[kind], FLAGS[flag]
            if word >= 0:
                tag = claims.spellings[spelling] if spelling >= 0 else labels[word]
                suggestion = labels[other] if other >= 0 else ""
                why = reason(kind, flag, ground, lookalikes, suggestion if flag == "yes" else "")
                if claims.words[word] in hierarchy:
                    why = f"{why[:-1]} (judged as {claims.words[word]})."
            else:
                twins = outcome.basis.collection.names if ground == Ground.IN_REFERENCE else names
                tag, suggestion = "", twins[other] if other >= 0 else ""
                why = image_reason(
                    kind, flag, ground, reference=outcome.has_reference, cargo=outcome.is_cargo
                )
            yield Finding(kind, names[image], tag, probability, flag, suggestion, why)
