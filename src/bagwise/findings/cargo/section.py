"""The findings about cargo as a section of the check: a row for each view, and an outline for each row."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bagwise.core.findings import Explanation, Finding, Section
from bagwise.core.tags import Box
from bagwise.findings.cargo.goods import GoodsFindings, Sighting
from bagwise.findings.explain import carriers, explain_image
from bagwise.findings.reasons import SETTLED, quoted
from bagwise.findings.rows import Cause
from bagwise.findings.scored import Scored

SAME_PLACE = 0.5
"""The overlap from which two outlines are of the same goods."""


class CargoRows:
    def __init__(
        self, goods: GoodsFindings, sightings: Iterable[Sighting], is_settled: Callable[[Finding], bool]
    ) -> None:
        self._goods, self._result, self._is_settled = goods, goods.result, is_settled
        self._views = defaultdict[int, list[str]](list)
        for name, first in zip(goods.result.checked.collection.names, goods.cargo.consignments, strict=True):
            self._views[int(first)].append(name)
        self._by_tags = _missing_words(goods.result)
        self._sightings = self._joined(sightings)
        self._alarms = [each for each in self._sightings if each.watched and each.finding.flagged == "yes"]
        self._places = defaultdict[str, dict[str, Box]](dict)
        for each in self._sightings:
            if each.place:
                self._places[each.finding.image][each.finding.tag] = each.place
        self.watched = {row[1:3] for each in self._sightings if each.watched for row in self._on_views(each)}
        """The (image, tag) pairs of watched goods."""

    def section(self, amounts: Iterable[Finding], remarks: Sequence[str]) -> Section:
        rows = [*amounts, *(row for each in self._sightings if each.listed for row in self._on_views(each))]
        repeats = {
            row for each in self._sightings for guess in self._guesses(each) for row in self._on_views(guess)
        }
        rows += {row[:3]: row for row in sorted(repeats)}.values()
        repeats.update(
            row for each in filter(self._is_watched_too, self._sightings) for row in self._on_views(each)
        )
        why = f"{SETTLED[Cause.ANSWER]}."
        answered = {
            row: row._replace(probability=0.0, flagged="no", reason=why)
            for row in filter(self._is_settled, rows)
        }
        return Section(
            findings=[answered.get(row, row) for row in rows],
            explain=self._explain,
            place=self._place,
            remarks=remarks,
            repeats=repeats,
            answered=set(answered.values()),
            urgent={row for row in rows if row.finding == "unusual" or row[1:3] in self.watched},
        )

    def doubts(self) -> list[Finding]:
        """Every sighting that no answer has settled, however faint."""
        return [
            each.finding for each in self._sightings if not any(map(self._is_settled, self._on_views(each)))
        ]

    def _joined(self, sightings: Iterable[Sighting]) -> list[Sighting]:
        """One for each word in each consignment, with the highest probability that anything gives it.

        A faint sighting leaves the row to the check of tags, where that doubts more.
        """
        claims = self._result.checked.claims
        joined: dict[tuple[int, str], Sighting] = {}
        for sighting in sorted(sightings, key=lambda each: each.finding.probability):
            first, finding = int(claims.views[sighting.scan]), sighting.finding
            doubt = max(finding.probability, self._by_tags[first].get(claims.column(finding.tag), 0))
            is_watched = sighting.watched or joined.get((first, finding.tag), sighting).watched
            joined[first, finding.tag] = sighting._replace(
                finding=finding._replace(probability=doubt) if finding.flagged == "yes" else finding,
                watched=is_watched,
                listed=sighting.listed and (finding.flagged == "yes" or finding.probability == doubt),
            )
        return list(joined.values())

    def _guesses(self, sighting: Sighting) -> Iterator[Sighting]:
        """The check of tags takes unknown goods for the nearest that it knows. That is the same fault."""
        goods, (finding, scan, place, *_) = self._goods, sighting
        if not place or finding.flagged != "yes":
            return
        for word, doubt in self._by_tags[int(goods.cargo.consignments[scan])].items():
            tag = self._result.labels[word]
            if doubt > goods.threshold and tag not in self._places[finding.image]:
                theirs = goods.box(scan, goods.model.outline(goods.cargo, scan, word))
                if theirs and theirs.overlap(place) > SAME_PLACE:
                    it = quoted(self._result.checked.claims.vocabulary, tag)
                    why = f"Undeclared goods that another finding tells: they also look like {it}."
                    yield Sighting(Finding("missing", finding.image, tag, doubt, "yes", reason=why), scan)

    def _is_watched_too(self, sighting: Sighting) -> bool:
        """Whether these goods are also flagged by a name that is watched for."""
        if sighting.watched or not sighting.place:
            return False
        places = [each.place for each in self._alarms if each.scan == sighting.scan and each.place]
        return any(place.overlap(sighting.place) > SAME_PLACE for place in places)

    def _on_views(self, sighting: Sighting) -> list[Finding]:
        """The view that shows the goods is to come first. An `unusual` scan is only that view."""
        finding, views = sighting.finding, self._views[int(self._goods.cargo.consignments[sighting.scan])]
        less = float(np.nextafter(finding.probability, 0))
        others = [finding._replace(image=view, probability=less) for view in views if view != finding.image]
        return [finding, *(others if finding.tag else ())]

    def _explain(self, finding: Finding) -> Explanation:
        alike = carriers(self._result, finding.tag, self._result.checked.collection.position(finding.image))
        return replace(explain_image(self._result, finding), carriers=alike, place=self._place(finding))

    def _place(self, finding: Finding) -> Box | None:
        """Around the goods that are undeclared or counted; for a false item, around what is there instead."""
        checked, goods, places = self._result.checked, self._goods, self._places.get(finding.image, {})
        sought = finding.suggestion if finding.finding == "wrong" else finding.tag
        if finding.finding == "mismatch" or (
            finding.finding == "wrong" and finding.flagged == "yes" and places
        ):
            return places.get(sought) or next(reversed(places.values()), None)
        if finding.finding in ("missing", "unusual") and sought in places:
            return places[sought]
        if not sought or (word := checked.claims.column(sought)) < 0:
            return None
        scan = checked.collection.position(finding.image)
        return goods.box(scan, goods.model.outline(goods.cargo, scan, word))


def _missing_words(result: Scored) -> defaultdict[int, dict[int, float]]:
    """By consignment and word, the highest probability that the check of tags gives on any view."""
    found, candidates = defaultdict[int, dict[int, float]](dict), result.scores.candidates
    candidates = candidates.take(result.judged[candidates.word])
    for scan, word, doubt, *_ in zip(*candidates.take(np.argsort(candidates.probability)), strict=True):
        found[int(result.checked.claims.views[scan])][int(word)] = float(doubt)
    return found
