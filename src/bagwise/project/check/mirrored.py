"""`check --preset paper`: MIRRORING as written, with no image model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bagwise.checking.alignment import align
from bagwise.checking.duplicates import ALIGNED, NEAREST, Copies, NeighbourGraph, connected
from bagwise.checking.embedding import NeighbourIndex, Projection
from bagwise.checking.paper.findings import Histograms, Verifier
from bagwise.core.arrays import Floats, blocks
from bagwise.core.encoded import SKETCH_SIDE
from bagwise.core.errors import InputError
from bagwise.findings.claims import Claims
from bagwise.indexing.histograms import HistogramRecipe, split_histograms
from bagwise.project.check.reference import NEW_NOISE_RATE
from bagwise.project.check.result import CheckResult, copies_between
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.collection import Collection
from bagwise.project.texts import meaning_distances
from bagwise.project.workspace import Workspace
from bagwise.words.coals import coals_distances

log = logging.getLogger(__name__)

MAX_WORDS = 10_000
"""The method holds a distance for every pair of words."""
LEAST_TAGGED = 3
"""With fewer, a correlation is always ±1."""


def mirrored(
    workspace: Workspace, trusted: Workspace | None, *, ignore: Sequence[str], corpus: Path | None
) -> CheckResult:
    _refuse_unfit([trusted, workspace] if trusted else [workspace], ignore)
    checked = basis = _tagged(workspace, ignore)
    if trusted:
        basis = _tagged(trusted, ignore)
        checked = checked.in_words_of(basis)
    if len(np.unique(basis.claims.image)) < LEAST_TAGGED:
        raise _too_few()

    graph, words = _graph(basis), len(checked.claims.words)
    tags = basis.claims.matrix.copy()
    tags.resize(tags.shape[0], words)  # The words that only the new images have come last.
    verifier = Verifier(_histograms(basis), tags, graph.groups, _distances(checked.claims.phrases, corpus))
    result_of = partial(
        CheckResult,
        checked=checked,
        basis=basis,
        basis_graph=graph,
        reliability=verifier.reliability,
        grounded=np.ones(words, bool),
    )
    if not trusted:
        return result_of(graph=graph, near=graph.near, scores=verifier.score_own())

    ours, theirs, new_graph = checked.collection, basis.collection, _graph(checked, graph.projection)
    near = NeighbourIndex.of(graph.points).search(new_graph.points, NEAREST)
    return result_of(
        graph=new_graph,
        near=near,
        scores=verifier.score_new(_histograms(checked), checked.claims.matrix, least_share=NEW_NOISE_RATE),
        reused=_confirmed(copies_between(ours, theirs, near, graph.projection), ours, theirs),
    )


def _refuse_unfit(workspaces: Sequence[Workspace], ignore: Sequence[str]) -> None:
    """From the tags alone, before any image is read. The first workspace is the one to learn from."""
    claims = [Claims.of(each.names, each.tagging, each.corrections(), ignore=ignore) for each in workspaces]
    if len(np.unique(claims[0].image)) < LEAST_TAGGED:
        raise _too_few()
    words = len({word for each in claims for word in each.words})
    if words > MAX_WORDS:
        raise InputError(
            f"--preset paper compares every pair of words, and takes up to {MAX_WORDS:,}; there are "
            f"{words:,}. Use the default preset, or leave some out with --ignore."
        )


def _too_few() -> InputError:
    return InputError(
        "--preset paper needs at least three tagged images to correlate. Use the default preset."
    )


def _tagged(workspace: Workspace, ignore: Sequence[str]) -> TaggedCollection:
    return TaggedCollection.of(workspace, workspace.represented(HistogramRecipe()), ignore=ignore)


def _histograms(tagged: TaggedCollection) -> Histograms:
    return split_histograms(tagged.collection.vectors[:])


def _distances(phrases: list[str], corpus: Path | None) -> Floats:
    if corpus:
        return coals_distances(corpus, phrases)
    log.info("No --corpus was given, so word distances come from the default word vectors, not from COALS.")
    return meaning_distances(phrases)


def _confirmed(copies: Copies, ours: Collection, theirs: Collection) -> Copies:
    """The pairs whose pixels agree too. Any two lawns have nearly the same histograms."""
    assert ours.sketches is not None and theirs.sketches is not None
    agree, shape = np.zeros(len(copies.first), bool), (-1, SKETCH_SIDE, SKETCH_SIDE)
    for block in blocks(len(agree), 64):
        first, second = ours.sketches[copies.first[block]], theirs.sketches[copies.second[block]]
        aligned = align(first.reshape(shape), second.reshape(shape)).correlation
        agree[block] = (aligned > ALIGNED) | (first == second).all(axis=1)
    return Copies(copies.first[agree], copies.second[agree], copies.similarity[agree])


def _graph(tagged: TaggedCollection, projection: Projection | None = None) -> NeighbourGraph:
    """A graph in which only confirmed copies, and the views of a consignment, are grouped."""
    graph, images = tagged.graph(projection), tagged.collection
    copies = _confirmed(graph.copies, images, images)
    first, second = np.hstack([[copies.first, copies.second], [np.arange(len(images)), tagged.claims.views]])
    return replace(graph, copies=copies, groups=connected(len(images), first, second))
