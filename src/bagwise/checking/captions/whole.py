"""Whether a caption is about its image at all.

The evidence is the encoder's cosine, beside those that the other images and captions reach. Captions on other
images are the decoys that calibrate it. A cosine tells right from wrong, but hardly a near miss from
nonsense. That is told by pseudo-relevance feedback in both directions: do the other captions that fit the
image mean what this one means, and do the other images that fit the caption look like this one?
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit, softmax

from bagwise.checking.captions.inputs import SURE, Captions, pretrained, share_of_faults, weighed
from bagwise.checking.classifier import JUDGEABLE, NoisyLogistic, Trial
from bagwise.checking.embedding import damped_mean
from bagwise.checking.evidence.base import Features
from bagwise.core.arrays import Bools, Floats, Ints, blocks, spread, unit

POOL = 4000
"""Captions and images that give feedback, and decoys that are drawn. More change little."""
SOFTNESS = 0.4
"""Of the encoder's own scale. At that scale one caption would speak alone; at this, some tens do."""
SAME_TEXT = 0.999
"""A caption that stands on two images does not vouch for itself."""
PAIRS_PER_BLOCK = 1000
MOST_SWAPS = 1000
"""Doubted captions that are tried on each other's images."""
UNRELATED = 20.0
"""What a caption past `SURE` gains if it has nothing to do with its image. More would round to one."""


class WholeScores(NamedTuple):
    log_odds: Floats
    """For each caption, that it does not belong to its image."""
    relatedness: Floats
    """A mean of cosines, which is near zero where it has nothing to do with its image."""
    swapped_with: Ints
    """The caption whose image it fits, and which fits its own; or −1."""
    likeliest: Ints
    """The caption of another image that fits its image best; or −1."""
    is_judgeable: bool
    """Whether the captions fit their images better than decoys do."""

    def ranked(self, log_odds: Floats) -> Floats:
        """Probabilities. Captions that are wrong beyond doubt come in the order of how far off they are."""
        beyond = np.tanh((log_odds - SURE).clip(0) / SURE)
        return np.asarray(expit(np.minimum(log_odds, SURE) + beyond * UNRELATED * (1 - self.relatedness)))


class Comparison(NamedTuple):
    """For each pair of a caption and an image."""

    features: Features
    relatedness: Floats
    likeliest: Ints


@dataclass(frozen=True)
class Feedback:
    captions: Captions
    vectors: Floats
    meanings: Floats
    """Both by caption; the meanings are centred."""
    pool: Ints
    """A sample of the captions."""
    pool_images: Ints
    seen: Floats
    """The vectors of `pool_images`."""

    @classmethod
    def of(cls, captions: Captions) -> Self:
        meanings = captions.pooled(captions.encoders.meanings(captions.texts))
        pool, images = spread(len(captions), POOL), spread(len(captions.graph.points), POOL)
        vectors = captions.pooled(captions.passage_vectors)
        return cls(
            captions, vectors, unit(meanings - damped_mean(meanings)), pool, images, captions.seen(images)
        )

    def compare(self, caption: Ints, image: Ints) -> Comparison:
        parts = [
            self._compare(caption[block], image[block]) for block in blocks(len(caption), PAIRS_PER_BLOCK)
        ]
        features, relatedness, likeliest = zip(*parts, strict=True)
        joined = {name: np.concatenate([own[name] for own in features]) for name in features[0]}
        return Comparison(joined, np.concatenate(relatedness), np.concatenate(likeliest))

    def scores(self, caption: Ints, image: Ints) -> Floats:
        """The pretrained log likelihood ratio of each pair; higher is sounder."""
        if not len(caption):
            return np.empty(0, np.float32)
        return weighed(self.compare(caption, image).features, pretrained()["whole"])

    def _compare(self, caption: Ints, image: Ints) -> Comparison:
        """No group speaks about itself."""
        captions, pool, groups = self.captions, self.pool, self.captions.graph.groups
        scale, trust, points = captions.images.encoder.logit_scale, captions.trust, captions.graph.points
        said, seen, others = self.vectors[caption], captions.seen(image), self.vectors[pool]
        here, home = groups[image, None], groups[captions.image[caption], None]

        to_captions, to_images = scale * seen @ others.T, scale * said @ self.seen.T
        is_other = (groups[captions.image[pool]] != here) & (said @ others.T < SAME_TEXT)
        is_apart = (groups[self.pool_images] != here) & (groups[self.pool_images] != home)
        fitting, fitted = _attention(to_captions, is_other), _attention(to_images, is_apart)
        cosine = scale * np.vecdot(said, seen)
        centred = _cosines(said - damped_mean(others), seen - damped_mean(self.seen))
        features = {
            "cosine": trust * cosine,
            "centred cosine": trust * centred,
            "best other captions": trust * np.vecdot(fitting, to_captions),
            "best other images": trust * np.vecdot(fitted, to_images),
            "cosine among few": (1 - trust) * cosine,
            "few": np.full(len(caption), 1 - trust, np.float32),
        }
        in_meaning = _cosines(fitting @ self.meanings[pool], self.meanings[caption])
        in_looks = _cosines(fitted @ points[self.pool_images], points[image])
        # Between an image and a text, cosines span about half of what they span within either kind.
        relatedness = ((2 * centred + in_meaning + in_looks) / 3).clip(-0.5, 0.9)
        return Comparison(
            features, relatedness, np.where(is_other.any(axis=1), pool[fitting.argmax(axis=1)], -1)
        )


def score_wholes(captions: Captions) -> WholeScores:
    feedback = Feedback.of(captions)
    own = feedback.compare(np.arange(len(captions)), captions.image)
    observed, decoys = weighed(own.features, pretrained()["whole"]), feedback.scores(*draw_decoys(captions))
    unmoved = NoisyLogistic.identity()
    model = unmoved.calibrated(observed[:, None], decoys[:, None])
    trial = Trial(observed, decoys, model)
    is_judgeable = bool(trial.denoised(trial.auc()) >= JUDGEABLE)
    if not is_judgeable:  # Decoys that are as good as the captions calibrate nothing.
        model = unmoved.at_least(share_of_faults(-observed, np.ones_like(observed)))
    log_odds = logit(model.noise_rate) - model.score(observed[:, None]).astype(np.float64)

    doubted = np.argsort(observed)[: min((log_odds > 0).sum(), MOST_SWAPS)]
    first, second = _mutually_best(feedback, doubted)
    both_fit = np.ones(len(first), bool)
    for caption, other in ((first, second), (second, first)):
        both_fit &= model.score(feedback.scores(caption, captions.image[other])[:, None]) > 0
    swapped_with = np.full(len(captions), -1)
    swapped_with[first[both_fit]] = second[both_fit]
    return WholeScores(log_odds, own.relatedness, swapped_with, own.likeliest, is_judgeable)


def draw_decoys(captions: Captions) -> tuple[Ints, Ints]:
    """Captions, each with an image of another group: half with any, and half with a look-alike."""
    rng, graph = np.random.default_rng(0), captions.graph
    caption = np.tile(spread(len(captions), POOL // 2), 2)
    near = graph.near.positions[captions.image[caption]]
    lookalike = near[np.arange(len(near)), rng.integers(near.shape[1], size=len(near))]
    anyone = rng.integers(len(graph.points), size=len(caption))
    image = np.where(np.arange(len(caption)) < len(caption) // 2, anyone, lookalike)
    is_apart = graph.groups[image] != graph.groups[captions.image[caption]]
    return caption[is_apart], image[is_apart]


def _mutually_best(feedback: Feedback, doubted: Ints) -> tuple[Ints, Ints]:
    """The doubted captions that fit another's image better than any other, where that one's does the same."""
    if len(doubted) < 2:
        return doubted[:0], doubted[:0]
    captions = feedback.captions
    said, seen = feedback.vectors[doubted], captions.seen(captions.image[doubted])
    best = (said @ seen.T).argmax(axis=1)
    at = np.arange(len(best))
    is_mutual = (best[best] == at) & (captions.image[doubted[best]] != captions.image[doubted])
    return doubted[is_mutual], doubted[best[is_mutual]]


def _attention(logits: Floats, allowed: Bools) -> Floats:
    return np.asarray(softmax(np.where(allowed, SOFTNESS * logits, np.float32(-1e4)), axis=1) * allowed)


def _cosines(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.vecdot(unit(first), unit(second)))
