"""A collection with its tags, as a check sees it: the one being checked, or a trusted reference."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagwise.checking.backoff import judged_levels, level_of
from bagwise.checking.checker import TagChecker
from bagwise.checking.duplicates import NeighbourGraph
from bagwise.checking.embedding import Projection
from bagwise.checking.feedback import Verdicts
from bagwise.checking.words import Hierarchy, Words
from bagwise.core.arrays import Floats
from bagwise.core.errors import bad_file
from bagwise.core.parallel import one_blas_thread
from bagwise.core.tags import Tagging, Vocabulary
from bagwise.findings.claims import Claims
from bagwise.project.collection import Collection
from bagwise.project.corrections import Corrections
from bagwise.project.texts import look_vectors, meaning_vectors
from bagwise.project.workspace import Workspace
from bagwise.words.concrete import is_concrete

MAX_TAGS = 2000
"""On one image. Each is weighed against each of the others."""
READABLE = re.compile(r"[a-z]{3}|^[a-z]{2}$", re.IGNORECASE)
"""The text models know English. To them a number, or a word in another script, is noise."""
MEANING_WIDTH = 384
"""Of `meaning_vectors`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TaggedCollection:
    collection: Collection
    """Less the images that a person has excluded."""
    tagging: Tagging
    corrections: Corrections
    claims: Claims

    @classmethod
    def of(cls, workspace: Workspace, collection: Collection, *, ignore: Sequence[str]) -> Self:
        tagging, corrections = workspace.tagging, workspace.corrections()
        collection = collection.without(corrections.excluded)
        claims = Claims.of(collection.names, tagging, corrections, ignore=ignore)
        sizes = np.bincount(claims.image, minlength=1)
        if sizes.max() > MAX_TAGS:
            cause = f"it has {sizes.max():,} tags, and `check` takes up to {MAX_TAGS:,} on an image"
            raise bad_file(collection.names[sizes.argmax()], cause=cause, fix="Leave some out with --ignore")
        return cls(collection=collection, tagging=tagging, corrections=corrections, claims=claims)

    def graph(self, projection: Projection | None = None) -> NeighbourGraph:
        claims = self.claims
        with one_blas_thread():
            return NeighbourGraph.of(self.collection, claims.matrix, claims.views, projection)

    def levels(self, graph: NeighbourGraph) -> list[str]:
        """For each word, the deepest entry of its lineage that the images can tell apart."""
        lineages = list(map(self.claims.vocabulary.lineage, self.claims.words))
        with one_blas_thread():
            return judged_levels(lineages, self.claims.matrix, graph.points, graph.groups)

    def judged_as(self, levels: Sequence[str]) -> Self:
        return replace(self, claims=self.claims.judged_as(levels))

    def in_words_of(self, reference: Self) -> Self:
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

    def words(self, known: Words | None = None) -> Words:
        """A row per word. Those of the first words may be `known` already."""
        claims, encoder = self.claims, self.collection.encoder
        phrases = claims.phrases[len(known.looks) if known else 0 :]
        looks = _vectors(phrases, look_vectors, encoder.text_width)
        meanings = _vectors(phrases, meaning_vectors, 0 if encoder.is_external else MEANING_WIDTH)
        if known:
            looks, meanings = np.vstack([known.looks, looks]), np.vstack([known.meanings, meanings])
        return Words(
            looks=looks,
            meanings=meanings,
            hierarchy=Hierarchy.of(claims.words, claims.vocabulary),
            concrete=is_concrete(looks, look_vectors) if looks.any() and not known else None,
        )

    def verdicts(self) -> Verdicts | None:
        """What a person has said about the source's tags, if anything."""
        claims, said = self.claims, self.corrections.verdicts
        verdicts = {
            (self.collection.position(name), claims.column(tag)): said.get(
                (name, claims.vocabulary.canonical(tag))
            )
            for name in {name for name, _ in said if name in self.collection}
            for tag in self.tagging.tag_sets.get(name, ())
        }
        return Verdicts.of({tag: each for tag, each in verdicts.items() if tag[1] >= 0}, len(claims.words))

    def fit(
        self, checker: TagChecker, graph: NeighbourGraph, probabilities: Floats | None = None
    ) -> TagChecker:
        settled = self.corrections.settled.items()
        dismissed = [word for (word, kind), is_right in settled if kind == "confusion" and not is_right]
        return checker.fit(
            self.collection,
            self.claims.matrix,
            word_vectors=self.words(),
            probabilities=probabilities,
            tagged=self.claims.tagged,
            graph=graph,
            verdicts=self.verdicts(),
            dismissed=[self.claims.column(word) for word in dismissed],
        )


def _vectors(phrases: Sequence[str], encode: Callable[[Sequence[str]], Floats], width: int) -> Floats:
    vectors = np.zeros((len(phrases), width), np.float32)
    rows = [row for row, phrase in enumerate(phrases) if READABLE.search(phrase)]
    if width and rows:
        vectors[rows] = encode([phrases[row] for row in rows])
    return vectors


def _joined(ours: Vocabulary, trusted: Vocabulary) -> Vocabulary:
    """Without a table, each knows only the codes of its own manifests. On meanings, the trusted one wins."""
    return Vocabulary(
        descriptions=ours.descriptions | trusted.descriptions,
        parents=ours.parents | trusted.parents,
        codes=trusted.codes | ours.codes,
        notes=ours.notes | trusted.notes,
    )
