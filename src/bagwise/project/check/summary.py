"""A check in a few numbers, and word by word."""

from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Bools
from bagwise.core.findings import Kind, WordSummary
from bagwise.core.words import counted
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.rows import KINDS, UNSURE, YES, Ground, Rows

NOUNS = {
    "wrong": "wrong tag",
    "missing": "missing tag",
    "mismatch": "mismatched tag set",
    "unusual": "unusual image",
    "duplicate": "duplicate",
}
CARGO_NOUNS = NOUNS | {"wrong": "false item", "missing": "undeclared item", "mismatch": "mismatched manifest"}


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
        nouns, tag = (CARGO_NOUNS, "declared item") if self.cargo else (NOUNS, "tag")
        first = f"{counted(self.images, 'image')}, and no tags to check"
        if self.judged_tags:
            estimate = round(float(f"{self.expected_wrong:.2g}"))
            looks = "looks" if estimate <= 1 else "look"
            first = f"{f'About {estimate:,}' if estimate else 'None'} of {counted(self.judged_tags, tag)} {looks} wrong"
        elif self.tags:
            first = f"None of the {counted(self.tags, tag)} can be judged"
        if self.unjudged_words and self.judged_tags:
            unjudged = counted(self.tags - self.judged_tags, f"more {tag}")
            first += f"; {counted(self.unjudged_words, 'word')} ({unjudged}) cannot be judged"
        flagged = ", ".join(counted(count, nouns[kind]) for kind, count in self.flagged.items() if count)
        sentences = [first, f"Flagged: {flagged}" if flagged else "Nothing is flagged"]
        if self.untagged and self.tags:
            sentences.append(f"Words are suggested for {counted(self.untagged, 'untagged image')}")
        if self.conflicts:
            sentences.append(f"Edits of the tag file conflict with {counted(self.conflicts, 'answer')}")
        return ". ".join(sentences) + "."


def summarise(outcome: Outcome, rows: Rows, judged: Bools) -> Summary:
    claims, wrong = outcome.checked.claims, rows[rows["kind"] == KINDS.index("wrong")]
    sure = wrong["flag"] != UNSURE
    counts = np.bincount(rows["kind"][rows["flag"] == YES], minlength=len(KINDS))
    return Summary(
        images=len(claims.tagged),
        untagged=int((~claims.tagged).sum()),
        tags=len(wrong),
        judged_tags=int(sure.sum()),
        expected_wrong=float(wrong["probability"][sure].sum()),
        unjudged_words=int((~judged[np.unique(wrong["word"])]).sum()),
        flagged=dict(zip(KINDS, counts.tolist(), strict=True)),
        conflicts=int((rows["ground"] == Ground.CONFLICT).sum()),
        cargo=outcome.is_cargo,
    )


def word_summaries(outcome: Outcome, rows: Rows, judged: Bools) -> list[WordSummary]:
    claims, wrong = outcome.checked.claims, rows[rows["kind"] == KINDS.index("wrong")]
    counts, flagged, expected = (
        np.bincount(wrong["word"], weights, minlength=len(claims.words))
        for weights in (None, wrong["flag"] == YES, wrong["probability"])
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
