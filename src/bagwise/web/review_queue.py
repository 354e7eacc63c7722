"""Findings as a person works through them: what is answered leaves at once, before the next check."""

from bagwise.core.findings import Finding, Kind
from bagwise.project.check.findings import Findings
from bagwise.project.corrections import Corrections


class ReviewQueue:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.summary, self.words = findings, findings.summary, findings.words
        self.checked = findings.result.checked
        self.draws_heat = self.checked.collection.labels(0) is not None
        self._selections: dict[tuple[str | None, bool], Findings] = {}

    def page(
        self, now: Corrections, *, kind: Kind | None, word: str | None, flagged: bool, part: slice
    ) -> tuple[list[Finding], dict[Kind, int]]:
        """A part of the open findings, and how many there are of every kind."""
        if (chosen := self._selections.get((word, flagged))) is None:
            chosen = self.findings.where(word=word, flagged="yes" if flagged else None, answered=False)
            chosen = self._selections[word, flagged] = chosen.for_review()
        still_open = self._still_open(chosen, now)
        return still_open.where(kind=kind).worst(part.stop - part.start, skip=part.start), still_open.counts()

    def _still_open(self, findings: Findings, now: Corrections) -> Findings:
        then, column = self.checked.corrections, self.checked.claims.column
        words = (now.ignored - then.ignored) | {word for word, _ in now.merged.items() - then.merged.items()}
        decided = {(image, column(word)) for (image, word), _ in now.verdicts.items() - then.verdicts.items()}
        settled = dict(now.settled.items() - then.settled.items())

        def is_answered(finding: Finding) -> bool:
            kind, image = finding.finding, finding.image
            return (
                image in now.excluded
                or (image, kind) in settled
                or (kind in ("wrong", "missing") and (image, column(finding.tag)) in decided)
                or (kind == "wrong" and settled.get((image, "mismatch"), False))
                # With its twin excluded, a copy is the one that has to stay.
                or (kind == "duplicate" and finding.suggestion in now.excluded)
            )

        images = {image for image, _ in (*decided, *settled)} | now.excluded
        return findings.without(is_answered, images=images, words=words)
