"""Taught concepts as evidence on their words."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from bagwise.core.arrays import Bools, Floats
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.rows import FLAG_FROM, Ground, Rows
from bagwise.project.workspace import Workspace

Taught = Mapping[int, Floats]
"""By word: a taught concept's probability for each image."""

NEAR_CERTAIN = 1 - 1e-9
"""The check is never quite certain, so a person's answer outweighs it."""


def taught_words(workspace: Workspace, checked: Dossier) -> Taught:
    """The project's concepts that are words of the check."""
    if not (workspace.records.answers("concept") or workspace.records.answers("description")):
        return {}
    from bagwise.project.teach import taught_probabilities

    kept = np.array([name in checked.collection for name in workspace.collection.names])
    taught = {checked.claims.column(name): shown for name, shown in taught_probabilities(workspace).items()}
    return {word: shown[kept] for word, shown in taught.items() if word >= 0}


def judged_words(outcome: Outcome, taught: Taught) -> Bools:
    judged = outcome.judged.copy()
    judged[list(taught)] = True
    return judged


def hear_concepts(outcome: Outcome, rows: Rows, doubts: Taught) -> None:
    """Where the check can judge a word too, the two log odds are averaged; else the concept decides."""
    for word, doubt in doubts.items():
        about = np.flatnonzero(rows["word"] == word)
        concepts = doubt[rows["image"][about]].astype(np.float64)
        if outcome.judged[word]:
            checks = rows["probability"][about].clip(1 - NEAR_CERTAIN, NEAR_CERTAIN)
            rows["probability"][about] = joint = expit((logit(checks) + logit(concepts)) / 2)
            is_the_reason = (concepts > FLAG_FROM) & (joint > FLAG_FROM)
            is_the_reason |= (checks > FLAG_FROM) & (joint <= FLAG_FROM)
            rows["ground"][about[is_the_reason]] = Ground.TAUGHT
        else:
            rows["probability"][about], rows["ground"][about] = concepts, Ground.TAUGHT
