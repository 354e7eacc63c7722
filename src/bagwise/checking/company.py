"""The evidence that a word applies to an image, given the image's other tags."""

import numpy as np

from bagwise.checking.evidence import Figures, Pairs, View, log_belief, log_odds, log_ratio, unclaimed
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.witnesses import Witnesses, look_up
from bagwise.core.arrays import Floats, Ints
from bagwise.core.bags import runs

FELLOWS = 48
"""A word is compared with at most this many of an image's tags, so that time is not quadratic in them."""


class Company:
    """The tags of a block of images. A pair's company is its image's tags, less the one that it replaces.

    `replaced` gives, for each pair, that tag's position in `claims`, or −1 if it replaces none.
    """

    def __init__(self, view: View, tags: TagMatrix, beliefs: Floats) -> None:
        """`beliefs` (images, words) says how likely each word is to apply, whatever the tags are."""
        self.view, self.tags, self.sizes, self.claims = view, tags, np.diff(tags.indptr), Pairs.of(tags)
        self._beliefs = np.append(beliefs[self.claims], 0)  # −1 reads the zero.
        self._outsiders = unclaimed(beliefs, tags, 0)
        self._left_over = self._outsiders.sum(axis=1)
        self._second, self._first = np.partition(np.pad(self._outsiders, [(0, 0), (1, 0)]), -2)[:, -2:].T

    def figures(self, pairs: Pairs, replaced: Ints, belief: Floats) -> Figures:
        return self._rivalry(pairs, replaced, belief) | self._fellowship(pairs, replaced)

    def _rivalry(self, pairs: Pairs, replaced: Ints, belief: Floats) -> Figures:
        """A word that probably applies, and that the company lacks, suggests that this one took its place."""
        image, own = pairs.image, self._outsiders[pairs]
        freed = self._beliefs[replaced] * (np.append(self.claims.word, -1)[replaced] != pairs.word)
        rival = np.maximum(np.where(own < self._first[image], self._first[image], self._second[image]), freed)
        return {
            "belief": belief,
            "rival": rival,
            "rival odds": log_odds(rival),
            "rival and belief": rival * belief,
            "rivals in all": np.log(self._left_over[image] - own + freed + 0.05),
        }

    def _fellowship(self, pairs: Pairs, replaced: Ints) -> Figures:
        """How often the word goes with each of its company elsewhere, and how alike they are in meaning."""
        view, witnesses, (image, word) = self.view, self.view.known.witnesses, pairs
        heard = np.minimum(self.sizes[image], FELLOWS)
        claim, pair = runs(self.tags.indptr[image], heard), np.arange(len(image)).repeat(heard)
        pair, claim = pair[claim != replaced[pair]], claim[claim != replaced[pair]]
        sizes = np.bincount(pair, minlength=len(image))

        def mean(values: Floats) -> Floats:
            return np.bincount(pair, values, len(image)) / np.maximum(sizes, 1)

        def most(values: Floats) -> Floats:
            greatest = np.zeros(len(image))
            greatest[sizes > 0] = np.maximum.reduceat(values, (np.cumsum(sizes) - sizes)[sizes > 0])
            return greatest

        count, others = view.count(pairs), view.others[image]
        fellow, fellow_count = self.claims.word[claim], view.count(self.claims)[claim]
        own = view.own[image, word][pair] * view.own[self.claims][claim]
        both = (look_up(witnesses.together, word[pair], fellow) - own).clip(0) * (count[pair] > 0)
        likeness = look_up(view.known.lexicon.similar, word[pair], fellow)
        information = np.log((both + 0.3) / ((count / others)[pair] * fellow_count + 0.3))
        predicted = log_ratio(mean(both / (fellow_count + 2)), view.rate(pairs))
        all_fellows = self.sizes[image] - (replaced >= 0)
        return {
            "company size": np.log1p(all_fellows),
            "company room": _room(witnesses, all_fellows),
            "company fit": mean(self._beliefs[claim]),
            "company doubt": mean(log_belief(self._beliefs[claim])),
            "company mean": mean(information),
            "company most": most(information),
            "company least": -most(-information),
            "company predicts": predicted * (count * sizes > 0),
            "likeness most": most(likeness),
            "likeness mean": mean(likeness),
        }


def _room(witnesses: Witnesses, sizes: Ints) -> Floats:
    """The log odds, in this collection, of a tag set one word larger than each of `sizes`."""
    how_many = np.pad(witnesses.by_size, (0, sizes.max(initial=0) + 2))
    # The image itself is counted, which rare sizes would show.
    smoothed = how_many + 1 + len(witnesses) / 50
    return np.log(smoothed[sizes + 1] / smoothed[sizes]) * (sizes > 0)
