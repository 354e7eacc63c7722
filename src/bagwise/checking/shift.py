"""Rows of a tag file that have slipped against their images, as when one cell of a column is deleted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bagwise.core.arrays import Floats, Ints, spread

OFFSETS = (1, -1, 2, -2, 3, -3)
"""A header, or a cell or two that were lost or added."""
SAMPLE = 20_000
"""Rows that are tested. In a million, a shifted stretch of a thousand still shows."""
LOOKALIKES = 8
"""Enough that a few with wrong tags do not decide."""
CLEAR = 5.0
"""Standard errors. Chance stays under it although every stretch is tried."""
HEAD_START = 0.3
"""Of the usual gain, what a row must win to join a stretch, so that rows that tell nothing stay out."""


class Shift(NamedTuple):
    """From row `first` to row `last`, an image's tags stand `offset` rows below its own."""

    offset: int
    first: int
    last: int


def find_shift(
    tags: csr_array, near: Ints, *, images: Callable[[Ints], Floats], words: Floats
) -> Shift | None:
    """The stretch of rows whose images the tags of another row fit clearly better than their own.

    Everything is in the order of the file's rows: `tags` (rows, words), and `near` (rows, k), each row's most
    similar rows or −1. `images` gives the vectors of some rows, in the space of `words` (words, d); d may
    be 0. A tag set fits an image if its look-alikes have such tags too, and if the words' text does.
    """
    count, reach = tags.shape[0], max(OFFSETS)
    rows = reach + spread(max(count - 2 * reach, 0), SAMPLE)
    if len(rows) <= CLEAR**2:  # Too few to ever stand out.
        return None
    rarity = np.log(count / np.maximum(tags.sum(axis=0), 1))
    tags = csr_array(tags * rarity / np.sqrt(tags @ rarity**2 + 1e-12)[:, None], dtype=np.float32)
    # A look-alike in a row nearby would vouch for the very tag set that is on trial.
    near = near[rows, :LOOKALIKES]
    asker, rank = np.nonzero((near >= 0) & (np.abs(near - rows[:, None]) > 2 * reach))
    lookalikes = csr_array((np.ones(len(asker)), (asker, near[asker, rank])), shape=(len(rows), count))
    seen = images(rows)
    seen = seen - seen.mean(axis=0)

    best, clearest = None, CLEAR
    for offset in OFFSETS:
        moved = tags[np.roll(np.arange(count), -offset)]
        change = (moved - tags)[rows]
        by_lookalikes = (change * (lookalikes @ tags + lookalikes @ moved)).sum(axis=1)
        gain = _evened(by_lookalikes) + _evened(np.einsum("ij,ij->i", change @ words, seen))
        stretch = _best_stretch(np.where(gain != 0, gain - HEAD_START * np.abs(gain).mean(), 0))
        evidence = gain[stretch].sum() / np.sqrt((gain[stretch] ** 2).sum() + 1e-12)
        if evidence > clearest:
            first = 0 if stretch.start < reach else rows[stretch.start]
            last = count - 1 if stretch.stop > len(rows) - reach else rows[stretch.stop - 1]
            best, clearest = Shift(offset, int(first), int(last)), evidence
    return best


def _evened(gains: Floats) -> Floats:
    """Two kinds of evidence get the same say, and no single row more than its share."""
    return np.tanh(gains / (np.abs(gains).mean() + 1e-12))


def _best_stretch(gains: Floats) -> slice:
    """The run with the greatest sum."""
    totals = np.append(0, gains.cumsum())
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    return slice(stop - int(totals[stop::-1].argmin()), stop)
