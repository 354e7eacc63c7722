"""The rivals of each word of a caption, which are the words that could stand in its place, and the cheap
evidence on them. A word is weighed as a tag would be: by its text, by the regions, and by the other images.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from bagwise.checking.captions.inputs import Captions
from bagwise.checking.evidence.base import Features, TrainingSet
from bagwise.checking.words import Hierarchy, WordModel, Words
from bagwise.core.arrays import Floats, Ints, blocks, highest
from bagwise.core.sparse import look_up, membership

RIVALS = 20
"""For each word. Further ones could seldom stand in its place."""
COMMON = 3000
"""Only this many of the commonest words can be rivals, or are learnt from the images."""
BASIC = "black white red green yellow blue brown orange pink purple gray two three four"
"""Rivals that a small collection may lack: the basic colour terms, and the counts that can be seen."""
LIKENESS_WEIGHTS, COUNT_WEIGHT = (1, 0.5, 0.3), 0.06
"""Rivals are chosen by meaning first, then by looks and by use. Among equals, the commoner wins."""
SYNONYM, SAME_LOOK = 0.65, 0.5
"""Past these cosines a rival says the same, and putting it in the word's place would mend nothing."""
PRIOR_USES = 2
"""What the other captions say about a word or a phrase counts half after this many uses."""


class Slots(NamedTuple):
    """The visible words of all passages, in order."""

    passage: Ints
    place: Ints
    word: Ints
    before: Ints
    after: Ints
    """The words beside it, numbered like `word`. Those that are not visible come after the rest."""

    def where(self, rows: slice | Ints) -> "Slots":
        return Slots(*(column[rows] for column in self))


class Usage(NamedTuple):
    """How words are used. A caption that stands on many images counts once."""

    counts: Floats
    before: csr_array
    after: csr_array
    """Shape (visible words, all words): how often each word comes just before it, and just after it."""

    @classmethod
    def of(cls, captions: Captions, slots: Slots, shape: tuple[int, int]) -> Self:
        _, firsts = np.unique(np.array(captions.texts, object), return_index=True)
        once = slots.where(np.flatnonzero(np.isin(slots.passage, firsts)))
        before, after = _counted(once.word, once.before, shape), _counted(once.word, once.after, shape)
        return cls(np.maximum(before.sum(axis=1), 1), before, after)

    def likeness(self, words: slice) -> Floats:
        """Shape (words, common words): the Bhattacharyya overlap of the words that stand beside them."""
        shared = sum(side[words].sqrt() @ side[:COMMON].sqrt().T for side in (self.before, self.after))
        most = 2 * np.sqrt(np.outer(self.counts[words], self.counts[:COMMON]))
        return np.asarray(csr_array(shared).toarray() / most)

    def fluency(self, side: csr_array, words: Ints, neighbour: Ints) -> Floats:
        """Pointwise mutual information with the neighbour, less this use of the word in column 0."""
        is_own = np.arange(words.shape[1]) == 0
        usual = (side.sum(axis=0)[neighbour, None] + 1) / side.sum()
        together = (look_up(side, words, neighbour[:, None]) - is_own).clip(0)
        return np.asarray(
            np.log((together / usual + PRIOR_USES) / (self.counts[words] - is_own + PRIOR_USES))
        )


class PairLooks(NamedTuple):
    """What the images look like whose captions hold two visible words in a row, such as "red shirt"."""

    numbers: csr_array
    """Shape (words, words): one more than the number of each pair."""
    groups: csr_array
    """Shape (pairs, groups of images): a one where a group has the pair."""
    points: Floats
    """Of the groups."""

    @classmethod
    def of(cls, slots: Slots, group: Ints, points: Floats, words: int) -> Self:
        is_pair = slots.after < words
        pairs, pair = np.unique([slots.word[is_pair], slots.after[is_pair]], axis=1, return_inverse=True)
        count = pairs.shape[1]
        numbers = csr_array((np.arange(count) + 1, tuple(pairs)), shape=(words, words))
        return cls(numbers, _counted(pair, group[is_pair], (count, len(points))).sign(), points)

    def support(self, first: Ints, second: Ints, group: Ints) -> Floats:
        """The mean likeness of each group to the others with the pair, drawn to zero where those are few."""
        last = self.numbers.shape[0] - 1
        pair = look_up(self.numbers, first.clip(max=last), second.clip(max=last)).astype(int) - 1
        row, column = np.nonzero((pair >= 0) & (first <= last) & (second <= last))
        used, at = np.unique(pair[row, column], return_inverse=True)
        members, point = self.groups[used], self.points[group[row]]
        is_member = look_up(members, at, group[row])
        total = np.vecdot((members @ self.points)[at] - is_member[:, None] * point, point)
        support = np.zeros(pair.shape, np.float32)
        support[row, column] = total / (members.sum(axis=1)[at] - is_member + PRIOR_USES)
        return support


@dataclass(frozen=True)
class Rivalry:
    """What the collection's captions teach about their words."""

    captions: Captions
    names: list[str]
    slots: Slots
    words: WordModel
    usage: Usage
    rivals: Ints
    likeness: Floats
    """Shape (3, words, rivals): in meaning, in looks, and in the words that stand beside them."""

    @classmethod
    def of(cls, captions: Captions) -> Self:
        names, slots, total = _slots(captions)
        looks, meanings = captions.encoders.looks(names), captions.encoders.meanings(names)
        vectors = Words(looks=looks, meanings=meanings, hierarchy=Hierarchy.flat(len(names)))
        words = WordModel.of(vectors, captions.images)
        usage = Usage.of(captions, slots, (len(names), total))
        return cls(captions, names, slots, words, usage, *_rivals(words, usage))

    def image_of(self, slots: Slots) -> Ints:
        return self.captions.image[self.captions.owners[slots.passage]]

    def evidence(self, slots: Slots) -> Features:
        """On putting each rival in each word's place. Shape (slots, rivals)."""
        candidates, usage = np.column_stack([slots.word, self.rivals[slots.word]]), self.usage
        of_each = {
            **self._by_text(slots, candidates),
            **self._by_other_images(slots, candidates),
            "count": np.log(usage.counts[candidates]),
            "after its left": usage.fluency(usage.before, candidates, slots.before),
            "before its right": usage.fluency(usage.after, candidates, slots.after),
        }
        meaning, looks, use = self.likeness[:, slots.word]
        in_passage = slots.passage[:, None] * len(self.names) + candidates
        features = {
            **{f"word, {name}": values[:, :1] for name, values in of_each.items()},
            **{f"rival, {name}": values[:, 1:] for name, values in of_each.items()},
            "alike in meaning": meaning,
            "synonym": (meaning - SYNONYM).clip(0),
            "alike in looks": looks,
            "looks the same": (looks - SAME_LOOK).clip(0),
            "alike in use": use * (usage.counts[slots.word, None] > 1),
            "rival is said": np.isin(in_passage[:, 1:], in_passage[:, 0]),
            "length": np.log(np.bincount(slots.passage)[slots.passage, None]),
            "few": np.array(1 - self.captions.trust),
        }
        return {name: np.broadcast_to(own, use.shape).astype(np.float32) for name, own in features.items()}

    def _by_text(self, slots: Slots, candidates: Ints) -> Features:
        """In logits. An adjective is about the region that shows the noun after it, its subject."""
        words, scale = self.words, self.words.logit_scale
        images, row = np.unique(self.image_of(slots), return_inverse=True)
        subject = np.where(slots.after < len(self.names), slots.after, slots.word)
        bags, seen = self.captions.images.bags(images), self.captions.seen(images)
        whole, best, there = np.empty((3, *candidates.shape), np.float32)
        by_image = membership(row, len(images))
        for at, mine in enumerate(np.split(by_image.indices, by_image.indptr[1:-1])):
            whole[mine] = words.looks[candidates[mine]] @ seen[at]
            regions = words.region_similarities(bags[at], candidates[mine])
            attention = softmax(scale * words.region_similarities(bags[at], subject[mine]), axis=1)
            best[mine], there[mine] = regions.max(axis=2), np.einsum("swr,sr->sw", regions, attention)
        usual, usual_best = words.moments.mean[candidates], words.moments.region_mean[candidates]
        return {
            "image": scale * whole,
            "usual": scale * usual * self.captions.trust,
            "best region": scale * (best - usual_best),
            "subject's region": scale * (there - usual_best),
        }

    def _by_other_images(self, slots: Slots, candidates: Ints) -> Features:
        """How far the image looks like those whose captions have the word, alone or with its neighbour."""
        data, pairs, trust = self._data, self._pairs, self.captions.trust
        group = data.group[self.image_of(slots)]
        groups, row = np.unique(group, return_inverse=True)
        own = data.tags[groups].toarray()
        predicted = data.ridge.predict(data.index.points[groups], without=own, fitted=np.ones(len(own)))
        is_common = candidates < COMMON
        support = predicted[row[:, None], candidates * is_common].clip(0) * is_common
        with_left = pairs.support(slots.before[:, None], candidates, group)
        with_right = pairs.support(candidates, slots.after[:, None], group)
        return {
            "support": np.log(support + 0.05) * trust,
            "phrase's support": (with_left + with_right) * trust,
        }

    @cached_property
    def _data(self) -> TrainingSet:
        """Each image, tagged with the `COMMON` words of its captions."""
        graph, slots = self.captions.graph, self.slots
        tags = _counted(self.image_of(slots), slots.word, (len(graph.points), len(self.names)))
        tagged = np.unique(self.captions.image)
        return TrainingSet.of(graph.points, tags[:, :COMMON].sign(), tagged, graph.groups, self.words)

    @cached_property
    def _pairs(self) -> PairLooks:
        group = self._data.group[self.image_of(self.slots)]
        return PairLooks.of(self.slots, group, self._data.index.points, len(self.names))


def _rivals(words: WordModel, usage: Usage) -> tuple[Ints, Floats]:
    count, rivals, likeness = len(usage.counts), [], []
    for block in blocks(count, 1000):
        in_spaces = [space[block] @ space[:COMMON].T for space in (words.meanings, words.contrasts)]
        alike = np.stack([*in_spaces, usage.likeness(block)])
        merit = np.tensordot(LIKENESS_WEIGHTS, alike, 1) + COUNT_WEIGHT * np.log(usage.counts[:COMMON])
        merit[np.arange(count)[block, None] == np.arange(merit.shape[1])] = -np.inf
        rivals.append(best := highest(merit, min(RIVALS, count - 1)))
        likeness.append(np.take_along_axis(alike, best[None], axis=2))
    return np.vstack(rivals), np.hstack(likeness)


def _slots(captions: Captions) -> tuple[list[str], Slots, int]:
    """The visible words, commonest first; their places; and how many distinct words there are in all."""
    uses = Counter(
        word
        for passage in captions.passages
        for word, is_visible in zip(passage.words, passage.visible, strict=True)
        if is_visible
    )
    names = list(dict.fromkeys([*BASIC.split(), *(word for word, _ in uses.most_common())]))
    numbers, rows = {name: number for number, name in enumerate(names)}, []
    for at, passage in enumerate(captions.passages):
        padded = [numbers.setdefault(word, len(numbers)) for word in ("", *passage.words, "")]
        for place in np.flatnonzero(passage.visible).tolist():
            before, word, after = padded[place : place + 3]
            rows.append((at, place, word, before, after))
    return names, Slots(*np.array(rows, int).reshape(-1, 5).T), len(numbers)


def _counted(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
