"""Where an image shows a doubted word."""

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.project.check.findings import Findings
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.labels import labelled_bags, sampled_tags
from bagwise.project.teach.sample import priors_of
from bagwise.project.teach.uses import word_heat
from bagwise.project.workspace import Workspace


def finding_heat(workspace: Workspace, findings: Findings, word: str, image: str) -> Floats:
    """A map from 0 to 1. Where the check had a reference, the word is learnt from that."""
    if not findings.result.has_reference:
        return word_heat(workspace, word, image)
    trusted, claims = findings.result.basis.collection, findings.result.basis.claims
    carriers = np.unique(claims.image[claims.word == findings.result.checked.claims.column(word)])
    labels = sampled_tags(carriers, np.setdiff1d(np.flatnonzero(claims.tagged), carriers))
    learner = DefaultLearner(
        collection=workspace.collection,
        priors=priors_of(trusted, findings.describe(word) or word),
        imported=list(labelled_bags(trusted, labels).values()),
    )
    return learner.heat(workspace.collection.position(image))
