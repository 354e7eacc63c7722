"""Section 5.5: whether it matters which images are in the reference set."""

from collections.abc import Iterator

import numpy as np

from bagwise.checking.paper.hunt import hunt
from bagwise.checking.paper.trials import draw_trials, run_trials
from bagwise.core.progress import progress
from bagwise.reproduce.figures import Row
from bagwise.reproduce.mirroring.study import SMALL_K, Study, percent

RANDOM_SETS = 200
HUNTS = 5


def spread(study: Study) -> Iterator[Row]:
    """How performance varies between random reference sets, beside what the trials alone would cause."""
    rng, shares, noise = study.random("spread"), [], []
    for _ in progress(range(RANDOM_SETS), "Random reference sets"):
        references, others = np.split(rng.permutation(study.size), [SMALL_K])
        trials = draw_trials(study.ids, study.trials, rng, among=others)
        won = run_trials(study.appearance, study.tag_distances, trials, references)
        shares.append(won.mean())
        noise.append(won.var() / len(won))
    yield {
        "k": SMALL_K,
        "reference_sets": RANDOM_SETS,
        **percent(np.array(shares)),
        "deviation": 100 * np.std(shares, ddof=1),
        "deviation_from_trials": 100 * np.sqrt(np.mean(noise)),
    }


def hunted(study: Study) -> Iterator[Row]:
    """Figure 5. A third of the images may be references, a third guide the hunt, and a third judge it.

    `on_own_trials` is what the hunt itself saw, which flatters it.
    """
    rng, distances = study.random("hunt"), (study.appearance, study.tag_distances)
    for k in progress(study.sizes(study.size / 4), "Hunting"):
        results = []
        for _ in range(HUNTS):
            candidates, *parts = np.array_split(rng.permutation(study.size), 3)
            guiding, judging = (draw_trials(study.ids, study.trials, rng, among=part) for part in parts)
            found = hunt(*distances, guiding, candidates[:k], candidates[k:], rng)
            runs = (judging, candidates[:k]), (judging, found), (guiding, found)
            results.append([run_trials(*distances, *run).mean() for run in runs])
        before, after, flattered = np.array(results).T
        yield {
            "k": k,
            **percent(before, "random"),
            **percent(after, "hunted"),
            **percent(after - before, "gain"),
            **percent(flattered, "on_own_trials"),
        }
