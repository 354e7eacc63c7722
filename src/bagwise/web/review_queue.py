"""Findings as a person works through them: what is answered leaves at once, before the next check."""

from collections.abc import Iterable

import numpy as np

from bagwise.core.arrays import Bools, Ints
from bagwise.core.findings import Finding, Kind
from bagwise.project.check.findings import Findings
from bagwise.project.check.rows import KINDS, YES, Ground, Rows, is_minor
from bagwise.project.check.tag_rows import repeats
from bagwise.project.corrections import Corrections


class ReviewQueue:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.summary, self.words = findings, findings.summary, findings.words
        self.checked = findings.outcome.checked
        self.draws_heat = self.checked.collection.labels(0) is not None
        self._selections: dict[tuple[str | None, bool], Rows] = {}

    def page(
        self, now: Corrections, *, kind: Kind | None, word: str | None, flagged: bool, part: slice
    ) -> tuple[list[Finding], dict[Kind, int]]:
        """A part of the open findings, and how many there are of every kind."""
        rows = self._selection(word, flagged)
        is_open = ~self._answered_since(rows, now)
        counts = np.bincount(rows["kind"][is_open], minlength=len(KINDS)).tolist()
        if kind:
            is_open &= rows["kind"] == KINDS.index(kind)
        shown = Findings(self.findings.outcome, rows[np.flatnonzero(is_open)[part]], {})
        return list(shown), dict(zip(KINDS, counts, strict=True))

    def _selection(self, word: str | None, flagged: bool) -> Rows:
        """Rows that repeat a fault, copies and odd images come last, lest they crowd out the rest."""
        if (rows := self._selections.get((word, flagged))) is None:
            rows = self.findings.where(word=word, flagged="yes" if flagged else None, answered=False).rows
            again, is_flagged = np.zeros(len(rows), bool), rows["flag"] == YES
            again[is_flagged] = repeats(self.findings.outcome, rows[is_flagged])
            rows = self._selections[word, flagged] = rows[np.lexsort((again, is_minor(rows), ~is_flagged))]
        return rows

    def _answered_since(self, rows: Rows, now: Corrections) -> Bools:
        then, collection, column = (
            self.checked.corrections,
            self.checked.collection,
            self.checked.claims.column,
        )

        def among(images: Iterable[str], positions: Ints) -> Bools:
            chosen = np.zeros(len(collection), bool)
            chosen[[collection.position(image) for image in images if image in collection]] = True
            return chosen[positions]

        words = (now.ignored - then.ignored) | {word for word, _ in now.merged.items() - then.merged.items()}
        answered = np.isin(rows["word"], [at for at in map(column, words) if at >= 0])
        verdicts = {pair for pair, _ in now.verdicts.items() - then.verdicts.items()}
        settled = dict(now.settled.items() - then.settled.items())
        touched = among({image for image, _ in (*verdicts, *settled)} | now.excluded, rows["image"])
        decided = {(image, column(word)) for image, word in verdicts}
        for at in np.flatnonzero(touched):
            image, kind = collection.names[rows["image"][at]], KINDS[rows["kind"][at]]
            answered[at] |= (
                image in now.excluded
                or (image, kind) in settled
                or (kind in ("wrong", "missing") and (image, rows["word"][at]) in decided)
                or (kind == "wrong" and settled.get((image, "mismatch"), False))
            )
        # With its twin excluded, a copy is the one that has to stay.
        copies = np.flatnonzero(
            (rows["kind"] == KINDS.index("duplicate")) & (rows["ground"] != Ground.IN_REFERENCE)
        )
        answered[copies] |= among(now.excluded, rows["other"][copies])
        return answered
