"""Sets with one label per image, where exactly one class is true and people mix up some more than others.

The true class c is hidden. The image says P(c) = softmax(w · z_c), where z_c holds the evidence for the class
and a leave-one-out ridge regression on the present beliefs. The label g is then given with probability

    P(g | c) ∝ exp(γ s_g) · (1 if g = c, else share of g · exp(β + θ[c, g]))

β sets how often people err, θ which class they give for which (Dawid and Skene 1979), and γ how far they
are drawn to a class that the image resembles by s_g. That last part matters: a model without it explains the
mistakes on unclear images by a vague classifier, and counts half too few.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from bagwise.checking.classifier import log_odds
from bagwise.checking.evidence.base import Queries
from bagwise.checking.feedback import Reviewed
from bagwise.checking.scores import Scores, best_per_image
from bagwise.core.arrays import Floats, Ints, blocks, spread
from bagwise.core.sparse import Pairs, look_up

OPTIONS, LEAST_LIKELY = 12, 1e-4
"""An image's label and its likeliest other classes. Each of the rest is taken to be this unlikely."""
LEAST_IMAGES, SAMPLE = 8, 6000
"""A smaller class is left to the heads; more images in all would not improve the fit."""
ROUNDS, STEPS = 5, 20
"""Of renewing the beliefs, and of L-BFGS in each. The estimates have settled by then."""
RIDGE = 2
"""The penalty λ of the regression on beliefs. The scores change little within a factor of two of it."""
USUAL, SPREADS = np.array([0.4, 4, 0.3, -1]), np.array([0.3, 3, 0.08, 3])
"""The Gaussian prior of w, γ and β. The two terms of z start with equal spreads."""
PAIR_SPREAD = 0.5
"""Of θ. It takes several mistakes to show that one pair of classes is confused more than others."""
LIMITS = np.array([[0, 0, 0, -15], [3, 30, 0.5, 5]])
"""As γ nears 1, labels follow the image as closely as the truth does, and the two cannot be told apart."""
ENOUGH_CLASSES = 6
"""Among fewer, even a random mistake is often the runner-up, so γ and its count are vague."""
WORTH_SUGGESTING = 0.25
"""Below this doubt, the heads' suggestion stands."""


class Options(NamedTuple):
    """For some tags that are their image's only one. Matrices are (tags, options), with the label first."""

    classes: Ints
    """Padded with −1."""
    shares: Floats
    """Of each class among all labels; zero for the padding."""
    left_out: Ints
    """How many classes are not among a tag's options."""
    evidence: Floats
    points: Floats
    """With a last column of ones."""
    group: Ints
    is_wrong: Floats
    """A person's verdict on the label, or NaN."""

    @classmethod
    def of(cls, scores: Scores, queries: Queries, rows: Ints) -> "Options":
        image, counts = scores.tags.image[rows], queries.data.counts
        applies = scores.applies[image]
        owner = Pairs.of(applies).image
        is_label = applies.indices == scores.tags.word[rows][owner]
        best = best_per_image(owner, applies.data + 2 * is_label, len(rows), min(len(counts), OPTIONS))
        classes = np.append(applies.indices, -1)[best]  # A position of −1 reads the value appended.
        return cls(
            classes=classes,
            shares=np.append(counts / counts.sum(), 0)[classes],
            left_out=np.count_nonzero(counts) - (classes >= 0).sum(axis=1).clip(0, np.count_nonzero(counts)),
            evidence=logit(np.append(applies.data, 0)[best].clip(LEAST_LIKELY, 1 - LEAST_LIKELY)),
            points=np.pad(queries[image], [(0, 0), (0, 1)], constant_values=1),
            group=queries.group[image],
            is_wrong=np.full(len(rows), np.nan),
        )

    def with_answered(self, answered: Reviewed) -> "Options":
        """With answered images as they were labelled before.

        People mend the plainest mistakes first. Without those, the rest would seem to hide many more.
        """
        rows = _only_tags(answered.scores, answered.queries)
        theirs = Options.of(answered.scores, answered.queries, rows)._replace(
            is_wrong=answered.is_wrong[rows]
        )
        kept = ~np.isin(self.group, answered.queries.group)
        return Options._make(
            np.concatenate([ours[kept], new]) for ours, new in zip(self, theirs, strict=True)
        )


class Likelihood:
    """Of the given labels. `terms` (tags, options, 2) is z, and `theta` is (tags, true class, label)."""

    def __init__(self, cases: Options, terms: Floats, parameters: Floats, theta: Floats) -> None:
        weights, (gamma, beta) = parameters[:2], parameters[2:]
        self._terms = terms - [logit(LEAST_LIKELY), 0]  # So that a class that is left out has z = 0.
        self._resemblance, self._same = self._terms @ USUAL[:2], np.eye(terms.shape[1])
        strength = np.exp(self._terms @ weights) * (cases.classes >= 0)
        self._prior = strength / (strength.sum(axis=1) + cases.left_out)[:, None]
        odds = np.where(self._same, 1, np.exp(beta + theta) * cases.shares[:, None])
        odds *= np.exp(gamma * self._resemblance)[:, None]
        odds_of_rest = np.exp(beta) * (1 - cases.shares.sum(axis=1, keepdims=True)).clip(0)
        self._labelling = odds / (odds.sum(axis=2) + odds_of_rest)[:, :, None]
        is_ruled_out = self._same[0] == cases.is_wrong[:, None]
        joint = self._prior * self._labelling[:, :, 0] * np.where(is_ruled_out, 1e-9, 1)
        self.logarithm = np.log(joint.sum(axis=1)).sum()
        self.beliefs = joint / joint.sum(axis=1, keepdims=True)

    def gradient(self) -> tuple[Floats, Floats]:
        """Of the logarithm, by the parameters and by `theta`."""
        surprise = self.beliefs[:, :, None] * (self._same[0] - self._labelling)
        by_weights = np.einsum("to,tok->k", self.beliefs - self._prior, self._terms)
        by_gamma = np.einsum("tcg,tg->", surprise, self._resemblance)
        by_beta = -np.einsum("tcc->", surprise)
        return np.array([*by_weights, by_gamma, by_beta]), surprise * (1 - self._same)


@dataclass(frozen=True)
class OneLabelModel:
    parameters: Floats
    """w, γ and β."""
    theta: csr_array
    inverse: Floats
    """Of the ridge's Gram matrix."""
    directions: Floats
    """Shape (classes, width): the ridge's weights."""
    beliefs: csr_array
    """Shape (groups + 1, classes): its targets. The last row, for new images, is empty."""
    offset: float = 0
    """What the final log odds need, to add up to the estimated number of mistakes."""

    @classmethod
    def fit(cls, scores: Scores, queries: Queries, answered: Reviewed | None) -> Self | None:
        rows = _only_tags(scores, queries)
        rows = rows[np.unique(queries.group[scores.tags.image[rows]], return_index=True)[1]]
        rows = rows[spread(len(rows), SAMPLE)]
        if len(np.unique(scores.tags.word[rows])) < 2:
            return None
        present, count = Options.of(scores, queries, rows), queries.tags.shape[1]
        cases = present.with_answered(answered) if answered else present
        gram = cases.points.T @ cases.points + RIDGE * np.eye(cases.points.shape[1])
        inverse, no_pairs = np.linalg.inv(gram).astype(np.float32), csr_array((count, count))
        model = cls(USUAL, no_pairs, inverse, np.empty(0), csr_array((len(queries.data) + 1, count)))
        beliefs = (cases.classes == cases.classes[:, :1]).astype(float)
        for _ in range(ROUNDS):
            model = model._believing(cases, beliefs)._refitted(cases)
            beliefs = model._posterior(cases)

        is_open = ~np.isin(present.group, answered.queries.group if answered else [])
        beliefs, by_heads = beliefs[: is_open.sum()], scores.tags.probability[rows[is_open]]
        odds, offsets = _joint_odds(beliefs, by_heads), np.linspace(-8, 8, 321)
        hidden = max(beliefs[:, 1:].sum() - by_heads.sum(), 0)
        trust = min((len(np.unique(cases.classes[:, 0])) - 1) / (ENOUGH_CLASSES - 1), 1) ** 2
        mistakes = by_heads.sum() + trust * hidden
        errors = [abs(expit(odds + offset).sum() - mistakes) for offset in offsets]
        return replace(model, offset=float(offsets[np.argmin(errors)]))

    def rescored(self, scores: Scores, queries: Queries) -> Scores:
        only, tags = _only_tags(scores, queries), scores.tags.copy()
        for block in blocks(len(only), SAMPLE):
            rows = only[block]
            cases, before = Options.of(scores, queries, rows), tags.probability[rows]
            beliefs = self._posterior(cases)
            tags.probability[rows] = after = expit(_joint_odds(beliefs, before) + self.offset)
            tags.reason[rows[(after > 0.5) & (before <= 0.5)]] = scores.evidence.index("rival")
            tags.reason[rows[(after <= 0.5) & (before > 0.5)]] = -1
            better = cases.classes[np.arange(len(rows)), beliefs[:, 1:].argmax(axis=1) + 1]
            tags.suggestion[rows] = np.where(after > WORTH_SUGGESTING, better, tags.suggestion[rows])
        return replace(scores, tags=tags)

    def _believing(self, cases: Options, beliefs: Floats) -> Self:
        """With the ridge regression fitted to these beliefs."""
        case, option = np.nonzero(cases.classes >= 0)
        values, true = beliefs[case, option].astype(np.float32), cases.classes[case, option]
        by_class = csr_array((values, (true, case)), (self.beliefs.shape[1], len(beliefs)))
        by_group = csr_array((values, (cases.group[case], true)), self.beliefs.shape)
        return replace(self, directions=by_class @ cases.points @ self.inverse, beliefs=by_group)

    def _refitted(self, cases: Options) -> Self:
        """With the parameters and θ that are most probable, given the labels."""
        from scipy.optimize import minimize  # It is slow to import.

        terms, count, classes = self._terms(cases), self.theta.shape[0], cases.classes.clip(0)
        keys, pair = np.unique(classes[:, :, None] * np.int64(count) + classes[:, None], return_inverse=True)
        pairs, pair = np.divmod(keys, count), pair.reshape(*classes.shape, -1)

        def loss(deviations: Floats) -> tuple[float, Floats]:
            """In standard deviations of the prior, which makes the steps well scaled."""
            theta = (PAIR_SPREAD * deviations[4:])[pair]
            labels = Likelihood(cases, terms, USUAL + SPREADS * deviations[:4], theta)
            by_parameters, by_theta = labels.gradient()
            by_pair = np.bincount(pair.ravel(), by_theta.ravel(), len(keys))
            slope = deviations - np.append(SPREADS * by_parameters, PAIR_SPREAD * by_pair)
            return deviations @ deviations / 2 - labels.logarithm, slope

        start = np.append((self.parameters - USUAL) / SPREADS, look_up(self.theta, *pairs) / PAIR_SPREAD)
        bounds = np.tile([-np.inf, np.inf], (len(start), 1))
        bounds[:4] = ((LIMITS - USUAL) / SPREADS).T
        best = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": STEPS}).x
        theta = csr_array((PAIR_SPREAD * best[4:], pairs), self.theta.shape)
        return replace(self, parameters=USUAL + SPREADS * best[:4], theta=theta)

    def _posterior(self, cases: Options) -> Floats:
        theta = look_up(self.theta, cases.classes[:, :, None], cases.classes[:, None])
        return Likelihood(cases, self._terms(cases), self.parameters, theta).beliefs

    def _terms(self, cases: Options) -> Floats:
        """Shape (tags, options, 2). The regression leaves out the image's own group."""
        own = look_up(self.beliefs, cases.group[:, None], cases.classes)
        is_fitted = self.beliefs.sum(axis=1)[cases.group] > 0
        leverage = (np.einsum("ij,ij->i", cases.points @ self.inverse, cases.points) * is_fitted)[:, None]
        fit = np.stack([np.einsum("ij,ij->i", cases.points, self.directions[c]) for c in cases.classes.T], 1)
        return np.stack([cases.evidence, (fit - leverage * own) / (1 - leverage)], axis=2)


def _joint_odds(beliefs: Floats, by_heads: Floats) -> Floats:
    """The mean log odds of this model and of the heads, which also know when no class fits an image."""
    doubt = beliefs[:, 1:].sum(axis=1)
    return (log_odds(np.where(doubt > 0, doubt, by_heads)) + log_odds(by_heads)) / 2


def _only_tags(scores: Scores, queries: Queries) -> Ints:
    """The rows of the tags that are their image's only one, and of a class that is common enough."""
    tags = scores.tags
    is_common = queries.data.counts[tags.word] >= LEAST_IMAGES
    return np.flatnonzero((np.diff(queries.tags.indptr)[tags.image] == 1) & is_common)
