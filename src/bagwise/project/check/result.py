"""Running the default check: on a collection by itself, or on new images against a reference."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bagwise.checking.checker import TagChecker
from bagwise.checking.classifier import JUDGEABLE, Reliability
from bagwise.checking.duplicates import NEAREST, WORTH_A_LOOK, Copies, NeighbourGraph, similarity_as_copies
from bagwise.checking.embedding import Neighbours, Projection
from bagwise.checking.scores import Scores
from bagwise.core.arrays import Bools, Floats
from bagwise.core.encoded import widths
from bagwise.core.errors import InputError
from bagwise.formats.probabilities import Probabilities
from bagwise.project.check.reference import ReferenceFit
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.collection import Collection


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckResult:
    checked: TaggedCollection
    graph: NeighbourGraph
    basis: TaggedCollection
    """What the images were compared with: the reference, or themselves."""
    basis_graph: NeighbourGraph
    near: Neighbours
    """Each checked image's nearest images of the basis."""
    scores: Scores
    reliability: Reliability
    grounded: Bools
    """Per word: whether there is anything to judge it by, in other images or in its text."""
    checker: TagChecker | None = None
    """What the default check has learnt."""
    reused: Copies | None = None
    """The checked images that are copies of the reference's."""

    @property
    def has_reference(self) -> bool:
        return self.basis is not self.checked

    @property
    def is_cargo(self) -> bool:
        return bool(self.checked.tagging.consignments)

    @cached_property
    def judged(self) -> Bools:
        """Per word: whether the check can judge it, with no taught concept to help."""
        return (self.reliability.of_words >= JUDGEABLE) & self.grounded

    @cached_property
    def labels(self) -> list[str]:
        """How each word is spelled where it is suggested: as in the tags, else as in the reference."""
        ours, theirs = self.checked.claims, self.basis.claims
        labels = theirs.labels + ours.labels[len(theirs.words) :]
        canonical = ours.vocabulary.canonical
        for word in np.unique(ours.word_of_spelling):
            if canonical(ours.labels[word]) == canonical(labels[word]):
                labels[word] = ours.labels[word]
        return labels


def on_its_own(tagged: TaggedCollection, probabilities: Probabilities | None = None) -> CheckResult:
    graph = tagged.graph()
    tagged = tagged.judged_as(tagged.levels(graph))
    without_words = CheckResult(
        checked=tagged,
        graph=graph,
        basis=tagged,
        basis_graph=graph,
        near=graph.near,
        scores=Scores.empty(len(tagged.collection)),
        reliability=Reliability(np.empty(0), 0, 0),
        grounded=np.empty(0, bool),
    )
    if not tagged.claims.words:
        return without_words
    checker = tagged.fit(TagChecker(), graph, _by_word(probabilities, tagged) if probabilities else None)
    return replace(
        without_words,
        scores=checker.scores_,
        reliability=checker.reliability_,
        grounded=checker.grounded(),
        checker=checker,
    )


def against(
    tagged: TaggedCollection,
    reference: TaggedCollection,
    fit: ReferenceFit,
    probabilities: Probabilities | None = None,
) -> CheckResult:
    if probabilities:
        raise InputError(
            "A table of --probabilities is weighed by how well it fits the folder's tags, and a reference "
            "has none for its images. Give --no-reference, or leave the table out."
        )
    if widths(tagged.collection) != widths(reference.collection):
        raise InputError("The reference has another kind of vectors. Index both with the same --vectors.")
    tagged, checker = tagged.in_words_of(reference), fit.checker
    images, claims, graph = tagged.collection, tagged.claims, tagged.graph(checker.graph_.projection)
    words, near = tagged.words(checker.data_.words), fit.index.search(graph.points, NEAREST)
    return CheckResult(
        checked=tagged,
        graph=graph,
        basis=reference,
        basis_graph=checker.graph_,
        near=near,
        scores=checker.score_tags(images, claims.matrix, word_vectors=words, tagged=claims.tagged),
        reliability=checker.reliability_.widened(len(claims.words)),
        grounded=checker.grounded(words),
        checker=checker,
        reused=copies_between(images, reference.collection, near, graph.projection),
    )


def copies_between(ours: Collection, theirs: Collection, near: Neighbours, projection: Projection) -> Copies:
    """Those of our images that copy their nearest image of `theirs`."""
    first = np.flatnonzero(near.similarities[:, 0] > 0.8 * WORTH_A_LOOK)
    second = near.positions[first, 0]
    similarity = similarity_as_copies(ours, first, theirs, second, projection)
    return Copies(first[similarity > 0], second[similarity > 0], similarity[similarity > 0])


def _by_word(probabilities: Probabilities, tagged: TaggedCollection) -> Floats:
    claims = tagged.claims
    return probabilities.table(tagged.collection.names, claims.column, len(claims.words))
