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
        place=_place(outcome, finding, position, carriers),
    )


def _most_telling(outcome: Outcome, carriers: Ints, position: int) -> Ints:
    """Carriers that are typical of their word, and among those the ones most like this image."""
    carriers = carriers[spread(len(carriers), 2000)]
    points = outcome.basis_survey.points[carriers]
    target = unit(points.sum(axis=0)) + 0.5 * outcome.survey.points[position]
    return carriers[highest(points @ target, EXAMPLES)] if len(carriers) else carriers


def _place(outcome: Outcome, finding: Finding, position: int, carriers: Ints) -> Box | None:
    """The source's own box for a tag. For a missing word, the region most like those of its carriers."""
    checked, basis = outcome.checked, outcome.basis.collection
    if boxes := checked.tagging.boxes.get((finding.image, finding.tag)):
        return boxes[0]
    if (
        finding.finding != "missing"
        or not len(carriers)
        or (labels := checked.collection.labels(position)) is None
    ):
        return None
    theirs, usual = (
        basis.bags(rows).vectors for rows in (carriers[spread(len(carriers), 40)], spread(len(basis), 60))
    )
    everything = np.concatenate([theirs, usual])
    everything -= (centre := everything.mean(axis=0))
    # A ridge discriminant between the two sets of regions, which discounts what all regions share.
    gram = everything.T @ everything + len(everything) / 20 * np.eye(len(centre), dtype=np.float32)
    direction = np.linalg.solve(gram, theirs.mean(axis=0) - usual.mean(axis=0))
    scores = (checked.collection.bags(np.array([position])).vectors - centre) @ direction
    return bounding_box(labels == scores.argmax())
