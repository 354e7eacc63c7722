"""The default check as one estimator: learn from a collection, then score its own images or new ones."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit, logit

from bagwise.checking.confusions import with_confusions
from bagwise.checking.decoys import TrainingPairs
from bagwise.checking.embedding import Neighbours
from bagwise.checking.evidence.base import Block, Evidence, Queries, TrainingSet
from bagwise.checking.evidence.neighbours import NeighbourEvidence
from bagwise.checking.evidence.own_model import OwnModelEvidence
from bagwise.checking.evidence.regions import RegionEvidence
from bagwise.checking.evidence.text import TextEvidence
from bagwise.checking.features import BlockFeatures, FeatureTables
from bagwise.checking.feedback import Reviewed, Verdicts, recalibrated
from bagwise.checking.graph import NeighbourGraph, familiarity
from bagwise.checking.heads import Heads
from bagwise.checking.hierarchy import Hierarchy
from bagwise.checking.inputs import (
    ArrayImages,
    Images,
    TagMatrix,
    as_floats,
    as_tags,
    resized,
)
from bagwise.checking.one_label import OneLabelModel
from bagwise.checking.pretrained import PretrainedNetwork, pretrained
from bagwise.checking.scores import Scores
from bagwise.checking.scoring import score_block
from bagwise.checking.words import WordModel, Words
from bagwise.core.arrays import Bools, Floats, Ints, spread, unit
from bagwise.core.encoded import Encoder
from bagwise.core.errors import InputError
from bagwise.core.parallel import map_on_threads, one_blas_thread
from bagwise.core.progress import progress

TRAINING_TAGS = 20_000
"""The heads have under fifty weights, so a sample of images with this many tags teaches them all it can."""
ONE_LABEL_SHARE, ONE_LABEL_IMAGES = 0.97, 50
"""A set has one label per image if nearly all have, since answers may add a few, and that is no accident."""
CLEAR = 0.85
"""Where tags outscore decoys less often, a vague classifier cannot be told from noisy labels."""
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
    trusted: bool = False
    """Whether the fitted tags are right, as in a reference. Those that look wrong then show how often the
    evidence misleads, and the probabilities allow for that."""
    one_label: bool | None = None
    """Whether exactly one word is true of each image. By default the tags tell."""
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
        verdicts: Verdicts | None = None,
        dismissed: Sequence[int] = (),
    ) -> Self:
        """X is (images, width), and Y (images, words), 0 or 1, dense or sparse.

        `regions` has one (regions, width) array per image. `word_vectors` (words, d) lie in the space of the
        last d columns of X and of the regions. `probabilities`, like Y, come from a model that did not train
        on these images; NaN is none. Images with one value in `groups` may not vouch for each other, nor may
        near-copies. `tagged` says whose tags are known, by default those with any. `graph` saves finding it.
        A person's `verdicts` on some tags correct the probabilities of the rest, and the words whose pattern
        they have `dismissed` are judged one tag at a time.
        """
        with one_blas_thread():  # More threads would sum in another order, and change the last digits.
            queries = self._fit_evidence(X, Y, regions, word_vectors, probabilities, groups, tagged, graph)
            scores = self._fit_heads(queries)
            answered = self._answered(queries, verdicts) if verdicts else None
            has_one_label = self._has_one_label(queries)
            self.one_label_ = OneLabelModel.fit(scores, queries, answered) if has_one_label else None
            scores = self._as_one_label(scores, queries)
            scores = self._recalibrated(scores, answered) if answered else scores
            aucs = self.heads_.reliability.of_words
            scores = with_confusions(scores, queries, aucs=aucs, dismissed=dismissed)
        # A habit blurs its words, yet its being found shows that the images tell them apart.
        self.reliability_ = self.heads_.reliability.with_judgeable([each.given for each in scores.confusions])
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
            scores = self._backed_off(self._as_one_label(self._score(queries), queries), queries)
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
            data,
            images,
            graph.points,
            tags,
            tagged=tagged,
            probabilities=probabilities,
            group=data.group,
            familiarity=familiarity(graph.near),
        )

    def _fit_heads(self, queries: Queries) -> Scores:
        """Returns the scores of the queries. Where all of them taught, no evidence is gathered twice."""
        near = queries.neighbours()
        rows, pairs, tables = zip(*self._training_blocks(queries, near), strict=True)
        self.heads_ = self._heads(TrainingPairs.joined(pairs))
        if sum(map(len, rows)) < len(queries.tagged):
            return self._score(queries, near)
        blocks = zip(rows, tables, strict=True)
        return Scores.joined(
            list(map_on_threads(lambda block: self._score_block(queries, near, *block), blocks))
        )

    def _heads(self, pairs: TrainingPairs) -> Heads:
        words, least = len(self.data_.counts), self.min_noise_rate
        return Heads.fit(pairs, self._networks, words=words, least_rate=least, trusted=self.trusted)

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

    def _score(self, queries: Queries, neighbours: Neighbours | None = None) -> Scores:
        near = neighbours or queries.neighbours()

        def of(rows: Ints) -> Scores:
            return self._score_block(queries, near, rows, self._features(queries, near, rows).tables)

        blocks = queries.in_blocks(np.arange(len(queries.tagged)))
        return Scores.joined(list(progress(map_on_threads(of, blocks), "Checking", total=len(blocks))))

    def _score_block(self, queries: Queries, near: Neighbours, rows: Ints, tables: FeatureTables) -> Scores:
        return score_block(self.heads_, [each.name for each in self.evidence_], queries, near, rows, tables)

    def _has_one_label(self, queries: Queries) -> bool:
        if self.one_label is not None:
            return self.one_label
        sizes, is_clear = np.diff(queries.tags.indptr)[queries.tagged], self.heads_.reliability.usual > CLEAR
        return bool((sizes == 1).mean() > ONE_LABEL_SHARE and len(sizes) >= ONE_LABEL_IMAGES and is_clear)

    def _as_one_label(self, scores: Scores, queries: Queries) -> Scores:
        return self.one_label_.rescored(scores, queries) if self.one_label_ else scores

    def _answered(self, queries: Queries, verdicts: Verdicts) -> Reviewed:
        before = queries.retagged(verdicts.images, verdicts.tags)
        return Reviewed(before, self._score(before), verdicts.is_wrong)

    def _recalibrated(self, scores: Scores, answered: Reviewed) -> Scores:
        before = self._as_one_label(answered.scores, answered.queries).tags
        before = before._replace(image=answered.queries.positions[before.image])
        probability = recalibrated(scores.tags, before, answered.is_wrong, self.graph_.points)
        return replace(scores, tags=scores.tags._replace(probability=probability))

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
        again = queries.retagged(image, TagMatrix(swapped))
        second = self._score(again).tags
        odds = logit(scores.tags.probability[tags]) + logit(
            second.probability[second.word == stand_in[second.image]]
        )
        scores.tags.probability[tags] = expit(odds / 2)
        return scores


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
