"""The evidence that a whole tag set is an image's own. Company is none: a swapped set agrees with itself."""

import numpy as np

from bagwise.checking.evidence import Figures, View, log_belief, log_odds, unclaimed
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.neighbours import membership
from bagwise.checking.word_cases import WordCases
from bagwise.core.arrays import Floats, Ints

POOLED = (
    *("support", "support ratio", "support surprise", "vote ratio", "similar words", "count", "examples"),
    *("text", "text against words", "text against tags", "text trusted", "region", "text readable"),
    *("detector", "belief", "log belief"),
)
EXTREME = ("support", "support ratio", "text", "detector", "log belief")


def set_figures(view: View, tags: TagMatrix, cases: WordCases, beliefs: Floats) -> Figures:
    """One row per image: the mean and the extremes of its tags' evidence, and the words that it lacks."""
    of_image, sizes = membership(cases.image, tags.shape[0]), np.maximum(np.diff(tags.indptr), 1)
    figures = cases.alone | {"belief": cases.belief, "log belief": log_belief(cases.belief)}
    sums = {name: of_image @ figures[name] for name in POOLED}
    lacking, shared = unclaimed(beliefs, tags, 0), (of_image @ cases.carried) / sizes[:, None]
    rival, left_over = lacking.max(axis=1), lacking.sum(axis=1)
    return {
        **{f"mean {name}": total / sizes for name, total in sums.items()},
        **{f"least {name}": _least(figures[name], cases.image, len(sizes)) for name in EXTREME},
        **{f"most {name}": -_least(-figures[name], cases.image, len(sizes)) for name in EXTREME},
        "size": np.log(sizes),
        "rival": rival,
        "rival odds": log_odds(rival),
        "rivals in all": np.log(left_over + 0.1),
        "rivals outweighed": sums["belief"] / (sums["belief"] + left_over + 0.1),
        "nearest with the set": (view.near.similarities.clip(0) * shared).max(axis=1),
        "nearest image": view.near.similarities[:, 0].clip(0),
    }


def _least(values: Floats, image: Ints, images: int) -> Floats:
    least = np.full(images, np.inf, np.float32)
    np.minimum.at(least, image, values.astype(np.float32))
    return np.where(np.isfinite(least), least, 0)
