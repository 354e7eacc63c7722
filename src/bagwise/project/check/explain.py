"""The evidence that a person needs to judge a finding: look-alikes, carriers of the word, and a place."""

import numpy as np

from bagwise.core.arrays import Ints, highest, spread, unit
from bagwise.core.findings import Example, Explanation, Finding
from bagwise.core.tags import Box
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.outcome import Outcome
from bagwise.regions.masks import bounding_box

EXAMPLES = 4
CARRIERS_CONSIDERED = 2000
DETECTOR_WEIGHT = 6
"""How many standard deviations of the similarity to a text count as much as a sure detection."""


def explain(outcome: Outcome, finding: Finding) -> Explanation:
    checked, basis = outcome.checked, outcome.basis
    position = checked.collection.position(finding.image)
    word = checked.claims.column(finding.tag) if finding.tag else -1
    group = np.flatnonzero(outcome.survey.groups == outcome.survey.groups[position])
    own = np.empty(0, int) if outcome.has_reference else group  # An image's copies are no evidence on it.

    near = outcome.near.positions[position][outcome.near.similarities[position] > -1]
    lookalikes = _examples(outcome, basis, near[~np.isin(near, own)])
    if finding.finding == "duplicate":
        lookalikes = _twin(outcome, position, finding.suggestion)
    carriers = np.setdiff1d(basis.claims.image[basis.claims.word == word], own)
    return Explanation(
        finding=finding,
        tags=checked.claims.tags(position),
        lookalikes=lookalikes,
        carriers=_examples(outcome, basis, _most_telling(outcome, carriers, position)),
        copies=tuple(checked.collection.names[at] for at in group if at != position),
        place=_place(outcome, finding, position, word),
    )


def _examples(outcome: Outcome, home: Dossier, positions: Ints) -> tuple[Example, ...]:
    names, in_reference = home.collection.names, home is not outcome.checked
    return tuple(Example(names[at], home.claims.tags(at), in_reference) for at in positions[:EXAMPLES])


def _twin(outcome: Outcome, position: int, name: str) -> tuple[Example, ...]:
    """Both collections may have an image of that name. A twin in the reference is the nearest one there."""
    nearest = outcome.basis.collection.names[outcome.near.positions[position, 0]]
    home = outcome.basis if name == nearest else outcome.checked
    return _examples(outcome, home, np.array([home.collection.position(name)]))


def _most_telling(outcome: Outcome, carriers: Ints, position: int) -> Ints:
    """Carriers that are typical of their word, and among those the ones most like this image."""
    if not len(carriers):
        return carriers
    carriers = carriers[spread(len(carriers), CARRIERS_CONSIDERED)]
    points = outcome.basis_survey.points[carriers]
    target = unit(points.sum(axis=0)) + 0.5 * outcome.survey.points[position]
    return carriers[highest(points @ target, EXAMPLES)]


def _place(outcome: Outcome, finding: Finding, position: int, word: int) -> Box | None:
    """The source's own box for a tag; for a missing word, the region that speaks for it most."""
    collection, known = outcome.checked.collection, outcome.known
    if boxes := outcome.checked.tagging.boxes.get((finding.image, finding.tag)):
        return boxes[0]
    labels = collection.labels(position)
    if finding.finding != "missing" or word < 0 or known is None or labels is None:
        return None
    own = -1 if outcome.has_reference else known.witnesses.of_image[position]
    bag = collection.bags(np.array([position])).vectors
    named, detected = known.region_scores(bag, np.array([word]), own=own)
    scores = named / known.lexicon.scales[3, word] + DETECTOR_WEIGHT * detected
    return bounding_box(labels == scores.argmax()) if scores.any() else None
