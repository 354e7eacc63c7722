"""The weighings that turn evidence into probabilities, and how a collection teaches them."""

from dataclasses import dataclass, replace
from typing import Self

from bagwise.checking.cases import CANDIDATES
from bagwise.checking.lesson import Lesson
from bagwise.checking.priors import priors, table
from bagwise.checking.reliability import Reliability, Trial
from bagwise.checking.weighing import Weighing
from bagwise.core.parallel import map_on_threads

LEAST_SHARE = 0.01
"""A few faults are too few to count reliably, and a count near zero would hide even the plainest."""


@dataclass(frozen=True, kw_only=True)
class Scales:
    wrong: Weighing
    unseen: Weighing
    """In place of `wrong`, for a word that no other image carries."""
    missing: Weighing
    applies: Weighing
    """Whether a word applies to an image, with no regard to its tags."""
    mismatch: Weighing
    reliability: Reliability

    @classmethod
    def taught(cls, lesson: Lesson, *, words: int) -> Self:
        def trial(kind: str) -> Trial:
            observed, decoys = table(lesson.observed[kind], kind), table(lesson.decoys[kind], kind)
            weighing = priors()[kind].weighing.refitted(observed, decoys)
            if kind == "applies":  # Here the decoys are real tags, in their true proportion.
                weighing = replace(weighing, share=(len(decoys) + 1) / (len(decoys) + len(observed) + 2))
            elif kind != "unseen":
                weighing = weighing.calibrated(observed, decoys)
            return Trial(weighing.score(observed), weighing.score(decoys), weighing)

        trials = dict(zip(lesson.observed, map_on_threads(trial, lesson.observed), strict=True))
        weighings = {kind: each.weighing for kind, each in trials.items()}
        # Text alone is too weak to count the faults by.
        weighings["unseen"] = replace(weighings["unseen"], share=weighings["wrong"].share)
        # A decoy ousts a real tag, which gives it away whatever its word. So a word is tried on its own.
        applies = trials["applies"].weighing
        tags, fakes = (table(side["wrong"], "applies") for side in (lesson.observed, lesson.decoys))
        reliability = Reliability.of(
            Trial(-applies.score(tags), -applies.score(fakes), trials["wrong"].weighing),
            trials["mismatch"],
            claim_words=lesson.claim_words,
            decoy_words=lesson.decoy_words,
            words=words,
        )
        return cls(**weighings, reliability=reliability).at_least(LEAST_SHARE)

    def at_least(self, share: float) -> Self:
        """Taking at least this share of the tags, and of the images, to be faulty."""
        return replace(
            self,
            wrong=self.wrong.at_least(share),
            unseen=self.unseen.at_least(share),
            missing=self.missing.at_least(share / CANDIDATES),
            mismatch=self.mismatch.at_least(share),
        )
