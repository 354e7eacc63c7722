from types import SimpleNamespace as NS
from typing import Any

import numpy as np


class CheckResult:
    def __init__(self, outcome: Any) -> None:
        self._outcome, old = outcome, outcome.scores
        self.graph, self.basis_graph = outcome.survey, outcome.basis_survey
        self.checker = self if outcome.known else None
        image, word = outcome.checked.claims.matrix.nonzero()
        found = old.missing_words >= 0

        def pairs(image: Any, word: Any, probability: Any, carriers: Any, suggestion: Any) -> Any:
            rest = {"reason": 0 if outcome.known else -1, "confusion": -1, "suggestion": suggestion}
            return NS(image=image, word=word, probability=probability, carriers=carriers, **rest)

        missing = found.nonzero()[0], old.missing_words[found], old.missing[found]
        self.scores = NS(
            tags=pairs(image, word, old.wrong, old.lookalikes, old.better),
            candidates=pairs(*missing, old.missing_lookalikes[found], -1),
            mismatch=old.mismatch,
            lookalikes=np.where(outcome.near.similarities > -1, outcome.near.positions, -1)[:, :10],
            evidence=("neighbours",),
            confusions=(),
        )

    def region_scores(self, bag: Any, word: int, *, image: int) -> Any:
        known = self._outcome.known
        own = -1 if image < 0 else known.witnesses.of_image[image]
        named, detected = known.region_scores(bag, np.array([word]), own=own)
        return named / known.lexicon.scales[3, word] + 6 * detected

    def __getattr__(self, name: str) -> Any:
        return getattr(self._outcome, name)
