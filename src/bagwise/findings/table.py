"""The findings of a check, of every kind, in one table that can be filtered, ordered and explained."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from copy import copy
from dataclasses import replace
from functools import cache
from html import escape
from itertools import chain
from typing import Self

import numpy as np

from bagwise.core.arrays import Bools, blocks
from bagwise.core.errors import InputError
from bagwise.core.findings import Explanation, Finding, Flag, Kind, Section, WordSummary
from bagwise.findings.cargo.false_items import pair_false_items
from bagwise.findings.explain import carriers, explain_image, place
from bagwise.findings.images import ImageFindings
from bagwise.findings.kinds import KINDS, domain_of, kind_named
from bagwise.findings.patterns import confusion_section
from bagwise.findings.reasons import level_remarks, spelled_out
from bagwise.findings.rows import (
    FLAGS,
    KIND_NAMES,
    NO,
    THRESHOLD,
    YES,
    Cause,
    Rows,
    Taught,
    is_among,
    is_kind,
    is_minor,
    is_same_fault,
    judged_words,
    mark_repeats,
    move_threshold,
    ranked,
    rows_of,
    tag_rows,
)
from bagwise.findings.scored import Scored
from bagwise.findings.summary import Summary, summarise, word_summaries

ROWS_PER_BLOCK = 50_000
"""Rows that are spelled out at once, so that a million never stand in memory as text."""
SAME_BOX = 0.5
"""The overlap from which two checks are taken to propose the same box."""


class FindingTable:
    """`Finding` records, flagged ones first and worst first. They are made as they are asked for."""

    def __init__(
        self,
        result: Scored,
        sections: Sequence[Section] = (),
        *,
        taught: Taught | None = None,
        threshold: float = THRESHOLD,
    ) -> None:
        self._result, self._taught, self._images = result, taught or {}, ImageFindings(result)
        self.domain = domain_of(result.checked.tagging)
        tags = tag_rows(result, self._taught, boxed=chain.from_iterable(each.tells for each in sections))
        move_threshold(tags, threshold)
        self.remarks = [remark for section in sections for remark in section.remarks] + level_remarks(result)
        # A section knows more than the tags and the whole image do of anything that it lists too.
        theirs = [(finding, section) for section in sections for finding in section.findings]
        told = {_subject(finding) for finding, _ in theirs if not finding.box}
        own = confusion_section(result, tags, threshold), self._images.section()
        self._listed = [
            (each, part) for part in own for each in part.findings if _subject(each) not in told
        ] + theirs
        listed = self._listed_rows()
        move_threshold(listed, threshold)
        again = listed[is_kind(listed, "missing")]
        tags = tags[
            ~(
                is_kind(tags, "missing")
                & is_among(tags["image"], tags["word"], (again["image"], again["word"]))
            )
        ]
        self._places = [section.place for section in sections if section.place]
        rows, self._labels = np.concatenate([tags, listed]), result.labels
        if self.domain == "cargo":
            self._labels = pair_false_items(result, rows, [finding.tag for finding, _ in self._listed])
        self._all = self._rows = ranked(rows)
        self._kinds = KIND_NAMES
        mark_repeats(result, self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Finding]:
        parts = (self._rows[block] for block in blocks(len(self), ROWS_PER_BLOCK))
        return chain.from_iterable(map(self._spelled, parts))

    def worst(self, count: int = 20, *, skip: int = 0) -> list[Finding]:
        return self._spelled(self._rows[skip : skip + count])

    def highlights(self, count: int) -> list[Finding]:
        """The worst flagged findings, for a person to read.

        A fault is told once. Copies and odd images get a fifth of the room, or what the others leave.
        """
        rows = self._rows[self._rows["flag"] == YES]
        if self._kinds == KIND_NAMES:  # Else the row that tells the fault may not be listed.
            rows = rows[~rows["repeat"]]
        major, minor = rows[~is_minor(rows)], rows[is_minor(rows)]
        minor = minor[: max(count // 5, count - len(major))]
        return self._spelled(np.concatenate([major[: count - len(minor)], minor]))

    def most_doubtful(self, count: int) -> list[Finding]:
        """The open doubts about what the source claims that came nearest to being flagged."""
        rows = self._rows
        claimed = (name for name, kind in KINDS.items() if kind.if_right in ("remove", "edit"))
        kinds = self._kinds if self._kinds != KIND_NAMES else set(claimed) - {"mismatch"}
        is_open = np.isin(rows["cause"], (Cause.ANSWER, Cause.BOXES), invert=True) & ~rows["other_view"]
        return self._spelled(rows[is_kind(rows, *kinds) & (rows["flag"] == NO) & is_open][:count])

    def for_review(self) -> Self:
        """In the order to work through: rows that repeat a fault, copies and odd images come last.

        A manifest's repeats are left out. They return at the next check if the answer did not mend them.
        """
        rows = self._rows[~is_same_fault(self._rows)] if self.domain == "cargo" else self._rows
        return self._of(rows[np.lexsort((rows["repeat"], is_minor(rows), rows["flag"] != YES))])

    def counts(self) -> dict[Kind, int]:
        return dict(
            zip(KIND_NAMES, np.bincount(self._rows["kind"], minlength=len(KINDS)).tolist(), strict=True)
        )

    def where(
        self,
        *,
        kind: Kind | Sequence[Kind] | None = None,
        flagged: Flag | None = None,
        word: str | None = None,
        image: str | Set[str] | None = None,
        answered: bool | None = None,
    ) -> Self:
        """Those findings that meet every condition given."""
        rows, position = self._rows, self._result.checked.collection.position
        if kind is not None:
            rows = rows[is_kind(rows, *map(kind_named, [kind] if isinstance(kind, str) else kind))]
        if flagged is not None:
            if flagged not in FLAGS:
                raise InputError(f"`flagged` is yes, no or unsure, not {flagged!r}.")
            rows = rows[rows["flag"] == FLAGS.index(flagged)]
        if image is not None:
            rows = rows[
                np.isin(rows["image"], list(map(position, {image} if isinstance(image, str) else image)))
            ]
        if word is not None:
            rows = rows[self._is_about(rows, [word])]
        if answered is not None:
            rows = rows[(rows["cause"] == Cause.ANSWER) == answered]
        return self._of(rows)

    def only(self, kinds: Sequence[Kind]) -> Self:
        """Like `where`, but the summary still speaks of every tag, and says which kinds it counts."""
        chosen = self.where(kind=kinds)
        chosen._kinds = tuple(name for name in KIND_NAMES if name in kinds)
        return chosen

    def without(
        self, is_dropped: Callable[[Finding], bool], *, images: Set[str], words: Iterable[str] = ()
    ) -> Self:
        """Less the findings on `words`, and those for which `is_dropped` holds. To be quick, that is asked
        only of patterns, of findings on `images`, and of their copies.
        """
        rows, collection = self._rows[~self._is_about(self._rows, words)], self._result.checked.collection
        touched = np.isin(rows["image"], [-1, *(collection.position(n) for n in images if n in collection)])
        for at in np.flatnonzero(is_kind(rows, "duplicate")):
            touched[at] |= self._listed[rows["listed"][at]][0].suggestion in images
        touched[touched] = list(map(is_dropped, self._spelled(rows[touched])))
        return self._of(rows[~touched])

    def new_since(self, earlier: Iterable[Finding]) -> Self:
        """The flagged findings that an earlier check did not flag."""
        canonical = self._result.checked.claims.vocabulary.canonical

        def key(finding: Finding) -> tuple[str, ...]:
            other = finding.suggestion if finding.finding == "confusion" else finding.phrase
            return finding.finding, finding.image, canonical(finding.tag), canonical(other)

        known = defaultdict(list)
        for finding in earlier:
            if finding.flagged == "yes":
                known[key(finding)].append(finding.box)

        def is_new(finding: Finding) -> bool:
            box, boxes = finding.box, known.get(key(finding), ())
            return not any(old == box or (old and box and box.overlap(old) > SAME_BOX) for old in boxes)

        flagged = self.where(flagged="yes")
        return self._of(flagged._rows[np.array(list(map(is_new, flagged)), bool)])

    @property
    def is_whole(self) -> bool:
        """Whether no filter has been applied."""
        return self._rows is self._all

    @property
    def shift(self) -> Finding | None:
        """The finding that the source's rows have slipped against their images, if there is one."""
        return next((each for each, _ in self._listed if each.finding == "confusion" and not each.tag), None)

    @property
    def summary(self) -> Summary:
        rows = self._rows if self._kinds == KIND_NAMES else self._all
        return summarise(self._result, rows, kinds=self._kinds)

    @property
    def words(self) -> list[WordSummary]:
        """Every word in use, the most often wrong first."""
        rows = self._rows if self._kinds == KIND_NAMES else self._all
        return word_summaries(self._result, rows, judged_words(self._result, self._taught))

    def explain(self, finding: Finding) -> Explanation:
        result, rows = self._result, self._all
        position = result.checked.collection.position(finding.image) if finding.image else -1
        for at in rows["listed"][(rows["image"] == position) & (rows["listed"] >= 0)]:
            listed, section = self._listed[at]
            if _subject(listed) == _subject(finding):
                explanation = replace(section.explain(listed), finding=finding)
                break
        else:
            explanation = replace(
                explain_image(result, finding),
                carriers=carriers(result, finding.tag, position),
                suggested=carriers(result, finding.suggestion, position),
                place=next(filter(None, (find(finding) for find in self._places)), None)
                or place(result, finding),
            )
        if finding.image and KINDS[finding.finding].target in ("tag", "tag set", "image"):
            return replace(explanation, copies=self._images.copies_of(finding.image))
        return explanation

    def describe(self, word: str) -> str:
        """What a code means; empty for a plain word."""
        return self._result.checked.claims.vocabulary.meaning(word)

    def __repr__(self) -> str:
        return f"<Findings: {self.summary}>"

    def _repr_html_(self) -> str:
        columns = Finding._fields[: Finding._fields.index("reason") + 1]
        rounded = [
            row._replace(probability=round(row.probability, 3))[: len(columns)] for row in self.worst(10)
        ]
        return (
            f"<p>{escape(str(self.summary))}</p><table>{''.join(map(_html_row, [columns, *rounded]))}</table>"
        )

    def _of(self, rows: Rows) -> Self:
        chosen = copy(self)
        chosen._rows = rows
        return chosen

    def _spelled(self, rows: Rows) -> list[Finding]:
        about_tags = spelled_out(self._result, rows[rows["listed"] < 0], self._labels)
        return [
            next(about_tags) if at < 0 else self._listed[at][0]._replace(flagged=FLAGS[flag])
            for at, flag in rows[["listed", "flag"]].tolist()
        ]

    def _is_about(self, rows: Rows, words: Iterable[str]) -> Bools:
        """By the word that the check knows a spelling as. Phrases and unknown words go by their text."""
        claims, words = self._result.checked.claims, list(words)
        found = np.isin(rows["word"], list(set(map(claims.column, words)) - {-1}))
        keys = set(map(claims.vocabulary.canonical, words))
        for at in np.flatnonzero((rows["word"] < 0) & (rows["listed"] >= 0)) if keys else ():
            finding, _ = self._listed[rows["listed"][at]]
            found[at] = claims.vocabulary.canonical(finding.phrase or finding.tag) in keys
        return found

    def _listed_rows(self) -> Rows:
        checked = self._result.checked
        position, column = cache(checked.collection.position), cache(checked.claims.column)
        cells = [
            (
                KIND_NAMES.index(finding.finding),
                FLAGS.index(finding.flagged),
                Cause.ANSWER if finding in section.answered else Cause.EVIDENCE,
                finding in section.urgent,
                finding in section.repeats,
                position(finding.image) if finding.image else -1,
                column(finding.tag) if finding.tag else -1,
            )
            for finding, section in self._listed
        ]
        kind, flag, cause, urgent, repeat, image, word = np.array(cells, int).reshape(-1, 7).T
        probability = [finding.probability for finding, _ in self._listed]
        rows = rows_of(
            "wrong", image, probability, flag=flag, cause=cause, word=word, listed=range(len(cells))
        )
        rows["kind"], rows["urgent"], rows["repeat"] = kind, urgent, repeat
        seen = set()  # What is said of a consignment's goods stands on each of its scans, and counts once.
        goods = np.flatnonzero(is_kind(rows, "amount", "missing"))
        for at in goods[np.argsort(-rows["probability"][goods], kind="stable")]:
            case = checked.claims.views[image[at]], kind[at], self._listed[at][0].tag
            rows["other_view"][at] = case in seen
            seen.add(case)
        return rows


def _subject(finding: Finding) -> tuple[object, ...]:
    """What a finding is about, whatever was said of it."""
    meant = finding.suggestion if finding.finding == "confusion" else ""
    return finding.finding, finding.image, finding.tag, meant, finding.box, finding.phrase


def _html_row(cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in cells) + "</tr>"
