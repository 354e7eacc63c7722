"""From the scores of boxes to findings: each with its reason, and the crops by which a person judges it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from bagwise.checking.boxes.checker import ClaimScores, ProposalScores
from bagwise.checking.boxes.classes import EVIDENCE
from bagwise.checking.boxes.confusions import LEAST_BOXES, LEAST_SHARE
from bagwise.checking.boxes.geometry import iou, sides, suppress
from bagwise.checking.boxes.profiles import edge_offsets
from bagwise.checking.classifier import JUDGEABLE
from bagwise.checking.scores import Confusion
from bagwise.core.arrays import Bools, Floats, Ints, highest, spread, unit
from bagwise.core.findings import Example, Explanation, Finding, Flag, Kind, Section
from bagwise.core.tags import Box
from bagwise.core.words import counted
from bagwise.findings.claimed_boxes import EVERY_BOX, ClaimedBoxes, corners, unjudged
from bagwise.findings.explain import CARRIERS_CONSIDERED, EXAMPLES
from bagwise.findings.patterns import MOST_MEMBERS, pattern_finding
from bagwise.findings.reasons import SETTLED, quoted
from bagwise.findings.rows import THRESHOLD, Cause
from bagwise.findings.scored import Scored

DOUBTED, SURE = 0.1, 0.9
"""From the first a reason says what is doubted. From the second a wrong class explains a poor fit."""
MISSING_PER_IMAGE, LEAST_LISTED = 3, 0.002
"""So many proposals of an image are listed though they are not flagged, if they are this probable."""
SAME_THING = 0.25
"""The IoU above which a proposal is taken to be on the thing of another box."""
UNBOXED_SHARE, UNBOXED_COUNT = 0.35, 15
"""A class is not boxed throughout if this share of its clear instances, and so many, have no box."""
LEGIBLE = 0.1
"""In shares of the image. A box with a shorter side makes a blurred crop, so it is a poorer example."""

EDGES = ("left", "top", "right", "bottom")
FOR_THE_RIVAL = {
    "look": "It looks more like {rival} in other images than like {it}.",
    "name": "It matches the meaning of {rival} better than that of {it}.",
    "detector": "Your detector sees {rival} here, more than {it}.",
}
FOR_NOTHING = "It looks more like {rival} than like {it}."
TOO_SMALL = "It is too small to judge; look for yourself."
CANNOT_NAME = "Boxes of {it} cannot be told from others here; look for yourself."
CANNOT_FIT = "The edges of {it} cannot be made out here; look for yourself."


class BoxScores(NamedTuple):
    claims: ClaimScores
    proposals: ProposalScores
    proposal_counts: Ints
    """For each of `ClaimedBoxes.positions`."""
    class_aucs: Floats
    edge_aucs: Floats


def unjudged_section(result: Scored, claimed: ClaimedBoxes, *, because: str) -> Section:
    """For boxes of which only the geometry can be checked."""
    names, reason = result.checked.collection.names, f"It cannot be judged, since {because}."
    pairs = zip(claimed.images, claimed.objects, strict=True)
    rows = chain.from_iterable(unjudged(names[at], each, "unsure", reason) for at, each in pairs)
    findings, answered = _settled(result, [*claimed.set_aside, *rows])
    remark = f"The classes and edges of boxes were not checked, nor missing ones sought, since {because}."
    return Section(
        findings=findings, explain=lambda one: _in_its_image(result, one), remarks=[remark], answered=answered
    )


@dataclass(frozen=True, eq=False)
class BoxFindings:
    result: Scored
    claimed: ClaimedBoxes
    scores: BoxScores

    def section(self) -> Section:
        patterns, answered = _settled(self.result, list(self._patterns))
        about_boxes = [*self._wrong, *self._loose, *self._missing.values()]
        findings, settled = _settled(self.result, [*self.claimed.set_aside, *about_boxes])
        return Section(
            findings=patterns + findings,
            explain=self.explain,
            remarks=list(self._remarks()),
            answered=answered | settled,
            repeats={member for pattern in patterns for member in self._patterns.get(pattern, ())},
            tells=self._tells(about_boxes),
        )

    def explain(self, finding: Finding) -> Explanation:
        position, point = None, None
        if finding.finding == "confusion":
            pair = finding.tag, finding.suggestion
            [members] = (own for each, own in self._patterns.items() if (each.tag, each.suggestion) == pair)
            explanation = Explanation(finding=finding, members=members[:MOST_MEMBERS])
        else:
            explanation = _in_its_image(self.result, finding)
            position = self.result.checked.collection.position(finding.image)
            for row in np.flatnonzero(self._images == position):
                if self.claimed.objects[row][:2] == (finding.tag, finding.box):
                    point = self.scores.claims.points[row]
                    if finding.finding == "loose box":
                        explanation = replace(explanation, place=_box(self.scores.claims.better[row]))
            for row in self._proposals.get(position, ()) if finding.finding == "missing box" else ():
                if _box(self.scores.proposals.boxes[row]) == finding.box:
                    point = self.scores.proposals.points[row]
        carriers, suggested = (
            self._crops(word, position, point) for word in (finding.tag, finding.suggestion)
        )
        return replace(explanation, carriers=carriers, suggested=suggested)

    @cached_property
    def _images(self) -> Ints:
        return self.claimed.images

    @cached_property
    def _labels(self) -> list[str]:
        return [self.result.labels[word] for word in self.claimed.words]

    @cached_property
    def _quoted(self) -> list[str]:
        """By class, and last the background."""
        vocabulary = self.result.checked.claims.vocabulary
        return [*(quoted(vocabulary, label) for label in self._labels), "the background"]

    # The claimed boxes.

    @cached_property
    def _told_as(self) -> Ints:
        """One fault is told once. For a box that seems both: 1 if as wrong, 2 if as loose. Else 0."""
        scores, classes = self.scores.claims, self.claimed.classes
        is_judged = np.minimum(self.scores.class_aucs, self.scores.edge_aucs)[classes] >= JUDGEABLE
        is_both = (np.minimum(scores.wrong, scores.loose) > THRESHOLD) & is_judged
        return is_both * (1 + ((scores.wrong < SURE) & ((scores.loose > scores.wrong) | (scores.rival < 0))))

    @cached_property
    def _wrong(self) -> list[Finding]:
        scores, names = self.scores.claims, self._quoted

        @cache
        def reason(flag: Flag, is_doubted: bool, it: int, rival: int, evidence: int) -> str:
            if flag == "unsure":
                return CANNOT_NAME.format(it=names[it])
            if flag == "yes":
                sentence = FOR_THE_RIVAL[EVIDENCE[evidence]] if rival >= 0 else FOR_NOTHING
                return sentence.format(rival=names[rival], it=names[it])
            if is_doubted:
                return f"It is a little like {names[rival]}."
            return "Looks right: no other class fits it much better."

        rows = self._judged(
            "wrong box", scores.wrong, self.scores.class_aucs, reason, scores.rival, scores.evidence
        )
        for row in np.flatnonzero((scores.wrong > DOUBTED) & (scores.rival >= 0)).tolist():
            rows[row] = rows[row]._replace(suggestion=self._labels[scores.rival[row]])
        return rows

    @cached_property
    def _loose(self) -> list[Finding]:
        moves = edge_offsets(self.claimed.boxes, self.scores.claims.better)
        worst = np.abs(moves).argmax(axis=1)

        @cache
        def reason(flag: Flag, is_doubted: bool, it: int, edge: int, is_wide: bool) -> str:
            fault = f"{EDGES[edge]} edge {'leaves too much room' if is_wide else 'cuts the object short'}"
            if flag == "unsure":
                return CANNOT_FIT.format(it=self._quoted[it])
            if flag == "yes":
                return f"Its {fault}."
            return f"Perhaps its {fault}." if is_doubted else "Looks right: no edge is far off."

        is_wide = moves[np.arange(len(moves)), worst] > 0
        return self._judged(
            "loose box", self.scores.claims.loose, self.scores.edge_aucs, reason, worst, is_wide
        )

    def _judged(
        self, kind: Kind, probability: Floats, aucs: Floats, reason: Callable[..., str], *facts: Ints | Bools
    ) -> list[Finding]:
        """A row for every box. `reason` takes its flag, whether it is doubted, its class, and `facts`."""
        claimed, is_tiny = self.claimed, self.scores.claims.is_tiny
        names = self.result.checked.collection.names
        other = EVERY_BOX[1 - EVERY_BOX.index(kind)]
        is_told = self._told_as == 1 + EVERY_BOX.index(other)
        probability = np.where(is_told, THRESHOLD * probability, probability)
        is_judged = (aucs[claimed.classes] >= JUDGEABLE) & ~is_tiny
        columns = self._images, probability, is_judged, is_tiny, is_told, claimed.classes, *facts
        findings = []
        for each, image, doubt, judged, tiny, told, *case in zip(
            claimed.objects, *(column.tolist() for column in columns), strict=True
        ):
            flag = _flag(doubt, judged)
            if tiny:
                why = TOO_SMALL
            elif told:
                why = f"It is told as a {other}."
            else:
                why = reason(flag, doubt > DOUBTED, *case)
            findings.append(Finding(kind, names[image], each.word, doubt, flag, "", why, each.box))
        return findings

    @cached_property
    def _patterns(self) -> dict[Finding, tuple[Finding, ...]]:
        """Each `confusion` with its boxes, the most doubtful first."""
        scores, given, words = self.scores.claims, self.claimed.classes, self.claimed.words
        is_flagged = np.array([each.flagged == "yes" for each in self._wrong])
        meant = np.where(is_flagged & (scores.rival >= 0), scores.rival, given)
        counts, sizes = Counter(zip(given.tolist(), meant.tolist(), strict=True)), np.bincount(meant)
        shares = {
            (a, b): count / sizes[b] for (a, b), count in counts.items() if a != b and count >= LEAST_BOXES
        }
        found = {}
        for (a, b), share in shares.items():
            is_swap = min(share, shares.get((b, a), 0)) > 0.5
            if share < LEAST_SHARE or (is_swap and a > b):
                continue
            rows = np.flatnonzero((given == a) & (meant == b) | is_swap & (given == b) & (meant == a))
            rows = rows[np.argsort(-scores.wrong[rows], kind="stable")]
            confusion = Confusion(words[a], words[b], is_swap, share, rows, scores.wrong[rows].mean())
            pattern = pattern_finding(self.result, confusion, "box", "are called")
            found[pattern] = tuple(self._wrong[row] for row in rows)
        return found

    # The proposed boxes.

    @cached_property
    def _proposals(self) -> dict[int, Ints]:
        """The rows of each image's, by its position."""
        ends = np.cumsum(self.scores.proposal_counts)
        return dict(
            zip(self.claimed.positions.tolist(), np.split(np.arange(ends[-1]), ends[:-1]), strict=True)
        )

    @cached_property
    def _is_open(self) -> Bools:
        """The proposals that no box stands for, where the source claims to have boxed all of their class."""
        checked, proposals = self.result.checked, self.scores.proposals
        tagging, column, is_open = checked.tagging, cache(checked.claims.column), proposals.is_free.copy()
        spellings, words = set(checked.claims.spellings), self.claimed.words[proposals.classes]
        for position, rows in self._proposals.items():
            name = checked.collection.names[position]
            if partly := tagging.partly_boxed.get(name):
                is_open[rows] &= ~np.isin(words[rows], list(map(column, partly)))
            if tagging.federated:
                sought = [*checked.corrections.tag_sets.get(name, ()), *tagging.absent.get(name, ())]
                is_open[rows] &= np.isin(words[rows], list(map(column, sought)))
            objects = checked.corrections.objects.get(name, ())
            if ignored := [each for each in objects if each.word not in spellings and each.box.area]:
                is_open[rows] &= iou(proposals.boxes[rows, None], corners(ignored)).max(axis=1) < SAME_THING
        return is_open

    @cached_property
    def _unboxed(self) -> dict[int, tuple[int, int]]:
        """For each class that is not boxed throughout: its clear instances without a box, and all of them."""
        proposals, found = self.scores.proposals, {}
        for it in np.unique(proposals.classes[proposals.is_claimed]).tolist():
            is_it = proposals.classes == it
            boxed, free = (
                proposals.probability[is_it & own] for own in (proposals.is_claimed, self._is_open)
            )
            having, lacking = (int((own >= np.median(boxed)).sum()) for own in (boxed, free))
            if lacking >= max(UNBOXED_COUNT, UNBOXED_SHARE * (lacking + having)):
                found[it] = lacking, lacking + having
        return found

    @cached_property
    def _missing(self) -> dict[int, Finding]:
        """By their rows among the proposals."""
        proposals, names, found = self.scores.proposals, self.result.checked.collection.names, {}
        boxes, probability = proposals.boxes, proposals.probability
        is_worthy = self._is_open & (probability > LEAST_LISTED)
        for position, rows in self._proposals.items():
            rows = rows[is_worthy[rows]]
            for rank, row in enumerate(
                rows[suppress(boxes[rows], probability[rows], above=SAME_THING, most=len(rows))]
            ):
                it, chance = int(proposals.classes[row]), float(probability[row])
                flag = _flag(chance, it not in self._unboxed and self.scores.class_aucs[it] >= JUDGEABLE)
                if rank < MISSING_PER_IMAGE or flag == "yes":
                    word, reason, box = self._labels[it], self._on_missing(flag, it), _box(boxes[row])
                    found[row] = Finding("missing box", names[position], word, chance, flag, "", reason, box)
        return found

    def _on_missing(self, flag: Flag, it: int) -> str:
        name = self._quoted[it]
        if it in self._unboxed:
            return f"Much that looks like {name} has no box, so none of it is flagged."
        if flag == "no":
            return f"It is a little like the boxes of {name}, and has none."
        if flag == "yes":
            return f"It looks like the boxes of {name}, and has none."
        return CANNOT_NAME.format(it=name)

    # All of them.

    def _tells(self, findings: Sequence[Finding]) -> set[tuple[str, str]]:
        """The tags whose boxes are judged, and those that a flagged box would add. A word that the tags show
        to be confused is left to them, unless the boxes show it too.
        """
        confused = {self.result.labels[each.given] for each in self.result.scores.confusions}
        confused -= {member.tag for members in self._patterns.values() for member in members}
        told = {each[1:3] for each in self._wrong if each.flagged != "unsure" and each.tag not in confused}
        flagged = [each for each in findings if each.flagged == "yes" and each.finding != "loose box"]
        told |= {(each.image, "") for each in flagged if each.finding == "wrong box"}
        return told | {(each.image, word) for each in flagged for word in (each.tag, each.suggestion) if word}

    def _remarks(self) -> Iterator[str]:
        for it, (lacking, clear) in self._unboxed.items():
            yield (
                f"{self._quoted[it]} is not boxed throughout, or is hard to tell from its surroundings: of "
                f"{clear:,} places that look as much like it as its clearer boxes do, {lacking:,} have no "
                "box. None of them is flagged."
            )
        if partly := Counter(
            chain.from_iterable(map(set, self.result.checked.tagging.partly_boxed.values()))
        ):
            named = ", ".join(
                f"“{word}” in {counted(count, 'image')}" for word, count in partly.most_common(3)
            )
            more = f", and {len(partly) - 3:,} more" if len(partly) > 3 else ""
            yield f"No missing boxes were sought of a crowd or a not-exhaustive class: {named}{more}."
        if tiny := int(self.scores.claims.is_tiny.sum()):
            yield f"{tiny:,} of {counted(len(self.claimed.objects), 'box')} are too small to judge."
        if self.result.has_reference:
            yield "The boxes were judged by each other, and not by the reference's."

    def _crops(self, word: str, position: int | None, point: Floats | None) -> tuple[Example, ...]:
        """Sound and typical boxes of a class, and among those the ones most like `point`, one to an image."""
        checked, scores, groups = self.result.checked, self.scores.claims, self.result.graph.groups
        is_sound = np.maximum(scores.wrong, scores.loose) < THRESHOLD
        if position is not None:  # An image's copies are no evidence on it.
            is_sound &= groups[self._images] != groups[position]
        rows = np.flatnonzero(
            is_sound & (self.claimed.words[self.claimed.classes] == checked.claims.column(word))
        )
        if not word or not len(rows):
            return ()
        rows = rows[spread(len(rows), CARRIERS_CONSIDERED)]
        points = scores.points[rows].astype(np.float32)
        likeness = points @ (unit(points.sum(axis=0)) + (0 if point is None else 0.5 * point))
        legibility = np.minimum(sides(self.claimed.boxes[rows]).min(axis=1) / LEGIBLE, 1)
        best: dict[int, Example] = {}
        for row in rows[highest(likeness + legibility, 20 * EXAMPLES)]:
            if len(best) < EXAMPLES and (at := self._images[row]) not in best:
                box = self.claimed.objects[row].box.clipped()
                best[at] = Example(checked.collection.names[at], checked.claims.tags(at), box=box)
        return tuple(best.values())


def _settled(result: Scored, findings: list[Finding]) -> tuple[list[Finding], set[Finding]]:
    """The findings, with those that a person has answered unflagged; and those alone."""
    corrections, answered = result.checked.corrections, set()
    for at, each in enumerate(findings):
        if (not each.image or each.image in corrections.touched) and corrections.settles(each):
            findings[at] = each._replace(flagged="no", reason=f"{SETTLED[Cause.ANSWER]}.")
            answered.add(findings[at])
    return findings, answered


def _in_its_image(result: Scored, finding: Finding) -> Explanation:
    tags = result.checked.claims.tags(result.checked.collection.position(finding.image))
    return Explanation(finding=finding, tags=tags, place=finding.box and finding.box.clipped())


def _flag(probability: float, is_judged: bool) -> Flag:
    return "unsure" if not is_judged else "yes" if probability > THRESHOLD else "no"


def _box(row: Floats) -> Box:
    return Box(*(round(corner, 4) for corner in row.tolist()))
