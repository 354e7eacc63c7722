"""The evidence that a word applies to an image, given the image's other tags."""

import numpy as np

from bagwise.checking.evidence import Figures, Pairs, View, log_ratio, vote
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.neighbours import membership
from bagwise.checking.witnesses import look_up
from bagwise.core.arrays import Floats, Ints, highest
from bagwise.core.bags import runs


class Company:
    """The tags of a block of images. A pair's company is its image's tags, less the one that it replaces."""

    def __init__(self, view: View, tags: TagMatrix) -> None:
        witnesses = view.known.witnesses
        self.view, self.tags, self.sizes = view, tags, np.diff(tags.indptr)
        self.claims = Pairs(np.arange(len(self.sizes)).repeat(self.sizes), tags.indices)
        self.support = view.support[self.claims.image, self.claims.word]
        self.unclaimed_support = np.where(tags.toarray() > 0, 0, view.support.clip(0, 1))
        self.rivals = highest(self.unclaimed_support, 2)
        # Sharing a rare word makes two images more alike than sharing a common one.
        self.rarity = -np.log((witnesses.counts + 1) / np.float32(len(witnesses) + 2)) / 3
        self.shared = view.carried(self.claims) * self.rarity[self.claims.word, None]
        self.all_shared = membership(self.claims.image, len(self.sizes)) @ self.shared
        neighbours = view.near.positions
        self.neighbours_tags = (witnesses.tags[neighbours.ravel()] @ self.rarity).reshape(neighbours.shape)

    def figures(self, pairs: Pairs, replaced: Ints, carried: Floats) -> Figures:
        """`replaced` gives, for each pair, the position in `claims` of the tag it stands for, or −1."""
        return (
            self._rivalry(pairs, replaced)
            | self._words(pairs, replaced)
            | self._votes(pairs, replaced, carried)
        )

    def _of(self, values: Floats, replaced: Ints) -> Floats:
        """Per-claim `values` of the replaced tags; zero where none is."""
        return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])[replaced]

    def _rivalry(self, pairs: Pairs, replaced: Ints) -> Figures:
        """A well-supported word that the company lacks suggests that this one took its place."""
        image, word = pairs
        support = self.view.support[image, word].clip(0, 1) * (self.view.count(pairs) > 0)
        rival = np.where(self.rivals[image, 0] == word, self.rivals[image, -1], self.rivals[image, 0])
        freed = self._of(self.support.clip(0, 1), replaced)
        is_own = self._of(self.claims.word + 1, replaced) == word + 1
        strongest = np.maximum(self.unclaimed_support[image, rival] * (rival != word), freed * ~is_own)
        return {
            "rival": strongest,
            "rival and support": strongest * support,
            "rival ratio": np.log((support + 0.03) / (strongest + 0.03)),
            "support left over": (self.unclaimed_support.sum(axis=1)[image] + freed).clip(0, 5),
        }

    def _words(self, pairs: Pairs, replaced: Ints) -> Figures:
        """How often the word goes with each of its company elsewhere, and how alike they are in meaning."""
        view, (image, word) = self.view, pairs
        claim = runs(self.tags.indptr[image], self.sizes[image])
        pair = np.arange(len(image)).repeat(self.sizes[image])
        pair, claim = pair[claim != replaced[pair]], claim[claim != replaced[pair]]
        sizes = np.bincount(pair, minlength=len(image))

        def reduced(how: np.ufunc, values: Floats) -> Floats:
            result = np.zeros(len(image), np.float32)
            result[sizes > 0] = how.reduceat(values, (np.cumsum(sizes) - sizes)[sizes > 0])
            return result / np.maximum(sizes, 1) if how is np.add else result

        count, other_count, other = view.count(pairs), view.count(self.claims)[claim], self.claims.word[claim]
        own = view.own[image, word][pair] * view.own[self.claims.image, self.claims.word][claim]
        both = (look_up(view.known.witnesses.together, word[pair], other) - own).clip(0) * (count[pair] > 0)
        information = np.log((both + 0.3) / ((count / view.others[image])[pair] * other_count + 0.3))
        likeness = look_up(view.known.lexicon.similar, word[pair], other)
        given_company = reduced(np.add, both / (other_count + 2))
        return {
            "company size": np.log1p(sizes),
            "room": _room(view.known.witnesses.tags, sizes),
            "company fit": reduced(np.add, self.support[claim].clip(0, 1)),
            "company mean": reduced(np.add, information),
            "company sum": reduced(np.add, information) * np.sqrt(sizes),
            "company least": reduced(np.minimum, information),
            "company most": reduced(np.maximum, information),
            "company predicts": log_ratio(given_company, (count + 1) / (view.others[image] + 2))
            * (count * sizes > 0),
            "likeness most": reduced(np.maximum, likeness),
            "likeness mean": reduced(np.add, likeness),
            "synonym": (reduced(np.maximum, likeness) - 0.5).clip(0),
        }

    def _votes(self, pairs: Pairs, replaced: Ints, carried: Floats) -> Figures:
        """The votes of the neighbours, weighed also by how far their other tags are this company."""
        view, (image, word) = self.view, pairs
        count = view.count(pairs)
        rate = (count + 1) / (view.others[image] + 2)
        shared = self.all_shared[image] - self._of(self.shared, replaced)
        company = (self.tags @ self.rarity)[image] - self._of(self.rarity[self.claims.word], replaced)
        overlap = shared / np.maximum(company, 0.1)[:, None]
        surplus = (self.neighbours_tags[image] - shared - carried * self.rarity[word, None]).clip(0)
        similarities = view.near.similarities[image]
        closeness = 6 * (similarities - similarities[:, :1]) + 4 * (overlap - 1)
        sharing, matching = vote(carried, np.exp(closeness)), vote(carried, np.exp(closeness - 1.5 * surplus))
        return {
            "peer vote": sharing,
            "peer vote ratio": log_ratio(sharing, rate) * (count > 0),
            "exact peer vote": matching,
            "exact peer vote ratio": log_ratio(matching, rate) * (count > 0),
            "peer nearest": (similarities.clip(0) * carried * overlap).max(axis=1),
        }


def _room(everyone: TagMatrix, sizes: Ints) -> Floats:
    """The log odds, in this collection, of a tag set one word larger than each of `sizes`."""
    how_many = np.bincount(np.diff(everyone.indptr), minlength=sizes.max(initial=0) + 2)
    how_many = (
        how_many + 1 + everyone.shape[0] / 50
    )  # The image itself is counted, which rare sizes would show.
    return np.log(how_many[sizes + 1] / how_many[sizes]).clip(-5, 2) * (sizes > 0)
