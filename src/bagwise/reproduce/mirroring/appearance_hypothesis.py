"""The Appearance Hypothesis itself: do words with similar contexts name things that look alike?"""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from bagwise.checking.paper.correlation import pearson, sums
from bagwise.checking.paper.tag_sets import set_distances, single_words
from bagwise.checking.paper.trials import Trials, run_trials
from bagwise.core.arrays import Floats
from bagwise.reproduce.figures import Row
from bagwise.reproduce.mirroring.study import SMALL_K, Study, percent

MIN_EXAMPLES = 5
MIN_WORDS = 4
SHUFFLES = 999
MIN_TRIALS = 30


def word_pairs(study: Study) -> Iterator[Row]:
    """Spearman's correlation, over pairs of words, of their distance and the mean distance of their images.

    Each image stands for one of its words, drawn at random; otherwise two words would look alike merely by
    sharing images. Pairs are not independent, so p comes from shuffling the words (Mantel's test).
    """
    rng = study.random("hypothesis")
    members = single_words(study.tags, rng).T.tocsr()
    counts = members.sum(axis=1)
    words = np.flatnonzero(counts >= MIN_EXAMPLES)
    if len(words) < MIN_WORDS:
        return
    means = (members[words] / counts[words, None]).astype(np.float32)
    upper = np.triu_indices(len(words), 1)
    meaning = study.word_distances[np.ix_(words, words)][upper]
    ranks = np.zeros((len(words), len(words)))
    ranks[upper] = rankdata(meaning)
    ranks += ranks.T

    def correlation(first: Floats, second: Floats) -> float:
        return float(pearson(*sums(first, second)))

    for name, appearance in study.appearances.items():
        looks = (means @ (means @ appearance).T)[upper]
        look_ranks = rankdata(looks)
        found = correlation(ranks[upper], look_ranks)
        orders = (rng.permutation(len(words)) for _ in range(SHUFFLES))
        as_high = sum(correlation(ranks[order][:, order][upper], look_ranks) >= found for order in orders)
        yield {
            "appearance": name,
            "words": len(words),
            "spearman": found,
            "p": (1 + as_high) / (1 + SHUFFLES),
            "points": (meaning, looks),
        }


def evidence(study: Study) -> Iterator[Row]:
    """How much of MIRRORING's performance comes from equal words, and how much from similar ones.

    For "equal words", all other words are equally far apart. For "similar words", no reference has a word of
    either tag set on offer, as if there were no examples of them; trials without k such images are dropped.
    """
    trials, references = study.shared_trials
    same_or_not = set_distances(1 - np.eye(len(study.words), dtype=np.float32), study.tags, study.tags)
    related = same_or_not < 1 - 1e-4
    strangers = ~(related[trials.images] | related[trials.decoys])
    strangers = np.take_along_axis(strangers, references, axis=1)
    order = np.argsort(~strangers, axis=1, kind="stable")
    for k in (k for k in (SMALL_K, 32 * SMALL_K) if k <= references.shape[1]):
        yield {"evidence": "all", "k": k, **percent(study.run(study.tag_distances, k=k))}
        yield {"evidence": "equal words", "k": k, **percent(study.run(same_or_not, k=k))}
        kept = np.flatnonzero(strangers.sum(axis=1) >= k)
        if len(kept) >= MIN_TRIALS:
            chosen = np.take_along_axis(references[kept], order[kept, :k], axis=1)
            possible = Trials(trials.images[kept], trials.decoys[kept])
            won = run_trials(study.appearance, study.tag_distances, possible, chosen)
            yield {"evidence": "similar words", "k": k, **percent(won)}
