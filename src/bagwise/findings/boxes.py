"""From the scores of boxes to findings: each with its reason, and the crops by which a person judges it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from bagwise.checking.boxes.checker import ClaimScores, ProposalScores
from bagwise.checking.boxes.classes import EVIDENCE
from bagwise.checking.boxes.geometry import iou, on_image, sides, suppress
from bagwise.checking.classifier import JUDGEABLE
from bagwise.core.arrays import Bools, Floats, Ints, highest, spread, unit
from bagwise.core.findings import Example, Explanation, Finding, Flag, Section
from bagwise.core.tags import Annotation, Box
from bagwise.core.words import counted
from bagwise.findings.explain import CARRIERS_CONSIDERED, EXAMPLES
from bagwise.findings.patterns import MOST_MEMBERS
from bagwise.findings.reasons import SETTLED, brief
from bagwise.findings.rows import THRESHOLD, Cause
from bagwise.findings.scored import Scored

DOUBLED = 0.9
"""The IoU from which two boxes of one class are one box. Two things in a crowd seldom reach 0.8."""
OVERHANG = 0.02
"""How far past the image's border a box may reach, in shares of the image. Rounding explains that much."""
MISSING_PER_IMAGE = 3
"""Listed though they are not flagged."""
LEAST_LISTED = 0.002
"""Below this probability, a proposal is not worth a row."""
UNBOXED_SHARE, UNBOXED_COUNT = 0.35, 20
"""A class is not boxed throughout if this share of its clear instances, and so many, have no box."""
CONFUSED_SHARE, CONFUSED_COUNT = 0.2, 8
"""A class is confused with another if this share of its boxes, and so many, are given that one."""
EDGES = ("left", "top", "right", "bottom")
AGAINST = {
    "look": "It looks more like {rival} in other images than like {it}",
    "name": "It matches the meaning of {rival} better than that of {it}",
    "detector": "Your detector sees {rival} here, more than {it}",
}


class ClaimedBoxes(NamedTuple):
    """The boxes that the methods take, image by image, and what is to be said of the others."""

    positions: Ints
    """Of the images whose boxes are known, in the collection."""
    starts: Ints
    """Image i has the boxes from `starts[i]` to `starts[i + 1]`."""
    objects: list[Annotation]
    boxes: Floats
    """Clipped to the image."""
    classes: Ints
    words: Ints
    """Each class's word among the check's claims."""
    set_aside: list[Finding]
    """The rows of invalid boxes and of crowds."""

    def of_image(self, at: int) -> slice:
        return slice(self.starts[at], self.starts[at + 1])


class BoxScores(NamedTuple):
    claims: ClaimScores
    proposals: ProposalScores
    proposed_in: Ints
    """Per proposal, its image among `ClaimedBoxes.positions`."""
    class_aucs: Floats
    edge_aucs: Floats


def claimed_boxes(result: Scored) -> ClaimedBoxes:
    checked, column = result.checked, cache(result.checked.claims.column)
    spellings, known = set(checked.claims.spellings), checked.corrections.objects
    positions, sizes, objects, set_aside = [], [0], list[Annotation](), list[Finding]()
    for position, name in enumerate(checked.collection.names):
        # An image with tags but no boxes has not been boxed yet.
        if name not in known and checked.corrections.tag_sets.get(name) != ():
            continue
        own = [each for each in known.get(name, ()) if each.word in spellings]
        for each, fault in zip(own, _faults(own, [column(each.word) for each in own]), strict=True):
            if fault:
                set_aside.append(Finding("invalid box", name, each.word, 1.0, "yes", "", fault, each.box))
            if each.crowd:
                set_aside += _unjudged(name, each, "unsure", "It is around a crowd, so it is not judged.")
            elif fault and not fault.startswith("It reaches"):
                set_aside += _unjudged(name, each, "no", "It is not judged, since it is an invalid box.")
            else:
                objects.append(each)
        positions.append(position)
        sizes.append(len(objects))
    words, classes = np.unique(np.array([column(each.word) for each in objects], int), return_inverse=True)
    boxes = on_image(_corners(objects))
    return ClaimedBoxes(np.array(positions, int), np.array(sizes), objects, boxes, classes, words, set_aside)


def unjudged_section(result: Scored, claimed: ClaimedBoxes, *, because: str) -> Section:
    """For boxes of which only the geometry can be checked."""
    names = result.checked.collection.names
    findings = list(claimed.set_aside)
    for at, position in enumerate(claimed.positions):
        for each in claimed.objects[claimed.of_image(at)]:
            findings += _unjudged(names[position], each, "unsure", f"It cannot be judged, since {because}.")
    findings, answered = _settled(result, findings)
    remark = f"The classes and edges of boxes were not checked, and no missing ones sought, since {because}."
    return Section(
        findings=findings,
        explain=lambda each: _in_its_image(result, each),
        remarks=[remark],
        answered=answered,
    )


@dataclass(frozen=True, eq=False)
class BoxFindings:
    result: Scored
    claimed: ClaimedBoxes
    scores: BoxScores

    def section(self) -> Section:
        about_claims = [finding for pair in self._on_claims for finding in pair]
        missing = list(self._missing.values())
        found = [*self._confusions, *self.claimed.set_aside, *about_claims, *missing]
        findings, answered = _settled(self.result, found)
        told = [each for each in self._confusions if each in findings[: len(self._confusions)]]
        tells = {(wrong.image, wrong.tag) for wrong, _ in self._on_claims if wrong.flagged != "unsure"}
        for each in found:
            if each.flagged == "yes" and each.image:
                tells |= {(each.image, word) for word in (each.tag, each.suggestion) if word}
        return Section(
            findings=findings,
            explain=self.explain,
            remarks=list(self._remarks()),
            answered=answered,
            repeats={member for each in told for member in self._confusions[each]},
            tells=tells,
        )

    def explain(self, finding: Finding) -> Explanation:
        if finding.finding == "confusion":
            [members] = (
                own
                for each, own in self._confusions.items()
                if each[2] == finding.tag and each[5] == finding.suggestion
            )
            carriers, suggested = (self._examples(word) for word in (finding.tag, finding.suggestion))
            return Explanation(
                finding=finding, carriers=carriers, suggested=suggested, members=members[:MOST_MEMBERS]
            )
        position, point, better = self.result.checked.collection.position(finding.image), None, None
        if finding.finding == "missing box":
            rows = (
                row
                for row, each in self._missing.items()
                if (each.image, each.box) == (finding.image, finding.box)
            )
            point = self.scores.proposals.points[next(rows)]
        for row in np.flatnonzero(self._positions == position):
            if (self.claimed.objects[row].word, self.claimed.objects[row].box) == (finding.tag, finding.box):
                point, better = self.scores.claims.points[row], _box(self.scores.claims.better[row])
        explanation = _in_its_image(self.result, finding)
        return replace(
            explanation,
            carriers=self._examples(finding.tag, position, point),
            suggested=self._examples(finding.suggestion, position, point),
            place=better if finding.finding == "loose box" else explanation.place,
        )

    @cached_property
    def _positions(self) -> Ints:
        """Per claimed box, its image in the collection."""
        return self.claimed.positions.repeat(np.diff(self.claimed.starts))

    @cached_property
    def _labels(self) -> list[str]:
        return [self.result.labels[word] for word in self.claimed.words]

    @cached_property
    def _quoted(self) -> list[str]:
        """By class, and last the background."""
        meaning = self.result.checked.claims.vocabulary.meaning
        return [*(f"“{brief(meaning(label)) or label}”" for label in self._labels), "the background"]

    @cached_property
    def _on_claims(self) -> list[tuple[Finding, Finding]]:
        """Each judged box's `wrong box` and `loose box`."""
        claimed, scores, names = self.claimed, self.scores.claims, self.result.checked.collection.names
        can_name, can_fit = (aucs[claimed.classes] >= JUDGEABLE for aucs in self.scores[-2:])
        wrong, loose = scores.wrong, scores.loose
        # One fault is told once. A box on nothing fits badly, and a loose box holds much background.
        is_both = (wrong > THRESHOLD) & (loose > THRESHOLD) & can_name & can_fit
        is_misplaced = (scores.rival < 0) | (loose > wrong)
        is_misplaced &= (scores.rival >= 0) | (wrong < 0.99) | (iou(scores.better, claimed.boxes) < 0)
        wrong = np.where(is_both & is_misplaced, wrong * THRESHOLD, wrong)
        loose = np.where(is_both & ~is_misplaced, loose * THRESHOLD, loose)
        moves = (scores.better - claimed.boxes) / np.tile(sides(claimed.boxes), 2) * [1, 1, -1, -1]
        edges = np.abs(moves).argmax(axis=1)
        inwards = np.take_along_axis(moves, edges[:, None], axis=1)[:, 0] > 0
        columns = [self._positions, claimed.classes, wrong, loose, scores.rival, scores.rival_share > 0.5]
        columns += [scores.evidence, edges, inwards, scores.is_tiny, can_name, can_fit, is_both]
        on_class, on_fit, pairs = cache(self._on_class), cache(self._on_fit), []
        for each, row in zip(
            claimed.objects, zip(*(own.tolist() for own in columns), strict=True), strict=True
        ):
            (
                position,
                it,
                wrong_,
                loose_,
                rival,
                is_clear,
                evidence,
                edge,
                inward,
                is_tiny,
                named,
                fitted,
                both,
            ) = row
            name, better = names[position], self._labels[rival] if rival >= 0 and wrong_ > 0.05 else ""
            flag = _flag(wrong_, named and not is_tiny)
            why = on_class(flag, it, rival, is_clear, evidence, is_tiny, both, wrong_ > 0.1)
            first = Finding("wrong box", name, each.word, wrong_, flag, better, why, each.box)
            flag = _flag(loose_, fitted and not is_tiny)
            why = on_fit(flag, it, edge, inward, is_tiny, both, loose_ > 0.1)
            pairs.append((first, Finding("loose box", name, each.word, loose_, flag, "", why, each.box)))
        return pairs

    def _on_class(
        self,
        flag: Flag,
        it: int,
        rival: int,
        is_clear: bool,
        evidence: int,
        is_tiny: bool,
        both: bool,
        doubted: bool,
    ) -> str:
        if flag == "unsure":
            return (
                TINY
                if is_tiny
                else f"Boxes of {self._quoted[it]} cannot be told from others here; look for yourself."
            )
        if both and flag == "no":
            return "It is told as a loose box."
        if not doubted:
            return "Looks right: no other class fits it much better."
        why = AGAINST[EVIDENCE[evidence]].format(rival=self._quoted[rival], it=self._quoted[it])
        if rival < 0:
            why = f"It looks more like the background of other images than like {self._quoted[it]}"
        return f"{why}." if flag == "yes" else f"Not flagged, though {self._quoted[rival]} may fit it too."

    def _on_fit(
        self, flag: Flag, it: int, edge: int, inward: bool, is_tiny: bool, both: bool, doubted: bool
    ) -> str:
        if flag == "unsure":
            return (
                TINY
                if is_tiny
                else f"The edges of {self._quoted[it]} cannot be made out here; look for yourself."
            )
        if both and flag == "no":
            return "It is told as a wrong box."
        if not doubted:
            return "Looks right: no edge seems far off."
        fault = f"{EDGES[edge]} edge {'leaves too much room' if inward else 'cuts the object short'}"
        return f"Its {fault}." if flag == "yes" else f"Not flagged, though it may be that its {fault}."

    @cached_property
    def _is_open(self) -> Bools:
        """The proposals that no box stands for, in places where the source says that it boxed everything."""
        checked, proposals = self.result.checked, self.scores.proposals
        tagging, column, is_open = checked.tagging, cache(checked.claims.column), proposals.is_free.copy()
        spellings, words = set(checked.claims.spellings), self.claimed.words[proposals.classes]
        for at, rows in enumerate(self._proposals_by_image):
            name = checked.collection.names[self.claimed.positions[at]]
            objects = checked.corrections.objects.get(name, ())
            if partly := tagging.partly_boxed.get(name):
                is_open[rows] &= ~np.isin(words[rows], list(map(column, partly)))
            if tagging.federated:
                sought = [*checked.corrections.tag_sets.get(name, ()), *tagging.absent.get(name, ())]
                is_open[rows] &= np.isin(words[rows], list(map(column, sought)))
            if ignored := [each for each in objects if each.word not in spellings]:
                is_open[rows] &= iou(proposals.boxes[rows, None], _corners(ignored)).max(axis=1) < 0.3
        return is_open

    @cached_property
    def _proposals_by_image(self) -> list[Ints]:
        ends = np.searchsorted(self.scores.proposed_in, np.arange(1, len(self.claimed.positions)))
        return np.split(np.arange(len(self.scores.proposed_in)), ends)

    @cached_property
    def _unboxed(self) -> dict[int, tuple[int, int]]:
        """For each class that is not boxed throughout: how many of its clear instances lack a box, of all."""
        proposals, found = self.scores.proposals, {}
        for it in np.unique(proposals.classes[proposals.is_claimed]).tolist():
            boxed, free = (
                proposals.probability[own & (proposals.classes == it)]
                for own in (proposals.is_claimed, self._is_open)
            )
            lacking, having = (int((own >= np.median(boxed)).sum()) for own in (free, boxed))
            if lacking >= max(UNBOXED_COUNT, UNBOXED_SHARE * (lacking + having)):
                found[it] = lacking, lacking + having
        return found

    @cached_property
    def _missing(self) -> dict[int, Finding]:
        """By their rows among the proposals."""
        proposals, names, found = self.scores.proposals, self.result.checked.collection.names, {}
        is_worthy = self._is_open & (proposals.probability > LEAST_LISTED)
        for position, rows in zip(self.claimed.positions, self._proposals_by_image, strict=True):
            rows = rows[is_worthy[rows]]
            rows = rows[
                suppress(proposals.boxes[rows], proposals.probability[rows], above=0.25, most=len(rows))
            ]
            for rank, row in enumerate(rows.tolist()):
                it, probability = int(proposals.classes[row]), float(proposals.probability[row])
                flag = _flag(probability, it not in self._unboxed and self.scores.class_aucs[it] >= JUDGEABLE)
                if rank < MISSING_PER_IMAGE or flag == "yes":
                    why, box = self._on_missing(flag, it), _box(proposals.boxes[row])
                    found[row] = Finding(
                        "missing box", names[position], self._labels[it], probability, flag, "", why, box
                    )
        return found

    def _on_missing(self, flag: Flag, it: int) -> str:
        quoted = self._quoted[it]
        if it in self._unboxed:
            return f"Many a {quoted} seems to have no box, so none is flagged."
        return {
            "yes": f"It looks like the boxes of {quoted} in other images, and has none.",
            "no": f"Not flagged, though it looks a little like the boxes of {quoted}.",
            "unsure": f"Boxes of {quoted} cannot be told from others here; look for yourself.",
        }[flag]

    @cached_property
    def _confusions(self) -> dict[Finding, tuple[Finding, ...]]:
        """Each with its boxes, the most doubtful first."""
        scores, classes, found = self.scores.claims, self.claimed.classes, {}
        rows = np.array([row for row, (each, _) in enumerate(self._on_claims) if each.flagged == "yes"], int)
        rows = rows[scores.rival[rows] >= 0]
        rows = rows[np.argsort(-scores.wrong[rows], kind="stable")]
        seeming = classes.copy()
        seeming[rows] = scores.rival[rows]
        for (given, meant), count in Counter(
            zip(classes[rows].tolist(), seeming[rows].tolist(), strict=True)
        ).items():
            if count >= CONFUSED_COUNT and (share := count / (seeming == meant).sum()) >= CONFUSED_SHARE:
                own = rows[(classes[rows] == given) & (seeming[rows] == meant)]
                reason = (
                    f"About {round(share * 20) * 5}% of the boxes that look like {self._quoted[meant]} are "
                    f"called {self._quoted[given]} instead ({counted(count, 'box')})."
                )
                probability, labels = float(scores.wrong[own].mean()), self._labels
                pattern = Finding("confusion", "", labels[given], probability, "yes", labels[meant], reason)
                found[pattern] = tuple(self._on_claims[row][0] for row in own)
        return found

    def _remarks(self) -> Iterator[str]:
        for it, (lacking, clear) in self._unboxed.items():
            yield (
                f"{self._quoted[it]} does not seem to be boxed throughout: of {clear:,} places that look as "
                f"much like it as its clearer boxes do, {lacking:,} have no box. None of them is flagged."
            )
        partly = Counter(
            word for words in self.result.checked.tagging.partly_boxed.values() for word in set(words)
        )
        if partly:
            named = ", ".join(
                f"“{word}” in {counted(count, 'image')}" for word, count in partly.most_common(3)
            )
            more = f", and {len(partly) - 3:,} more classes" if len(partly) > 3 else ""
            yield f"No missing boxes were sought of a crowd or a not-exhaustive class: {named}{more}."
        if tiny := int(self.scores.claims.is_tiny.sum()):
            count = f"{tiny:,} of {counted(len(self.claimed.objects), 'box')}"
            yield f"Too small to judge: {count}. `bagwise index --detail` looks twice as closely."

    def _examples(
        self, word: str, position: int | None = None, point: Floats | None = None
    ) -> tuple[Example, ...]:
        """Sound and typical boxes of a class, and among those the ones most like `point`, one to an image."""
        claims, scores, groups = self.result.checked.claims, self.scores.claims, self.result.graph.groups
        is_fit = (self.claimed.words[self.claimed.classes] == claims.column(word)) & bool(word)
        is_fit &= np.maximum(scores.wrong, scores.loose) < THRESHOLD
        if position is not None:
            is_fit &= groups[self._positions] != groups[position]
        if not len(rows := np.flatnonzero(is_fit)):
            return ()
        rows = rows[spread(len(rows), CARRIERS_CONSIDERED)]
        points = scores.points[rows].astype(np.float32)
        likeness = (
            points @ (unit(points.sum(axis=0)) + (0 if point is None else 0.5 * point)) - scores.is_tiny[rows]
        )
        best: dict[int, int] = {}
        for row in rows[highest(likeness, 20 * EXAMPLES)]:
            best.setdefault(self._positions[row], row)
        names, objects = self.result.checked.collection.names, self.claimed.objects
        return tuple(
            Example(names[at], claims.tags(at), box=objects[row].box.clipped()) for at, row in best.items()
        )[:EXAMPLES]


TINY = "It is too small to judge; look for yourself."


def _faults(objects: Sequence[Annotation], words: Sequence[int]) -> Iterator[str]:
    """What makes each of an image's boxes invalid, or ""."""
    boxes = _corners(objects)
    for at, each in enumerate(objects):
        box = each.box
        if not box.area:
            yield "It is empty: its width or its height is zero or less."
        elif not box.clipped():
            yield "It lies off the image."
        elif any(
            (words[other], objects[other].annotator) == (words[at], each.annotator)
            for other in (
                np.flatnonzero(iou(boxes[at], boxes[:at]) >= DOUBLED) if words[at] in words[:at] else ()
            )
        ):
            yield "It is doubled: another box of its class lies in the same place."
        elif (overhang := max(-box.left, -box.top, box.right - 1, box.bottom - 1)) > OVERHANG:
            yield f"It reaches past the image's border, by {overhang:.0%} of the image."
        else:
            yield ""


def _unjudged(image: str, each: Annotation, flag: Flag, reason: str) -> list[Finding]:
    return [
        Finding(kind, image, each.word, 0.0, flag, "", reason, each.box)
        for kind in ("wrong box", "loose box")
    ]


def _settled(result: Scored, findings: Sequence[Finding]) -> tuple[list[Finding], set[Finding]]:
    """The findings, with those that a person has answered unflagged; and those."""
    corrections, findings, answered = result.checked.corrections, list(findings), set()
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


def _corners(objects: Sequence[Annotation]) -> Floats:
    return np.array([each.box for each in objects], float).reshape(-1, 4)


def _box(corners: Floats) -> Box:
    return Box(*(round(corner, 4) for corner in corners.tolist()))
