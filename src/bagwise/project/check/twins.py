"""Copies between two collections, and copies where vectors are too coarse to vouch for them."""

from dataclasses import replace

import numpy as np

from bagwise.checking.alignment import aligned_correlation
from bagwise.checking.copies import ALIGNED, WORTH_A_LOOK, Copies, connected, similarity_as_copies
from bagwise.checking.neighbours import Neighbours
from bagwise.checking.space import Space
from bagwise.checking.survey import Survey
from bagwise.core.arrays import blocks
from bagwise.core.encoded import SKETCH_SIDE
from bagwise.project.check.dossier import Dossier
from bagwise.project.collection import Collection


def copies_between(ours: Collection, theirs: Collection, near: Neighbours, space: Space) -> Copies:
    """Those of our images that copy their nearest image of `theirs`."""
    first = np.flatnonzero(near.similarities[:, 0] > 0.8 * WORTH_A_LOOK)
    second = near.positions[first, 0]
    similarity = similarity_as_copies(ours, first, theirs, second, space)
    return Copies(first[similarity > 0], second[similarity > 0], similarity[similarity > 0])


def confirmed(copies: Copies, ours: Collection, theirs: Collection) -> Copies:
    """The pairs whose pixels agree too. Any two lawns have nearly the same histograms."""
    assert ours.sketches is not None and theirs.sketches is not None
    agree, shape = np.zeros(len(copies.first), bool), (-1, SKETCH_SIDE, SKETCH_SIDE)
    for block in blocks(len(agree), 64):
        first, second = ours.sketches[copies.first[block]], theirs.sketches[copies.second[block]]
        aligned = aligned_correlation(first.reshape(shape), second.reshape(shape))
        agree[block] = (aligned > ALIGNED) | (first == second).all(axis=1)
    return Copies(copies.first[agree], copies.second[agree], copies.similarity[agree])


def confirmed_survey(dossier: Dossier, space: Space | None = None) -> Survey:
    """A survey in which only confirmed copies, and the views of a consignment, are grouped."""
    survey, images = dossier.survey(space), dossier.collection
    copies = confirmed(survey.copies, images, images)
    first, second = (
        np.append(copies.first, np.arange(len(images))),
        np.append(copies.second, dossier.claims.views),
    )
    return replace(survey, copies=copies, groups=connected(len(images), first, second))
