"""The evidence that a person needs to judge a tag: look-alikes, carriers of the word, and a place."""

import numpy as np

from bagwise.core.arrays import Ints, highest, spread, unit
from bagwise.core.findings import Example, Explanation, Finding
from bagwise.core.tags import Box
from bagwise.findings.scored import Scored, Tagged
from bagwise.regions.masks import bounding_box

EXAMPLES = 4
"""Carriers of a word that are shown: one row of them."""
CARRIERS_CONSIDERED = 2000
"""Enough to find typical ones among, however common the word is."""


def explain_image(result: Scored, finding: Finding) -> Explanation:
    """The image's tags, and the very look-alikes that a reason counts."""
    checked = result.checked
    position = checked.collection.position(finding.image)
    lookalikes = result.scores.lookalikes[position]
    if not (lookalikes >= 0).any():
        lookalikes = result.near.positions[position][result.near.similarities[position] > -1][:EXAMPLES]
    return Explanation(
        finding=finding,
        tags=checked.claims.tags(position),
        lookalikes=examples(result, result.basis, lookalikes[lookalikes >= 0]),
    )


def carriers(result: Scored, spelling: str, position: int | None = None) -> tuple[Example, ...]:
    """Images that are typical of a word, and among those the ones most like the image at `position`."""
    claims, groups = result.basis.claims, result.graph.groups
    found = np.unique(claims.image[claims.word == result.checked.claims.column(spelling)])
    if position is not None and not result.has_reference:  # An image's copies are no evidence on it.
        found = found[groups[found] != groups[position]]
    if not spelling or not len(found):
        return ()
    found = found[spread(len(found), CARRIERS_CONSIDERED)]
    points = result.basis_graph.points[found]
    target = unit(points.sum(axis=0)) + (0 if position is None else 0.5 * result.graph.points[position])
    return examples(result, result.basis, found[highest(points @ target, EXAMPLES)])


def examples(result: Scored, home: Tagged, positions: Ints) -> tuple[Example, ...]:
    names, in_reference = home.collection.names, home is not result.checked
    return tuple(Example(names[at], home.claims.tags(at), in_reference) for at in positions)


def place(result: Scored, finding: Finding) -> Box | None:
    """The source's own box for a tag; else the region that speaks most for the missing or suggested word."""
    checked = result.checked
    if boxes := checked.tagging.boxes_of(finding.image, finding.tag):
        return boxes[0]
    position = checked.collection.position(finding.image)
    sought = finding.tag if finding.finding == "missing" else finding.suggestion
    word, labels = checked.claims.column(sought) if sought else -1, checked.collection.labels(position)
    if word < 0 or result.checker is None or labels is None:
        return None
    bag = checked.collection.bags(np.array([position])).vectors
    scores = result.checker.region_scores(bag, word, image=-1 if result.has_reference else position)
    return bounding_box(labels == scores.argmax()) if scores.any() else None
