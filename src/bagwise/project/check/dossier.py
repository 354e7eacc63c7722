"""A collection with its tags, as a check sees it: the one being checked, or a trusted reference."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from bagwise.checking.docket import Docket
from bagwise.checking.evidence import Knowledge
from bagwise.checking.judge import study
from bagwise.checking.levels import judged_levels, level_of
from bagwise.checking.space import Space
from bagwise.checking.survey import Survey
from bagwise.core.errors import bad_file
from bagwise.core.tags import Tagging, Vocabulary
from bagwise.project.check.claims import Claims
from bagwise.project.check.wording import word_vectors
from bagwise.project.collection import Collection
from bagwise.project.corrections import Corrections
from bagwise.project.workspace import Workspace

MAX_TAGS = 2000
"""On one image. Each is weighed against each of the others."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Dossier:
    collection: Collection
    """Less the images that a person has excluded."""
    tagging: Tagging
    corrections: Corrections
    claims: Claims
    reads_words: bool
    """False for the user's own vectors, with which no model is used."""

    @classmethod
    def of(cls, workspace: Workspace, collection: Collection, *, ignore: Sequence[str]) -> Self:
        tagging, corrections = workspace.tagging, workspace.corrections()
        collection = collection.without(corrections.excluded)
        claims = Claims.of(collection.names, tagging, corrections, ignore=ignore)
        sizes = np.bincount(claims.image, minlength=1)
        if sizes.max() > MAX_TAGS:
            cause = f"it has {sizes.max():,} tags, and `check` takes up to {MAX_TAGS:,} on an image"
            raise bad_file(collection.names[sizes.argmax()], cause=cause, fix="Leave some out with --ignore")
        return cls(
            collection=collection,
            tagging=tagging,
            corrections=corrections,
            claims=claims,
            reads_words=not workspace.records.setting("vectors"),
        )

    def survey(self, space: Space | None = None) -> Survey:
        return Survey.of(self.collection, self.claims.matrix, views=self.claims.views, space=space)

    def levels(self, survey: Survey) -> list[str]:
        """For each word, the deepest entry of its lineage that the images can tell apart."""
        lineages = list(map(self.claims.vocabulary.lineage, self.claims.words))
        return judged_levels(lineages, self.claims.matrix, survey.points, survey.groups)

    def judged_as(self, levels: Sequence[str]) -> Self:
        return replace(self, claims=self.claims.judged_as(levels))

    def in_words_of(self, reference: "Dossier") -> Self:
        """With the reference's words first, and codes at the levels at which the reference judges them."""
        theirs = reference.claims
        ours = self.claims.read_with(_joined(self.claims.vocabulary, theirs.vocabulary))
        their_levels = {
            theirs.vocabulary.canonical(spelling): theirs.words[word]
            for spelling, word in zip(theirs.spellings, theirs.word_of_spelling, strict=True)
        }
        judged, lineage = set(theirs.words), ours.vocabulary.lineage
        levels = [their_levels.get(word) or level_of(lineage(word), judged) for word in ours.words]
        return replace(self, claims=ours.judged_as(levels, after=theirs.words))

    def studied(self, survey: Survey) -> tuple[Knowledge, Docket]:
        """What this collection knows, and its own images ready to be judged."""
        images, claims = self.collection, self.claims
        words = word_vectors(claims, text_width=images.text_width, with_meanings=self.reads_words)
        return study(images, claims.matrix, claims.tagged, words, survey)


def repeatable() -> AbstractContextManager[object]:
    """BLAS sums in another order on another number of threads, which would change the findings' digits."""
    return threadpool_limits(1, user_api="blas")


def _joined(ours: Vocabulary, trusted: Vocabulary) -> Vocabulary:
    """Without a table, each knows only the codes of its own manifests. On meanings, the trusted one wins."""
    return Vocabulary(
        descriptions=ours.descriptions | trusted.descriptions,
        parents=ours.parents | trusted.parents,
        codes=trusted.codes | ours.codes,
        notes=ours.notes | trusted.notes,
    )
