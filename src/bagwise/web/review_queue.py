"""Findings as a person works through them: what is answered leaves at once, before the next check."""

from functools import cache, lru_cache

from bagwise.core.findings import Finding
from bagwise.project.check.findings import Findings
from bagwise.project.corrections import Corrections
from bagwise.project.workspace import Workspace

SELECTIONS_KEPT = 16
"""Enough for the filters of a few tabs."""


class ReviewQueue:
    def __init__(self, workspace: Workspace, findings: Findings, revision: int) -> None:
        """The check knew the answers up to the log's `revision`."""
        self.findings, self.summary, self.words = findings, findings.summary, findings.words
        self.consignments = {each.consignment: each for each in findings.consignments}
        self.checked = findings.result.checked
        self.draws_heat = self.checked.collection.labels(0) is not None
        self._workspace, self._revision = workspace, revision
        self._answered: tuple[Corrections | None, set[str]] = None, set()
        self._selection = lru_cache(SELECTIONS_KEPT)(self._select)
        self._members = cache(self._find_members)

    def open(
        self, now: Corrections, *, flagged: bool, word: str | None = None, consignment: str | None = None
    ) -> Findings:
        """Those that no answer settles, in the order to work through."""
        then = self.checked.corrections
        words = (now.ignored - then.ignored) | {old for old, _ in now.merged.items() - then.merged.items()}
        images = self._answered_since(now) | (now.excluded - then.excluded)

        def is_settled(finding: Finding) -> bool:
            members = self._members(finding.tag, finding.suggestion) if finding.finding == "confusion" else ()
            likely = [member for member in members if member.flagged == "yes"]
            return now.settles(finding) or (bool(likely) and all(map(now.settles, likely)))

        return self._selection(flagged, word, consignment).without(is_settled, images=images, words=words)

    def members(self, now: Corrections, word: str, meant: str) -> list[Finding]:
        """The open findings that a pattern sums up, the flagged ones first."""
        members = (member for member in self._members(word, meant) if not now.settles(member))
        return sorted(members, key=lambda member: member.flagged != "yes")

    def _find_members(self, word: str, meant: str) -> tuple[Finding, ...]:
        """A pattern of an earlier check may be gone."""
        own = (
            each
            for each in self.findings.where(kind="confusion")
            if (each.tag, each.suggestion) == (word, meant)
        )
        return next((self.findings.explain(pattern).members for pattern in own), ())

    def _select(self, flagged: bool, word: str | None, consignment: str | None) -> Findings:
        chosen = self.findings.where(word=word, flagged="yes" if flagged else None, answered=False)
        if consignment is not None:
            known = self.consignments.get(consignment)
            chosen = chosen.where(image=set(known.scans if known else ()))
        return chosen.for_review()

    def _answered_since(self, now: Corrections) -> set[str]:
        last, images = self._answered
        if last is not now:
            history, hashes = self._workspace.answer_log.history(), self.checked.collection.hash_by_name
            recent = {answer.picture for action, answer in history if action > self._revision}
            images = {image for image in now.touched if hashes.get(image) in recent}
            self._answered = now, images
        return images
