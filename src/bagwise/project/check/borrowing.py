"""A code that the reference lacks borrows evidence from its kin there, such as the codes of its heading."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from bagwise.checking.docket import Docket
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.judge import Judge
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.kinship import kin


def with_borrowed(judge: Judge, dossier: Dossier, points: Floats, wrong: Floats) -> tuple[Floats, Bools]:
    """Each tag's probability of being wrong after borrowing, and which words could borrow.

    The tag is judged again as the relative that fits its image best. A new code need not look like its
    relatives, so the log odds of the two verdicts are averaged.
    """
    claims, known = dossier.claims, judge.known.lexicon.known
    if not claims.vocabulary.parents:
        return wrong, np.zeros(len(claims.words), bool)
    relatives = kin(claims)[:, :known]
    can_borrow = (np.arange(len(claims.words)) >= known) & (relatives.sum(axis=1) > 0)
    image, word = claims.matrix.nonzero()
    borrowers = np.flatnonzero(can_borrow[word])
    if not len(borrowers):
        return wrong, can_borrow

    image, word = image[borrowers], word[borrowers]
    nothing = np.zeros((len(image), 1), np.float32)
    support = judge.known.witnesses.ridge.predict(points[image], without=nothing, fitted=nothing[:, 0])
    stand_in = np.where(relatives[word].toarray() > 0, support[:, :known], -np.inf).argmax(axis=1)
    tags = _swapped(claims.matrix[image], word, stand_in)
    images = replace(dossier.collection, rows=dossier.collection.rows[image])
    tagged, strangers = np.ones(len(image), bool), np.full(len(image), -1)
    again = judge.score(Docket.of(images, tags, tagged, points[image], strangers, judge.known.witnesses))
    row, column = tags.nonzero()
    wrong = wrong.copy()
    wrong[borrowers] = expit((logit(wrong[borrowers]) + logit(again.wrong[column == stand_in[row]])) / 2)
    return wrong, can_borrow


def _swapped(tags: TagMatrix, old: Ints, new: Ints) -> TagMatrix:
    """With one word of each row replaced by another."""
    swapped, rows = tags.tolil(), np.arange(tags.shape[0])
    swapped[rows, old], swapped[rows, new] = 0, 1
    return TagMatrix(swapped)
