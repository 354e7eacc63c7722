"""The default check as one estimator: learn from a collection, then score its own images or new ones."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit, logit

from bagwise.checking.decoys import TrainingPairs
from bagwise.checking.embedding import Neighbours
from bagwise.checking.evidence.base import Block, Evidence, Features, Queries, TrainingSet
from bagwise.checking.evidence.neighbours import NeighbourEvidence
from bagwise.checking.evidence.own_model import OwnModelEvidence
from bagwise.checking.evidence.regions import RegionEvidence
from bagwise.checking.evidence.text import TextEvidence
from bagwise.checking.features import BlockFeatures, FeatureTables
from bagwise.checking.graph import NeighbourGraph
from bagwise.checking.heads import Head, Heads
from bagwise.checking.hierarchy import Hierarchy
from bagwise.checking.inputs import (
    ArrayImages,
    Images,
    Pairs,
    TagMatrix,
    as_floats,
    as_tags,
    look_up,
    resized,
)
from bagwise.checking.pretrained import PretrainedNetwork, pretrained
from bagwise.checking.scores import LOOKALIKES, MISSING_PER_IMAGE, PairScores, Scores, best_per_image
from bagwise.checking.words import WordModel, Words
from bagwise.core.arrays import Bools, Floats, Ints, spread, unit
from bagwise.core.encoded import Encoder
from bagwise.core.errors import InputError
from bagwise.core.parallel import map_on_threads, one_blas_thread
from bagwise.core.progress import progress

TRAINING_TAGS = 20_000
"""The heads have under fifty weights, so a sample of images with this many tags teaches them all it can."""
WORTH_SUGGESTING = 0.2
"""A word that is less likely than this to apply would mislead more often than help."""
DETECTOR_WEIGHT = 6
"""How many standard deviations of the similarity to a text count as much as a sure detection."""


@dataclass(kw_only=True, eq=False)
class TagChecker:
    """Finds wrong tags, missing tags and mismatched tag sets, from image vectors and a matrix of tags.

    After `fit`, `scores_` holds the probabilities for the fitted images. No image vouches for its own tags,
    so there is no need to cross-validate. `docs/methods.md` describes the method.
    """

    extra_evidence: Sequence[Evidence] = ()
    """Their features start at weight zero, and the collection teaches the rest."""
    min_noise_rate: float = 0.01
    """A few faults are too few to count reliably, and a count near zero would hide even the plainest."""
    logit_scale: float = 100
    """What turns the cosine of X and a word vector into logits. It is about 100 for CLIP and its like."""
    networks: Mapping[str, PretrainedNetwork] | None = None
    """In place of the shipped priors."""
    random_state: int = 0
    """Chooses the decoys."""

    def fit(
        self,
        X: Any,
        Y: Any,
        *,
        regions: Any = None,
        word_vectors: Any = None,
        probabilities: Any = None,
        groups: Any = None,
        tagged: Bools | None = None,
        graph: NeighbourGraph | None = None,
    ) -> Self:
        """X is (images, width), and Y (images, words), 0 or 1, dense or sparse.

        `regions` has one (regions, width) array per image. `word_vectors` (words, d) lie in the space of the
        last d columns of X and of the regions. `probabilities`, like Y, come from a model that did not train
        on these images; NaN is none. Images with one value in `groups` may not vouch for each other, nor may
        near-copies. `tagged` says whose tags are known, by default those with any. `graph` saves finding it.
        """
        with one_blas_thread():  # More threads would sum in another order, and change the last digits.
            queries = self._fit_evidence(X, Y, regions, word_vectors, probabilities, groups, tagged, graph)
            near = queries.neighbours()
            rows, pairs, tables = zip(*self._training_blocks(queries, near), strict=True)
            self.heads_ = self._fit_heads(TrainingPairs.joined(pairs))
            self.reliability_ = self.heads_.reliability
            if sum(map(len, rows)) == len(queries.tagged):  # Then no evidence is gathered twice.
                parts = [self._score_block(queries, near, *block) for block in zip(rows, tables, strict=True)]
                scores = Scores.joined(parts)
            else:
                scores = self._score(queries, near)
        self.scores_ = replace(scores, dense=not issparse(Y))
        return self

    def score_tags(
        self,
        X: Any,
        Y: Any,
        *,
        regions: Any = None,
        word_vectors: Any = None,
        probabilities: Any = None,
        tagged: Bools | None = None,
    ) -> Scores:
        """The same scores for new images. Y, and then `word_vectors`, may go on with new words."""
        if not hasattr(self, "scores_"):
            raise InputError("This TagChecker is not fitted yet. Call fit(X, Y) first.")
        images = X if isinstance(X, Images) else ArrayImages.of(X, regions, self.encoder_)
        tags, known = as_tags(Y, images.vectors.shape[0]), self.data_.words.vectors
        given = (*_widths(images), probabilities is not None)
        if given != self.inputs_ or tags.shape[1] < len(known.looks):
            raise InputError(
                "The new images come with other arrays than `fit` had. Give X and `regions` of the same "
                "widths, Y with the same words first, and `probabilities` only if `fit` had them."
            )
        data = self.data_.extended(_words(word_vectors, tags.shape[1], known))
        with one_blas_thread():
            points = self.graph_.projection.points(images.vectors)
            queries = Queries.of(data, images, points, tags, tagged=tagged, probabilities=probabilities)
            scores = self._backed_off(self._score(queries, queries.neighbours()), queries)
        return replace(scores, dense=not issparse(Y))

    def grounded(self, words: Words | None = None) -> Bools:
        """Per word: whether it has text, a relative or examples to be judged by. New images bring `words`."""
        data = self.data_.extended(words) if words else self.data_
        related = data.words.similar.sum(axis=1) + _known_relatives(data).sum(axis=1)
        return (data.words.readable + related > 0) | (data.counts > (words is None) + 1e-3)

    def region_scores(self, bag: Floats, word: int, *, image: int = -1) -> Floats:
        """How far each region of a bag shows a fitted word. `image` is its row in `fit`, or −1."""
        words, asked = self.data_.words, np.array([word])
        if word >= words.known:
            return np.zeros(len(bag), np.float32)
        detected = self.regions_.scores(bag, asked, int(self.data_.group[image]) if image >= 0 else -1)
        return (words.region_similarities(bag, asked) / words.scales[3, word] + DETECTOR_WEIGHT * detected)[0]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn, whose base class would take longer to import than a small check takes."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        vars(self).update(replace(self, **params).get_params())
        return self

    @property
    def _networks(self) -> Mapping[str, PretrainedNetwork]:
        return self.networks or pretrained()

    def _fit_evidence(
        self,
        X: Any,
        Y: Any,
        regions: Any,
        word_vectors: Any,
        probabilities: Any,
        groups: Any,
        tagged: Bools | None,
        graph: NeighbourGraph | None,
    ) -> Queries:
        words = _words(word_vectors, np.shape(Y)[-1])
        encoder = Encoder(name="arrays", text_width=words.looks.shape[1], logit_scale=self.logit_scale)
        images = X if isinstance(X, Images) else ArrayImages.of(X, regions, encoder)
        tags = as_tags(Y, images.vectors.shape[0])
        if not tags.nnz:
            raise InputError("Y has no tags, so there is nothing to learn from.")
        if groups is not None and np.shape(groups) != tags.shape[:1]:
            raise InputError(f"groups has shape {np.shape(groups)}. Give one value for each image.")
        self.encoder_ = images.encoder
        self.inputs_ = (*_widths(images), probabilities is not None)
        self.graph_ = graph = graph or NeighbourGraph.of(images, tags, groups=groups)
        known = np.flatnonzero(np.diff(tags.indptr) if tagged is None else tagged)
        self.data_ = data = TrainingSet.of(
            graph.points, tags, known, graph.groups, WordModel.of(words, images)
        )
        self.regions_ = RegionEvidence()
        built_in: list[Evidence] = [NeighbourEvidence(), TextEvidence(), self.regions_, OwnModelEvidence()]
        self.evidence_ = [each.fit(data, images) for each in (*built_in, *map(copy, self.extra_evidence))]
        return Queries.of(
            data, images, graph.points, tags, tagged=tagged, probabilities=probabilities, group=data.group
        )

    def _fit_heads(self, pairs: TrainingPairs) -> Heads:
        return Heads.fit(pairs, self._networks, words=len(self.data_.counts), least_rate=self.min_noise_rate)

    def _features(self, queries: Queries, near: Neighbours, rows: Ints) -> BlockFeatures:
        return BlockFeatures(Block(queries, rows, near), self.evidence_, self._networks["applies"])

    def _training_blocks(
        self, queries: Queries, near: Neighbours
    ) -> Iterator[tuple[Ints, TrainingPairs, FeatureTables]]:
        tagged = np.flatnonzero(queries.tagged)
        everyone = queries.tags[tagged]
        sample = tagged[spread(len(tagged), TRAINING_TAGS * len(tagged) // everyone.nnz + 1)]
        each = int(np.clip(2 * TRAINING_TAGS // everyone.nnz, 2, 10))

        def of(rows: Ints) -> tuple[Ints, TrainingPairs, FeatureTables]:
            found, rng = (
                self._features(queries, near, rows),
                np.random.default_rng([rows[0], self.random_state]),
            )
            return rows, TrainingPairs.of(found, everyone, each=each, rng=rng), found.tables

        return map_on_threads(of, queries.in_blocks(sample))

    def _score(self, queries: Queries, near: Neighbours) -> Scores:
        def of(rows: Ints) -> Scores:
            return self._score_block(queries, near, rows, self._features(queries, near, rows).tables)

        blocks = queries.in_blocks(np.arange(len(queries.tagged)))
        return Scores.joined(list(progress(map_on_threads(of, blocks), "Checking", total=len(blocks))))

    def _score_block(self, queries: Queries, near: Neighbours, rows: Ints, tables: FeatureTables) -> Scores:
        (tags, candidates, sets), heads, data = tables, self.heads_, queries.data
        names = (*(each.name for each in self.evidence_), "cooccurrence", "rival", "confusion")
        nearest = data.representatives[near.positions[rows, :LOOKALIKES]]
        lookalikes = np.where(near.similarities[rows, :LOOKALIKES] > -1, nearest, -1)

        def scored(head: Head, pairs: Pairs, features: Features) -> PairScores:
            probability, shown = head.probability(features), lookalikes[pairs.image]
            carriers = (look_up(data.image_tags, shown, pairs.word[:, None]) * (shown >= 0)).sum(axis=1)
            moved = head.contributions(features, names) * np.where(probability > 0.5, 1, -1)[:, None]
            reason = np.where(moved.max(axis=1) > 0, moved.argmax(axis=1), -1)
            return PairScores.of(rows[pairs.image], pairs.word, probability, carriers=carriers, reason=reason)

        wrong = scored(heads.wrong, tags.pairs, tags.features)
        wrong = _where(tags.seen, wrong, scored(heads.unseen, tags.pairs, tags.as_if_unseen))
        applies, image = scored(heads.applies, candidates.pairs, candidates.alone), candidates.pairs.image
        missing = scored(heads.missing, candidates.pairs, candidates.features)
        missing = _where(queries.tagged[rows][image], missing, applies)
        covered = csr_array(queries.tags[rows] @ data.words.vectors.hierarchy.covers)
        open_ = np.flatnonzero(look_up(covered, *candidates.pairs) == 0)
        listed = best_per_image(image[open_], missing.probability[open_], len(rows), MISSING_PER_IMAGE)

        # A position of −1 reads the value appended here.
        rival = best_per_image(image, applies.probability, len(rows), 1)[tags.pairs.image, 0]
        to_beat = np.maximum(heads.applies.probability(tags.alone), WORTH_SUGGESTING)
        better = np.where(
            np.append(applies.probability, 0)[rival] > to_beat, np.append(applies.word, -1)[rival], -1
        )
        return Scores(
            tags=wrong._replace(suggestion=better),
            candidates=missing.take(open_[listed[listed >= 0]]),
            mismatch=heads.mismatch.probability(sets),
            lookalikes=lookalikes.astype(np.int32),
            words=queries.tags.shape[1],
            evidence=names,
        )

    def _backed_off(self, scores: Scores, queries: Queries) -> Scores:
        """A word that the training set lacks is judged again as the relative that fits its image best.

        A new code need not look like its relatives, so the log odds of the two verdicts are averaged.
        """
        data, relatives = queries.data, _known_relatives(queries.data)
        tags = np.flatnonzero(relatives.sum(axis=1)[scores.tags.word])
        if not len(tags):
            return scores
        image, word, nothing = scores.tags.image[tags], scores.tags.word[tags], np.zeros((len(tags), 1), "f4")
        support = data.ridge.predict(queries[image], without=nothing, fitted=nothing[:, 0])
        stand_in = np.where(relatives[word].toarray() > 0, support[:, : data.words.known], -np.inf).argmax(1)
        swapped, rows = queries.tags[image].tolil(), np.arange(len(tags))
        swapped[rows, word], swapped[rows, stand_in] = 0, 1
        again = replace(
            queries,
            positions=image,
            tags=TagMatrix(swapped),
            tagged=queries.tagged[image],
            group=queries.group[image],
        )
        second = self._score(again, again.neighbours()).tags
        odds = logit(scores.tags.probability[tags]) + logit(
            second.probability[second.word == stand_in[second.image]]
        )
        scores.tags.probability[tags] = expit(odds / 2)
        return scores


def _where(condition: Bools, ours: PairScores, theirs: PairScores) -> PairScores:
    return PairScores._make(np.where(condition, *columns) for columns in zip(ours, theirs, strict=True))


def _known_relatives(data: TrainingSet) -> csr_array:
    """Shape (words, known words). Only the rows of new words are filled."""
    is_new = np.arange(len(data.counts)) >= data.words.known
    covers = data.words.vectors.hierarchy.covers
    return csr_array(resized(covers, len(is_new), len(is_new))[:, : data.words.known] * is_new[:, None])


def _widths(images: Images) -> tuple[int, int, int]:
    return images.vectors.shape[1], images.bags(slice(0, 1)).vectors.shape[1], images.encoder.text_width


def _words(vectors: Any, count: int, known: Words | None = None) -> Words:
    """From `word_vectors`. Without them, words that are not `known` have no text."""
    if isinstance(vectors, Words):
        return vectors
    nothing = np.empty((count, 0), np.float32)
    if vectors is None:
        looks = np.pad(known.looks, [(0, count - len(known.looks)), (0, 0)]) if known else nothing
    else:
        looks = unit(as_floats(vectors, "word_vectors"))
    if len(looks) != count or (known and looks.shape[1] != known.looks.shape[1]):
        raise InputError(f"word_vectors has shape {looks.shape}. Give a row per word, as wide as in `fit`.")
    return Words(looks=looks, meanings=nothing, hierarchy=Hierarchy.flat(count))
