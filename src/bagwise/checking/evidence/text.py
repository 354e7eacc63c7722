"""How well a word's text fits the image and its best region, trusted as far as it fits the word's others."""

from typing import Self

import numpy as np

from bagwise.checking.evidence.base import Block, Features, TrainingSet
from bagwise.core.arrays import Floats, blocks
from bagwise.core.encoded import Images
from bagwise.core.sparse import Pairs

USUAL_AGREEMENT = 1.2
"""By about so many standard deviations a photo fits its own tags better than other photos do."""
FULL_TRUST = 0.5
"""Below this agreement the text fades out: on X-rays, say, it is noise."""


class TextEvidence:
    name = "text"
    agreement_: Floats
    """Per word, its standardised similarity to the groups that carry it, summed. New words share a last 0."""

    def fit(self, data: TrainingSet, images: Images) -> Self:
        words, totals = data.words, np.zeros_like(data.words.looks)
        weights = (1 / np.bincount(data.group + 1)[data.group + 1]).astype(np.float32)
        for block in blocks(len(weights) if totals.size else 0, 8192):
            vectors = images.encoder.text_part(images.vectors[block])
            totals += data.image_tags[block].T @ (vectors * weights[block, None])
        cosines = np.einsum("ij,ij->i", totals, words.looks)
        self.agreement_ = np.pad((cosines - words.moments.mean * data.counts) / words.moments.spread, (0, 1))
        return self

    def features(self, block: Block, pairs: Pairs) -> Features:
        (image, word), words = pairs, block.data.words
        competing = np.flatnonzero(words.readable[: words.known])
        others, cosines = block.similarities[:, competing], block.cosines[:, competing]
        mean = others.sum(axis=1)[image] / np.float32(len(competing) + 2)
        against_words = _log_mean_exp(words.logit_scale * cosines, np.ones(len(competing)))
        against_tags = _log_mean_exp(2 * others, block.rates[competing])
        logits, similarity = words.logit_scale * block.cosines[pairs], block.similarities[pairs]
        readable = words.readable[word] > 0
        best = block.best_region(pairs, lambda bag, own, _: words.region_similarities(bag, own), readable)
        region = (best - words.moments.region_mean[word]) / words.moments.region_spread[word] - mean

        agreement, carriers = self.agreement_[:-1] @ words.readable[: words.known], block.data.counts
        usual = (agreement + 10 * USUAL_AGREEMENT) / (carriers @ words.readable + 10)
        elsewhere = self.agreement_.take(word, mode="clip") - block.own[pairs] * similarity
        trust = (elsewhere + 2 * usual) / (block.count(pairs) + 2)
        features = {
            "similarity": similarity - mean,
            "cosine": 0.4 * logits,
            "against words": logits - against_words[image],
            "against tags": 2 * similarity - against_tags[image],
            "region": region,
            "region cosine": 0.4 * words.logit_scale * best,
            "trust": trust,
            "trusted": trust * (similarity - mean),
            "region trusted": trust * region,
            "readable": np.ones_like(trust),
        }
        gate = readable * np.clip(np.maximum(trust, usual) / FULL_TRUST, 0, 1)
        return {name: values * gate for name, values in features.items()}


def _log_mean_exp(values: Floats, weights: Floats) -> Floats:
    """Per row: the log of a softmax's denominator."""
    if not len(weights):
        return np.zeros(len(values), np.float32)
    peaks = values.max(axis=1)
    return peaks + np.log(np.exp(values - peaks[:, None]) @ (weights / weights.sum()).astype(np.float32))
