"""Which word of a caption is at fault, and which would be better.

A word is doubted where a rival in its place explains the image better. Every such edit is weighed by cheap
evidence. Only the likeliest are then tried, by encoding the edited caption. The odds that a caption holds a
wrong word are the sum of its edits' odds.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bagwise.checking.captions.inputs import SURE, Captions, pretrained, share_of_faults, weighed
from bagwise.checking.captions.rivals import Rivalry, Slots
from bagwise.checking.evidence.base import Features
from bagwise.core.arrays import Floats, Ints, blocks, highest, spread

ENCODINGS = 3.4
"""Per passage. An image takes as long to index as four texts and a half, and the rest of the check needs one.
The passage and its share of the words come first, and what they leave goes to tries."""
FEWEST_TRIES, MOST_TRIES = 0.8, 2.0
"""Per passage, on average. With fewer, faults go untried; more find little."""
SPARE_TRIES = 20
"""For a small collection. They take less time than loading the encoder."""
NEXT_RIVAL = 0.5
"""A try also shows how much the word itself is missed, so each further rival is worth this much less."""
PASSAGES_PER_BLOCK = 1000
MOST_SHARE = 0.25
"""Of captions with a wrong word. On images that the encoder reads poorly, every rival may seem to win."""


class PhraseScores(NamedTuple):
    """For each visible word."""

    passage: Ints
    place: Ints
    odds: Floats
    """That it is its caption's wrong word, against the caption's being sound."""
    better: list[str]
    gain: Floats
    """How much better the caption fits with `better`, in logits; NaN if that was not tried."""


def score_phrases(captions: Captions, *, misplaced: Floats) -> PhraseScores:
    """`misplaced` holds each caption's log-odds of being about another image, which no edit would mend."""
    rivalry = Rivalry.of(captions)
    slots, parts = rivalry.slots, []
    for block in blocks(len(captions.passages), PASSAGES_PER_BLOCK):
        own = slots.where(slice(*slots.passage.searchsorted([block.start, block.stop])))
        if len(own.word):
            proposed = weighed(rivalry.evidence(own), pretrained()["proposed"])
            parts.append(_by_word(try_edits(rivalry, own, proposed, misplaced)))
    ratios, best, gains = map(np.concatenate, zip(*parts, strict=True))

    caption = captions.owners[slots.passage]
    ratios /= np.bincount(captions.owners)[
        caption
    ]  # A long caption is no likelier to be wrong for its length.
    of_captions = np.log(np.bincount(caption, ratios, minlength=len(captions)) + 1e-30)
    # A caption of another image seems to have wrong words too, so only those that surely belong are counted.
    share = min(share_of_faults(of_captions, expit(-misplaced - SURE)), MOST_SHARE)
    better = [rivalry.names[word] for word in rivalry.rivals[slots.word, best]]
    return PhraseScores(slots.passage, slots.place, ratios * share / (1 - share), better, gains)


def try_edits(rivalry: Rivalry, slots: Slots, proposed: Floats, misplaced: Floats) -> Features:
    """The evidence after encoding the likeliest edits, given the scores of all. Shape (slots, rivals)."""
    captions, scale = rivalry.captions, rivalry.words.logit_scale
    slot, rival = _worth_trying(rivalry, slots, proposed, misplaced)
    texts = []
    for at, word in zip(slot, rivalry.rivals[slots.word[slot], rival], strict=True):
        words, place = captions.passages[slots.passage[at]].words, slots.place[at]
        texts.append(" ".join([*words[:place], rivalry.names[word], *words[place + 1 :]]))
    change = captions.encoders.sentences(texts) - captions.passage_vectors[slots.passage[slot]]
    usual = captions.seen(spread(len(captions.graph.points), 1000)).mean(axis=0)
    found = {
        "tried": 1,
        "gain": scale * np.vecdot(change, captions.seen(rivalry.image_of(slots)[slot])),
        "usual gain": scale * (change @ usual) * captions.trust,
        "change": np.linalg.norm(change, axis=1),
    }
    features = {name: np.zeros_like(proposed) for name in found}
    for name, values in found.items():
        features[name][slot, rival] = values
    is_untried, tries = 1 - features["tried"], features["tried"].sum(axis=1, keepdims=True).clip(1)
    for name in found:  # What other rivals of the word did is a guess at what this one would do.
        features[f"{name}, other rivals"] = is_untried * features[name].sum(axis=1, keepdims=True) / tries
    fit = scale * captions.fits[slots.passage, None] * captions.trust
    return features | {"proposed": proposed, "fit": np.broadcast_to(fit, proposed.shape)}


def _worth_trying(rivalry: Rivalry, slots: Slots, proposed: Floats, misplaced: Floats) -> tuple[Ints, Ints]:
    """Slots and their rivals. Doubted passages come first, but none is so doubted that it takes all."""
    captions = rivalry.captions
    passages, row = np.unique(slots.passage, return_inverse=True)
    odds = np.exp(proposed.astype(np.float64))
    totals = np.bincount(row, odds.sum(axis=1))[row, None]
    ranks = np.argsort(np.argsort(-odds, axis=1), axis=1)
    # A wrong word can make a caption look misplaced, so that doubt lowers the worth only slowly.
    mendable = expit(2 - misplaced[captions.owners[passages]] / 2)
    worth = odds * totals / (1 + totals) ** 2 * NEXT_RIVAL**ranks * mendable[row, None]
    each = np.clip(ENCODINGS - 1 - len(rivalry.names) / len(captions.passages), FEWEST_TRIES, MOST_TRIES)
    slot, rival = np.divmod(highest(worth.ravel(), int(each * mendable.sum()) + SPARE_TRIES), odds.shape[1])
    return slot, rival


def _by_word(features: Features) -> tuple[Floats, Ints, Floats]:
    """Each slot's likelihood ratio, its best rival, and the gain of that."""
    scores = weighed(features, pretrained()["tried"]).astype(np.float64)
    best = np.arange(len(scores)), scores.argmax(axis=1)
    return np.exp(scores).sum(axis=1), best[1], np.where(features["tried"], features["gain"], np.nan)[best]
