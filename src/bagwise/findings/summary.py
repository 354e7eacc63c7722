"""A check in a few numbers, and word by word. The views of one consignment count once."""

from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.findings import Kind, WordSummary
from bagwise.core.words import counted
from bagwise.findings.kinds import KINDS, TERMS, Domain, domain_of
from bagwise.findings.rows import KIND_NAMES, UNSURE, YES, Cause, Rows, is_kind, is_same_fault
from bagwise.findings.scored import Scored


@dataclass(frozen=True, kw_only=True)
class Summary:
    images: int
    untagged: int
    tags: int
    """Captions count as tags."""
    judged_tags: int
    expected_wrong: float
    """The sum of the judged tags' probabilities of being wrong."""
    unjudged_words: int
    flagged: dict[Kind, int]
    """For each kind that was asked for."""
    conflicts: int
    domain: Domain

    @property
    def cargo(self) -> bool:
        return self.domain == "cargo"

    def __str__(self) -> str:
        sentences = [self._on_tags(), self._on_flags()]
        if self.untagged and self.tags:
            count = self.untagged
            sentences.append(
                {
                    "photos": f"Words are suggested for {counted(count, 'untagged image')}",
                    "cargo": f"There is no manifest for {counted(count, 'scan')}",
                    "captions": f"There is no caption for {counted(count, 'image')}",
                }[self.domain]
            )
        if self.conflicts:
            sentences.append(f"Edits of the tag file conflict with {counted(self.conflicts, 'answer')}")
        return ". ".join(sentences) + "."

    def _on_tags(self) -> str:
        terms = TERMS[self.domain]
        if not self.tags:
            return f"{counted(self.images, 'image')}, and no tags to check"
        if not self.judged_tags:
            return f"None of the {counted(self.tags, terms.tag)} can be judged"
        estimate = int(float(f"{self.expected_wrong:.2g}") + 0.5)
        amount = f"About {estimate:,}" if estimate else "None"
        text = (
            f"{amount} of {counted(self.judged_tags, terms.tag)} {'look' if estimate > 1 else 'looks'} wrong"
        )
        if self.tags > self.judged_tags:
            more = counted(self.tags - self.judged_tags, f"more {terms.tag}")
            words = f"{counted(self.unjudged_words, terms.word)} ({more})" if self.unjudged_words else more
            text += f"; {words} cannot be judged"
        return text

    def _on_flags(self) -> str:
        nouns = {kind: KINDS[kind].wording(self.domain).noun for kind in self.flagged}
        if flagged := [counted(count, nouns[kind]) for kind, count in self.flagged.items() if count]:
            return f"Flagged: {', '.join(flagged)}"
        return (
            "Nothing is flagged"
            if len(nouns) == len(KINDS)
            else f"No {' or '.join(nouns.values())} is flagged"
        )


def summarise(result: Scored, rows: Rows, *, kinds: tuple[Kind, ...]) -> Summary:
    rows, checked = rows[~rows["other_view"]], result.checked
    tags = rows[is_kind(rows, "wrong")]
    unsure = tags["flag"] == UNSURE
    is_counted = rows["flag"] == YES
    if checked.tagging.consignments and kinds == KIND_NAMES:  # An inspector counts faults, not rows.
        is_counted &= ~is_same_fault(rows)
    flagged = np.bincount(rows["kind"][is_counted], minlength=len(KINDS)).tolist()
    captioned = [checked.collection.position(n) for n in checked.tagging.captions if n in checked.collection]
    return Summary(
        images=len(checked.claims.tagged),
        untagged=len(np.setdiff1d(np.flatnonzero(~checked.claims.tagged), captioned)),
        tags=len(tags),
        judged_tags=int((~unsure).sum()),
        expected_wrong=float(tags["probability"][~unsure].sum()),
        unjudged_words=len(np.unique(tags["word"][unsure & (tags["word"] >= 0)])),
        flagged={kind: count for kind, count in zip(KIND_NAMES, flagged, strict=True) if kind in kinds},
        conflicts=int((rows["cause"] == Cause.CONFLICT).sum()),
        domain=domain_of(checked.tagging),
    )


def word_summaries(result: Scored, rows: Rows, judged: Bools) -> list[WordSummary]:
    claims = result.checked.claims
    tags = rows[is_kind(rows, "wrong") & ~rows["other_view"] & (rows["listed"] < 0)]
    counts, flagged, expected = (
        np.bincount(tags["word"], weights, minlength=len(claims.words))
        for weights in (None, tags["flag"] == YES, tags["probability"])
    )
    summaries = [
        WordSummary(
            word=result.labels[word],
            description=claims.vocabulary.meaning(result.labels[word]),
            count=int(counts[word]),
            separation=float(result.reliability.of_words[word]) if result.grounded[word] else 0.5,
            judged=bool(judged[word]),
            flagged=int(flagged[word]),
            expected_wrong=float(expected[word]),
        )
        for word in np.flatnonzero(counts)
    ]
    return sorted(summaries, key=lambda summary: (-summary.flagged, -summary.expected_wrong * summary.judged))
