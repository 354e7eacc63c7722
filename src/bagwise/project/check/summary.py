"""A check in a few numbers, and word by word. The views of one consignment count once."""

from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.findings import Kind, WordSummary
from bagwise.core.words import counted
from bagwise.project.check.consignments import other_views
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.rows import KINDS, UNSURE, YES, Ground, Rows, is_kind

NOUNS = {
    "wrong": "wrong tag",
    "missing": "missing tag",
    "mismatch": "mismatched tag set",
    "unusual": "unusual image",
    "duplicate": "duplicate",
}
CARGO_NOUNS = NOUNS | {
    "wrong": "false item",
    "missing": "undeclared item",
    "mismatch": "mismatched manifest",
    "unusual": "unusual scan",
}


@dataclass(frozen=True, kw_only=True)
class Summary:
    images: int
    untagged: int
    tags: int
    judged_tags: int
    expected_wrong: float
    """The sum of the judged tags' probabilities of being wrong."""
    unjudged_words: int
    flagged: dict[Kind, int]
    conflicts: int
    cargo: bool

    def __str__(self) -> str:
        sentences = [self._on_tags(), self._on_flags()]
        if self.untagged and self.tags and self.cargo:
            sentences.append(f"There is no manifest for {counted(self.untagged, 'scan')}")
        elif self.untagged and self.tags:
            sentences.append(f"Words are suggested for {counted(self.untagged, 'untagged image')}")
        if self.conflicts:
            sentences.append(f"Edits of the tag file conflict with {counted(self.conflicts, 'answer')}")
        return ". ".join(sentences) + "."

    def _on_tags(self) -> str:
        tag = "declared item" if self.cargo else "tag"
        if not self.tags:
            return f"{counted(self.images, 'image')}, and no tags to check"
        if not self.judged_tags:
            return f"None of the {counted(self.tags, tag)} can be judged"
        estimate = int(float(f"{self.expected_wrong:.2g}") + 0.5)
        amount = f"About {estimate:,}" if estimate else "None"
        text = f"{amount} of {counted(self.judged_tags, tag)} {'look' if estimate > 1 else 'looks'} wrong"
        if self.unjudged_words:
            words = counted(self.unjudged_words, "code" if self.cargo else "word")
            text += f"; {words} ({counted(self.tags - self.judged_tags, f'more {tag}')}) cannot be judged"
        return text

    def _on_flags(self) -> str:
        nouns = CARGO_NOUNS if self.cargo else NOUNS
        flagged = [counted(count, nouns[kind]) for kind, count in self.flagged.items() if count]
        return f"Flagged: {', '.join(flagged)}" if flagged else "Nothing is flagged"


def summarise(outcome: Outcome, rows: Rows) -> Summary:
    rows, tagged = _once(outcome, rows), outcome.checked.claims.tagged
    tags = rows[is_kind(rows, "wrong")]
    unsure = tags["flag"] == UNSURE
    flagged = np.bincount(rows["kind"][rows["flag"] == YES], minlength=len(KINDS))
    return Summary(
        images=len(tagged),
        untagged=int((~tagged).sum()),
        tags=len(tags),
        judged_tags=int((~unsure).sum()),
        expected_wrong=float(tags["probability"][~unsure].sum()),
        unjudged_words=len(np.unique(tags["word"][unsure])),
        flagged=dict(zip(KINDS, flagged.tolist(), strict=True)),
        conflicts=int((rows["ground"] == Ground.CONFLICT).sum()),
        cargo=outcome.is_cargo,
    )


def word_summaries(outcome: Outcome, rows: Rows, judged: Bools) -> list[WordSummary]:
    claims, tags = outcome.checked.claims, _once(outcome, rows[is_kind(rows, "wrong")])
    counts, flagged, expected = (
        np.bincount(tags["word"], weights, minlength=len(claims.words))
        for weights in (None, tags["flag"] == YES, tags["probability"])
    )
    summaries = [
        WordSummary(
            word=outcome.labels[word],
            description=claims.vocabulary.meaning(outcome.labels[word]),
            count=int(counts[word]),
            separation=float(outcome.reliability.of_words[word]) if outcome.grounded[word] else 0.5,
            judged=bool(judged[word]),
            flagged=int(flagged[word]),
            expected_wrong=float(expected[word]),
        )
        for word in np.flatnonzero(counts)
    ]
    return sorted(summaries, key=lambda summary: (-summary.flagged, -summary.expected_wrong * summary.judged))


def _once(outcome: Outcome, rows: Rows) -> Rows:
    return rows[~other_views(outcome, rows)] if outcome.is_cargo else rows
