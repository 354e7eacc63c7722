"""The default check as one estimator: learn from a collection, then score its own images or new ones."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import issparse

from bagwise.checking.backoff import backed_off, known_relatives
from bagwise.checking.classifier import Head, Reliability, Trial, pretrained
from bagwise.checking.confusions import with_confusions
from bagwise.checking.duplicates import NeighbourGraph
from bagwise.checking.evidence.base import Block, Evidence, Queries, TrainingSet
from bagwise.checking.evidence.neighbours import NeighbourEvidence
from bagwise.checking.evidence.own_model import OwnModelEvidence
from bagwise.checking.evidence.regions import RegionEvidence
from bagwise.checking.evidence.text import TextEvidence
from bagwise.checking.features import CANDIDATES, BlockFeatures, FeatureTables, TrainingPairs
from bagwise.checking.feedback import Verdicts
from bagwise.checking.one_label import OneLabelModel
from bagwise.checking.scores import Scores, score_block
from bagwise.checking.words import Hierarchy, WordModel, Words
from bagwise.core.arrays import Bools, Floats, Ints, spread, unit
from bagwise.core.bags import Bags
from bagwise.core.encoded import Encoder, Images, widths
from bagwise.core.errors import InputError
from bagwise.core.parallel import map_on_threads, one_blas_thread
from bagwise.core.sparse import TagMatrix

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
    priors: Mapping[str, Head] | None = None
    """In place of the shipped ones."""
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
        words = _words(word_vectors, np.shape(Y)[-1])
        encoder = Encoder(name="arrays", text_width=words.looks.shape[1], logit_scale=self.logit_scale)
        given = Inputs.of(X, Y, regions, probabilities, tagged, encoder)
        if not given.tags.nnz:
            raise InputError("Y has no tags, so there is nothing to learn from.")
        if groups is not None and np.shape(groups) != given.tagged.shape:
            raise InputError(f"groups has shape {np.shape(groups)}. Give one value for each image.")
        self.encoder_, self.signature_ = given.images.encoder, given.signature
        with one_blas_thread():  # More threads would sum in another order, and change the last digits.
            self.graph_ = graph or NeighbourGraph.of(given.images, given.tags, groups)
            queries = self._fit_evidence(given, words)
            scores = self._fit_and_score(queries)
            scores = self._fit_patterns(scores, queries, verdicts, dismissed)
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
        given, known = Inputs.of(X, Y, regions, probabilities, tagged, self.encoder_), self.data_.words
        if given.signature != self.signature_ or given.tags.shape[1] < len(known.looks):
            raise InputError(
                "The new images come with other arrays than `fit` had. Give X and `regions` of the same "
                "widths, Y with the same words first, and `probabilities` only if `fit` had them."
            )
        data = self.data_.extended(_words(word_vectors, given.tags.shape[1], known))
        with one_blas_thread():
            queries = given.queries(data, self.graph_.projection.points(given.images.vectors))
            scores = backed_off(self._as_one_label(self._score(queries), queries), queries, self._score)
        return replace(scores, dense=not issparse(Y))

    def grounded(self, words: Words | None = None) -> Bools:
        """Per word: whether it has text, a relative or examples to be judged by. New images bring `words`."""
        data = self.data_.extended(words) if words else self.data_
        related = data.words.similar.sum(axis=1) + known_relatives(data.words).sum(axis=1)
        return (data.words.readable + related > 0) | (data.counts > (words is None) + 1e-3)

    def region_scores(self, bag: Floats, word: int, *, image: int = -1) -> Floats:
        """How far each region of a bag shows a fitted word. `image` is its row in `fit`, or −1."""
        words, asked = self.data_.words, np.array([word])
        if word >= words.known:
            return np.zeros(len(bag), np.float32)
        detected = self.regions_.scores(bag, asked, int(self.data_.group[image]) if image >= 0 else -1)
        by_text = words.region_similarities(bag, asked) / words.moments.region_spread[word]
        return (by_text + DETECTOR_WEIGHT * detected)[0]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn, whose base class would take longer to import than a small check takes."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        vars(self).update(replace(self, **params).get_params())
        return self

    def _fit_evidence(self, given: "Inputs", words: Words) -> Queries:
        graph, model, tagged = self.graph_, WordModel.of(words, given.images), np.flatnonzero(given.tagged)
        self.data_ = data = TrainingSet.of(graph.points, given.tags, tagged, graph.groups, model)
        self.regions_ = RegionEvidence()
        evidence: list[Evidence] = [NeighbourEvidence(), TextEvidence(), self.regions_]
        evidence += [] if given.probabilities is None else [OwnModelEvidence()]
        evidence += map(copy, self.extra_evidence)
        self.evidence_ = [each.fit(data, given.images) for each in evidence]
        queries = given.queries(data, graph.points)
        return replace(queries, group=data.group, familiarity=graph.near.familiarity)

    def _fit_and_score(self, queries: Queries) -> Scores:
        """A sample of the queries teaches the heads. If it is all of them, no evidence is gathered twice."""
        tagged = np.flatnonzero(queries.tagged)
        everyone = queries.tags[tagged]
        sample = tagged[spread(len(tagged), TRAINING_TAGS * len(tagged) // everyone.nnz + 1)]
        each = int(np.clip(2 * TRAINING_TAGS // everyone.nnz, 2, 10))

        def cases(block: Block) -> tuple[TrainingPairs, FeatureTables]:
            found, rng = self._features(block), np.random.default_rng([block.positions[0], self.random_state])
            return found.training_pairs(everyone, each=each, rng=rng), found.tables

        pairs, tables = zip(*queries.take(sample).map_blocks(cases), strict=True)
        self._fit_heads(TrainingPairs.joined(pairs))
        if len(sample) < len(queries.tagged):
            return self._score(queries)
        return Scores.joined(list(map_on_threads(self._score_block, tables)))

    def _fit_heads(self, pairs: TrainingPairs) -> None:
        def fit(name: str) -> tuple[Head, Trial]:
            calibrate = name not in ("applies", "unseen")
            return self._priors[name].refitted(*pairs.cases[name], calibrate=calibrate)

        fits = zip(*map_on_threads(fit, pairs.cases), strict=True)
        heads, trials = (dict(zip(pairs.cases, each, strict=True)) for each in fits)
        # Text alone is too weak to count the faults by. And the decoys of `applies` are real tags.
        heads["unseen"] = heads["unseen"].expecting(heads["wrong"].model.noise_rate)
        others, applying = map(len, trials["applies"][:2])
        applies = heads["applies"] = heads["applies"].expecting((applying + 1) / (applying + others + 2))
        for name, per_image in {"wrong": 1, "unseen": 1, "mismatch": 1, "missing": CANDIDATES}.items():
            model = heads[name].model.at_least(self.min_noise_rate / per_image, trusted=self.trusted)
            heads[name] = replace(heads[name], model=model)
        self.heads_ = heads

        # A decoy ousts a real tag, which gives it away whatever its word. So a word is tried on its own.
        tags, decoys = (-applies.model.score(applies.table(side)) for side in pairs.cases["wrong"])
        self.reliability_ = Reliability.of(
            Trial(tags, decoys, trials["wrong"].model),
            trials["mismatch"],
            tag_words=pairs.tag_words,
            decoy_words=pairs.decoy_words,
            words=len(self.data_.counts),
        )

    def _fit_patterns(
        self, scores: Scores, queries: Queries, verdicts: Verdicts | None, dismissed: Sequence[int]
    ) -> Scores:
        """What no tag shows alone: that each image has one label, a person's verdicts, and habits."""
        answered = verdicts.reviewed(queries, self._score) if verdicts else None
        has_one_label = self._has_one_label(queries)
        self.one_label_ = OneLabelModel.fit(scores, queries, answered) if has_one_label else None
        scores = self._as_one_label(scores, queries)
        if answered:
            before = self._as_one_label(answered.scores, answered.queries)
            scores = answered._replace(scores=before).applied_to(scores)
        scores = with_confusions(scores, queries, aucs=self.reliability_.of_words, dismissed=dismissed)
        # A habit blurs its words, yet its being found shows that the images tell them apart.
        self.reliability_ = self.reliability_.with_judgeable([each.given for each in scores.confusions])
        return scores

    @property
    def _priors(self) -> Mapping[str, Head]:
        return self.priors or pretrained()

    def _features(self, block: Block) -> BlockFeatures:
        return BlockFeatures(block, self.evidence_, self._priors["applies"])

    def _score(self, queries: Queries) -> Scores:
        parts = queries.map_blocks(lambda block: self._score_block(self._features(block).tables))
        return Scores.joined(list(parts))

    def _score_block(self, tables: FeatureTables) -> Scores:
        return score_block(tables, self.heads_, [each.name for each in self.evidence_])

    def _has_one_label(self, queries: Queries) -> bool:
        if self.one_label is not None:
            return self.one_label
        sizes, is_clear = np.diff(queries.tags.indptr)[queries.tagged], self.reliability_.usual > CLEAR
        return bool((sizes == 1).mean() > ONE_LABEL_SHARE and len(sizes) >= ONE_LABEL_IMAGES and is_clear)

    def _as_one_label(self, scores: Scores, queries: Queries) -> Scores:
        return self.one_label_.rescored(scores, queries) if self.one_label_ else scores


class Inputs(NamedTuple):
    """The arrays of `fit` or `score_tags`, validated."""

    images: Images
    tags: TagMatrix
    tagged: Bools
    probabilities: Floats | None

    @classmethod
    def of(cls, X: Any, Y: Any, regions: Any, probabilities: Any, tagged: Any, encoder: Encoder) -> "Inputs":
        images = X if isinstance(X, Images) else ArrayImages.of(X, regions, encoder)
        count = images.vectors.shape[0]
        if np.ndim(Y) != 2 or np.shape(Y)[0] != count:
            fix = "For one label per image, give np.eye(classes)[labels]"
            raise InputError(f"Y has shape {np.shape(Y)}, not ({count} images, words). {fix}.")
        tags = TagMatrix(Y if issparse(Y) else _floats(Y, "Y"), dtype=np.float32, copy=True)
        tags.sum_duplicates()
        tags.eliminate_zeros()
        if (tags.data != 1).any():
            raise InputError(f"Y holds {tags.data[tags.data != 1][0]:g}. Give 1 for a tag and 0 for none.")
        if (own := probabilities) is not None:
            own = np.asarray(own.toarray() if issparse(own) else own, np.float32)
            if own.shape != tags.shape or (own < 0).any() or (own > 1).any():
                raise InputError(f"probabilities must have Y's shape, {tags.shape}, and lie from 0 to 1.")
        tagged = np.diff(tags.indptr) > 0 if tagged is None else np.asarray(tagged, bool)
        return cls(images, tags, tagged, own)

    @property
    def signature(self) -> tuple[object, ...]:
        return widths(self.images), self.probabilities is None

    def queries(self, data: TrainingSet, points: Floats) -> Queries:
        """As new images, which are no part of `data`."""
        count = len(points)
        rows = np.arange(count), self.tags, self.tagged, np.full(count, -1), np.zeros(count)
        return Queries(data, self.images, points, self.probabilities, *rows)


@dataclass(frozen=True)
class ArrayImages:
    vectors: Floats
    encoder: Encoder
    regions: Bags | None = None
    sketches: Floats | None = None

    @classmethod
    def of(cls, vectors: Any, regions: Any, encoder: Encoder) -> Self:
        """The columns that lie in the space of words are scaled to length one, to give cosines."""

        def normalised(values: Floats) -> Floats:
            return np.hstack([encoder.visual_part(values), unit(encoder.text_part(values))], dtype=np.float32)

        whole, bags = _floats(vectors, "X"), None if regions is None else Bags.of(regions)
        if bags is not None and len(bags) != len(whole):
            raise InputError(f"X has {len(whole)} rows and regions {len(bags)}. Give one bag for each image.")
        if encoder.text_width > min(whole.shape[1], (bags.vectors if bags else whole).shape[1]):
            raise InputError("word_vectors is wider than X or the regions, in whose last columns it lies.")
        return cls(normalised(whole), encoder, bags and Bags(normalised(bags.vectors), bags.sizes))

    def bags(self, positions: slice | Ints) -> Bags:
        """Without regions, an image is its only one."""
        rows = np.arange(len(self.vectors))[positions] if isinstance(positions, slice) else positions
        return self.regions.take(rows) if self.regions else Bags(self.vectors[rows], np.ones(len(rows), int))


def _words(vectors: Any, count: int, known: Words | None = None) -> Words:
    """From `word_vectors`. Without them, words that are not `known` have no text."""
    if isinstance(vectors, Words):
        return vectors
    nothing = np.empty((count, 0), np.float32)
    if vectors is None:
        looks = np.pad(known.looks, [(0, count - len(known.looks)), (0, 0)]) if known else nothing
    else:
        looks = unit(_floats(vectors, "word_vectors"))
    if len(looks) != count or (known and looks.shape[1] != known.looks.shape[1]):
        raise InputError(f"word_vectors has shape {looks.shape}. Give a row per word, as wide as in `fit`.")
    return Words(looks=looks, meanings=nothing, hierarchy=Hierarchy.flat(count))


def _floats(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values.toarray() if issparse(values) else values, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a table of numbers: {error}") from error
    if array.ndim != 2 or not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} has shape {array.shape}. It must be 2-D and not empty, with no NaN or inf.")
    return array
