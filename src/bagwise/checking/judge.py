"""The default check: learn from a collection, then score its own images or new ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagwise.checking.cases import Tables
from bagwise.checking.detectors import Detectors
from bagwise.checking.docket import Docket
from bagwise.checking.evidence import Knowledge
from bagwise.checking.inputs import Images, TagMatrix, Words
from bagwise.checking.lesson import Lesson
from bagwise.checking.lexicon import Lexicon
from bagwise.checking.priors import table
from bagwise.checking.scales import Scales
from bagwise.checking.scores import MISSING_PER_IMAGE, Scores, best_per_image
from bagwise.checking.survey import Survey
from bagwise.checking.witnesses import Witnesses
from bagwise.core.arrays import Bools, Ints, spread
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress

LESSON_TAGS = 20_000
"""The weights are taught on a sample of images with about this many tags, and twice as many decoys."""
WORTH_SUGGESTING = 0.2


@dataclass(frozen=True)
class Judge:
    known: Knowledge
    scales: Scales

    @classmethod
    def taught(cls, known: Knowledge, docket: Docket) -> Self:
        return cls(known, Scales.taught(lesson(known, docket), words=docket.tags.shape[1]))

    @classmethod
    def taught_and_scores(cls, known: Knowledge, docket: Docket) -> tuple[Self, Scores]:
        """The same judge, and its scores. Evidence that the lesson gathered is not gathered again."""
        lessons, tables = zip(*_lessons(known, docket), strict=True)
        judge = cls(known, Scales.taught(Lesson.joined(lessons), words=docket.tags.shape[1]))
        if sum(len(block.sets["size"]) for block in tables) < len(docket.own):
            return judge, judge.score(docket)
        scores = (judge._score(block, np.ones(len(block.sets["size"]), bool)) for block in tables)
        return judge, Scores.joined(list(scores))

    def knowing(self, words: Words) -> Self:
        """The same judge, for a vocabulary that goes on with words that no witness carries."""
        extra = len(words.looks) - len(self.known.agreement)
        if not extra:
            return self
        witnesses, lexicon = self.known.witnesses.widened(extra), self.known.lexicon.extended(words)
        detectors, agreement = self.known.detectors.widened(extra), np.pad(self.known.agreement, (0, extra))
        known = Knowledge(witnesses, detectors, lexicon, agreement)
        return type(self)(known, replace(self.scales, reliability=self.scales.reliability.widened(extra)))

    def score(self, docket: Docket) -> Scores:
        def of(rows: Ints) -> Scores:
            return self._score(docket.cases(self.known, rows).tables, docket.tagged[rows])

        blocks = docket.in_blocks(np.arange(len(docket.own)))
        return Scores.joined(list(progress(map_on_threads(of, blocks), "Checking", total=len(blocks))))

    def _score(self, cases: Tables, tagged: Bools) -> Scores:
        claims, candidates, scales = cases.claims, cases.candidates, self.scales
        applies = scales.applies.probability(table(candidates.alone, "applies"))
        missing = scales.missing.probability(table(candidates.figures, "missing"))
        missing = np.where(tagged[candidates.image], missing, applies)
        listed = best_per_image(candidates.image, missing, len(tagged), MISSING_PER_IMAGE)

        # A position of −1 reads the value appended here.
        words, applies = np.append(candidates.word, -1), np.append(applies, 0)
        rival = best_per_image(candidates.image, applies[:-1], len(tagged), 1)[claims.image, 0]
        to_beat = np.maximum(scales.applies.probability(table(claims.alone, "applies")), WORTH_SUGGESTING)
        return Scores(
            wrong=np.where(
                claims.seen,
                scales.wrong.probability(table(claims.figures, "wrong")),
                scales.unseen.probability(table(claims.as_if_unseen, "unseen")),
            ),
            lookalikes=claims.lookalikes,
            better=np.where(applies[rival] > to_beat, words[rival], -1),
            missing_words=words[listed],
            missing=np.append(missing, 0)[listed],
            missing_lookalikes=np.append(candidates.lookalikes, 0)[listed],
            mismatch=scales.mismatch.probability(table(cases.sets, "mismatch")),
        )


def study(
    images: Images, tags: TagMatrix, tagged: Bools, words: Words, survey: Survey
) -> tuple[Knowledge, Docket]:
    """What a collection with at least one tag knows, and its own images ready to be judged."""
    witnesses = Witnesses.of(survey.points, tags, np.flatnonzero(tagged), survey.groups)
    lexicon = Lexicon.of(words, images)
    members = np.bincount(survey.groups, tagged)[survey.groups]
    agreement = lexicon.agreement(images, tags, (1 / np.maximum(members, 1)).astype(np.float32))
    detectors = Detectors.of(images, witnesses, lexicon.contrasts)
    known = Knowledge(witnesses, detectors, lexicon, agreement.astype(np.float32))
    return known, Docket.of(images, tags, tagged, survey.points, witnesses.of_image, witnesses)


def lesson(known: Knowledge, docket: Docket) -> Lesson:
    """The cases and decoys of a sample of the tagged images."""
    return Lesson.joined([block for block, _ in _lessons(known, docket)])


def _lessons(known: Knowledge, docket: Docket) -> Iterator[tuple[Lesson, Tables]]:
    tagged = np.flatnonzero(docket.tagged)
    everyone = docket.tags[tagged]
    rows = tagged[spread(len(tagged), LESSON_TAGS * len(tagged) // everyone.nnz + 1)]
    each = int(np.clip(2 * LESSON_TAGS // everyone.nnz, 2, 10))

    def of(rows: Ints) -> tuple[Lesson, Tables]:
        cases, rng = docket.cases(known, rows), np.random.default_rng(rows[0])
        return Lesson.of(cases, everyone, tagged=docket.tagged[rows], each=each, rng=rng), cases.tables

    return map_on_threads(of, docket.in_blocks(rows))
