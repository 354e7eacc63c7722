"""The evidence that a person needs to judge a finding: look-alikes, carriers of the word, and a place."""

import numpy as np

from bagwise.core.arrays import Ints, highest, spread, unit
from bagwise.core.findings import Example, Explanation, Finding
from bagwise.core.tags import Box
from bagwise.project.check.outcome import Outcome
from bagwise.regions.masks import bounding_box

EXAMPLES = 4


def explain(outcome: Outcome, finding: Finding) -> Explanation:
    checked, basis = outcome.checked, outcome.basis
    position = checked.collection.position(finding.image)
    group = np.flatnonzero(outcome.survey.groups == outcome.survey.groups[position])
    own = np.empty(0, int) if outcome.has_reference else group

    def examples(positions: Ints) -> tuple[Example, ...]:
        names = basis.collection.names
        return tuple(
            Example(names[at], basis.claims.tags(at), outcome.has_reference) for at in positions[:EXAMPLES]
        )

    near = outcome.near.positions[position][outcome.near.similarities[position] > -1]
    lookalikes = examples(near[~np.isin(near, own)])
    if finding.finding == "duplicate":
        there = outcome.has_reference and finding.suggestion in basis.collection
        home = basis if there else checked
        lookalikes = (
            Example(
                finding.suggestion, home.claims.tags(home.collection.position(finding.suggestion)), there
            ),
        )
    word = checked.claims.column(finding.tag) if finding.tag else -1
    carriers = np.setdiff1d(basis.claims.image[basis.claims.word == word], own)
    return Explanation(
        finding=finding,
        tags=checked.claims.tags(position),
        lookalikes=lookalikes,
        carriers=examples(_most_telling(outcome, carriers, position)),
        copies=tuple(checked.collection.names[at] for at in group if at != position),
        place=_place(outcome, finding, position, word),
    )


def _most_telling(outcome: Outcome, carriers: Ints, position: int) -> Ints:
    """Carriers that are typical of their word, and among those the ones most like this image."""
    carriers = carriers[spread(len(carriers), 2000)]
    points = outcome.basis_survey.points[carriers]
    target = unit(points.sum(axis=0)) + 0.5 * outcome.survey.points[position]
    return carriers[highest(points @ target, EXAMPLES)] if len(carriers) else carriers


def _place(outcome: Outcome, finding: Finding, position: int, word: int) -> Box | None:
    """The source's own box for a tag; for a missing word, the region that speaks for it most."""
    collection, known = outcome.checked.collection, outcome.known
    if boxes := outcome.checked.tagging.boxes.get((finding.image, finding.tag)):
        return boxes[0]
    if finding.finding != "missing" or known is None or (labels := collection.labels(position)) is None:
        return None
    own = -1 if outcome.has_reference else known.witnesses.of_image[position]
    named, detected = known.region_scores(
        collection.bags(np.array([position])).vectors, np.array([word]), own=own
    )
    scores = named / known.lexicon.scales[3, word] + detected
    return bounding_box(labels == scores.argmax()) if scores.any() else None
