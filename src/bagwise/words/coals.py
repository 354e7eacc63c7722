"""COALS (Rohde, Gonnerman and Plaut 2005): words are alike when the same words stand near them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from os import PathLike
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize

from bagwise.core.arrays import Floats, Ints, blocks
from bagwise.core.errors import bad_file
from bagwise.core.progress import progress
from bagwise.words.corpus import LINE_BREAK, read_corpus, tokens

log = logging.getLogger(__name__)

WINDOW = 4
"""A neighbour counts 4, 3, 2 or 1 times, at a distance of 1, 2, 3 or 4 words within the line."""


@dataclass(frozen=True, eq=False)
class Coals:
    """What a corpus says about a list of words."""

    vectors: sparse.csr_array
    """Shape (words, columns). The row of a word that the corpus lacks is zero."""
    counts: Ints
    """How often each word occurs. A phrase has the count of its rarest part."""

    def distances(self) -> Floats:
        """(1 − ρ)/2 for the correlation ρ of two rows. An unknown word is at 0.5 from every other."""
        words, columns = self.vectors.shape
        means = self.vectors.sum(axis=1) / columns
        covariance = np.zeros((words, words))
        for block in blocks(columns, 1024):
            centred = self.vectors[:, block].toarray() - means[:, None]
            covariance += centred @ centred.T
        spread = np.maximum(np.sqrt(covariance.diagonal()), 1e-12)
        distances = (1 - covariance / spread / spread[:, None]) / 2
        np.fill_diagonal(distances, 0)
        return distances.clip(0, 1).astype(np.float32)


def coals_distances(corpus: PathLike[str] | str, words: Sequence[str]) -> Floats:
    """The distance, from 0 to 1, between every two of the words. Shape (words, words)."""
    return train_coals(corpus, words).distances()


def train_coals(corpus: PathLike[str] | str, words: Sequence[str], *, columns: int = 14_000) -> Coals:
    """Read the corpus once, keeping counts only for the rows that are asked for.

    The columns are the commonest words that are not English stop words. Their sums are taken over the whole
    corpus, so a word's vector does not depend on the other `words`. A phrase is the sum of its parts' unit
    vectors, without its stop words.
    """
    phrases = [_parts(word) for word in words]
    rows = {part: row for row, part in enumerate(dict.fromkeys(part for parts in phrases for part in parts))}
    tally = _Tally(list(rows))
    for piece in progress(read_corpus(Path(corpus)), "Reading the corpus", unit="pieces"):
        tally.add(piece)
    vectors = normalize(tally.correlations(columns)) if rows else sparse.csr_array((0, columns))

    mixture = sparse.lil_array((len(words), len(rows)))
    counts = np.zeros(len(words), int)
    for word, parts in enumerate(phrases):
        mixture[word, [rows[part] for part in parts]] = 1
        counts[word] = min((tally.counts[tally.ids[part]] for part in parts), default=0)
    coals = Coals(sparse.csr_array(mixture.tocsr() @ vectors), counts)

    unknown = [word for word, total in zip(words, coals.vectors.sum(axis=1), strict=True) if total == 0]
    if len(unknown) == len(words):
        raise bad_file(corpus, cause="it uses none of the words", fix="Give running text in their language")
    if unknown:
        message = "The corpus says nothing of %d of the %d words (%s); they count as unrelated to all others."
        log.warning(message, len(unknown), len(words), ", ".join(unknown[:5]))
    return coals


def _parts(phrase: str) -> list[str]:
    parts = tokens(phrase.replace(LINE_BREAK, " "))
    return [part for part in parts if part not in ENGLISH_STOP_WORDS] or parts


class _Tally:
    """Running counts over a corpus. The line break has id 0, and the stop words come next."""

    def __init__(self, targets: list[str]) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)
        self.last_stop = max(self.ids[word] for word in (LINE_BREAK, *sorted(ENGLISH_STOP_WORDS)))
        self.targets = np.array([self.ids[word] for word in targets], int)
        self.counts = np.zeros(len(self.ids), int)
        self.column_sums = np.zeros(len(self.ids))
        self.pairs = sparse.csr_array((len(targets), len(self.ids)))

    def add(self, piece: list[str]) -> None:
        ids = np.array([0, *map(self.ids.__getitem__, piece), 0])
        size = len(self.ids)
        self.counts = np.pad(self.counts, (0, size - len(self.counts))) + np.bincount(ids, minlength=size)
        self.column_sums = np.pad(self.column_sums, (0, size - len(self.column_sums)))
        self.pairs.resize((len(self.targets), size))

        # A stop word takes no room in the window, and a line break fills it. A stop word that is a tag,
        # such as "fire", still has a place between its neighbours, and so it still gets a row.
        room = np.where(ids == 0, WINDOW, ids > self.last_stop)
        stream, ends = np.repeat(ids, room), np.cumsum(room)
        row_of = np.full(size, -1)
        row_of[self.targets] = np.arange(len(self.targets))
        at = np.flatnonzero(row_of[ids] >= 0)

        steps = np.arange(WINDOW)[:, None]
        neighbours = stream[np.concatenate([ends[at] - room[at] - 1 - steps, ends[at] + steps])]
        weights = np.repeat(np.tile(WINDOW - steps.ravel(), 2), len(at))
        cells = np.tile(row_of[ids[at]], 2 * WINDOW), neighbours.ravel()
        self.pairs += sparse.csr_array((weights, cells), shape=self.pairs.shape)

        ramp = [*range(1, WINDOW + 1), 0, *range(WINDOW, 0, -1)]
        around = np.convolve(stream > 0, ramp)[WINDOW:-WINDOW]
        self.column_sums += np.bincount(stream, around, minlength=size)

    def correlations(self, columns: int) -> sparse.csr_array:
        """√v where v > 0, for v = (T w − r c) / √(r (T − r) c (T − c)). Shape (targets, columns)."""
        usable = np.flatnonzero(self.counts)
        usable = usable[usable > self.last_stop]
        spellings = np.array(list(self.ids), object)[usable]  # Ids depend on the targets; ties must not.
        kept = usable[np.lexsort((spellings, -self.counts[usable]))[:columns]]

        pairs = self.pairs[:, kept].tocoo()
        total = self.column_sums[kept].sum()
        r, c = pairs.sum(axis=1)[pairs.row], self.column_sums[kept][pairs.col]
        scale = np.sqrt(np.maximum(r * (total - r) * c * (total - c), 0))
        v = np.divide(total * pairs.data - r * c, scale, out=np.zeros(len(r)), where=scale > 0)
        shape = len(self.targets), max(len(kept), 1)
        return sparse.csr_array((np.sqrt(v.clip(0)), (pairs.row, pairs.col)), shape=shape)
