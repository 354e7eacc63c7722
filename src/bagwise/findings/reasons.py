"""From rows of numbers to findings in the user's own words, each with the sentence that says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import shorten
from typing import NamedTuple

from bagwise.core.answers import TAG_SET_MARK
from bagwise.core.findings import Finding, Flag, Kind
from bagwise.core.tags import Vocabulary
from bagwise.findings.kinds import TERMS, Terms, domain_of
from bagwise.findings.rows import FLAGS, KIND_NAMES, YES, Cause, Rows
from bagwise.findings.scored import Scored
from bagwise.words.codes import LEVELS

LONGEST_DESCRIPTION = 50
"""A tariff's descriptions run to hundreds of characters, and their start says enough."""


class Clauses(NamedTuple):
    against: str
    in_favour: str


EVIDENCE = {
    "text": Clauses(
        "the {image} does not match the meaning of {it}", "the {image} matches the meaning of {it}"
    ),
    "regions": Clauses("no part of the {image} looks like {it}", "a part of the {image} looks like {it}"),
    "cooccurrence": Clauses(
        "{it} seldom goes with the other {tag}s here", "{it} often goes with the other {tag}s here"
    ),
    "rival": Clauses(
        "another {word} explains the {image} better than {it}", "nothing else explains {it} away"
    ),
    "own model": Clauses("your model does not see {it} here", "your model sees {it} here"),
    "confusion": Clauses(
        "{it} is often given to {image}s that look like this one, in error",
        "{image}s like this one are often given another {word} in place of {it}",
    ),
    "concept": Clauses(
        "the concept that you taught does not see {it} here", "the concept that you taught sees {it} here"
    ),
    "histograms": Clauses(
        "{image}s of this colour and texture have {tag}s far from {it} in meaning",
        "{image}s of this colour and texture have {tag}s near {it} in meaning",
    ),
    "": Clauses("{it} does not fit the {image}", "{it} fits the {image}"),
}
"""By the name of the evidence that moved a score most. The look-alikes speak by their count."""
OTHER_EVIDENCE = Clauses("the evidence “{name}” speaks against {it}", "the evidence “{name}” speaks for {it}")
SETTLED: dict[int, str] = {
    Cause.ANSWER: "You have answered this",
    Cause.CONFLICT: "Conflict: the tag file was edited against your answer, so answer again",
    Cause.BOXES: "The findings on its boxes tell this",
}


def spelled_out(result: Scored, rows: Rows, labels: Sequence[str] = ()) -> Iterator[Finding]:
    """For rows about tags and tag sets. `labels` are the result's, and any more that the rows suggest."""
    claims, labels, names = result.checked.claims, labels or result.labels, result.checked.collection.names
    terms = TERMS["cargo" if domain_of(result.checked.tagging) == "cargo" else "photos"]
    evidence = [*result.scores.evidence, "" if result.checker else "histograms"]  # The last is read by −1.
    compared = (result.scores.lookalikes[rows["image"]] >= 0).sum(axis=1).tolist()
    meaning = cache(lambda spelling: _brief(claims.vocabulary.meaning(spelling)))
    level = cache(lambda word, spelling: _level(result, word, spelling))
    sentence = cache(lambda *case: Reason(terms, *case).sentence())  # A million rows share a few hundred.
    columns = ["kind", "flag", "cause", "evidence", "carriers", "other_view", "image", "word", "spelling"]

    for row, among in zip(rows[[*columns, "suggestion", "probability"]].tolist(), compared, strict=True):
        kind, flag, cause, source, carriers, other_view, image, word, spelling, other, probability = row
        kind, tag, suggestion = KIND_NAMES[kind], "", ""
        if word < 0:
            why = SETTLED.get(cause) or _on_tag_set(terms, FLAGS[flag])
            # By these, a verdict that comes back after the image was tagged anew is known to be stale.
            why += TAG_SET_MARK + "; ".join(sorted(result.checked.corrections.tags(names[image])))
        else:
            tag = claims.spellings[spelling] if spelling >= 0 else labels[word]
            suggestion = labels[other] if other >= 0 else ""
            it = f"“{meaning(tag)}”" if meaning(tag) else ""
            better = f"“{meaning(suggestion) or suggestion}”" if suggestion and flag == YES else ""
            name = "concept" if cause == Cause.CONCEPT else evidence[source]
            case = kind, FLAGS[flag], cause, name, carriers, among, other_view, it, better
            why = sentence(*case) + level(word, tag) + "."
        yield Finding(kind, names[image], tag, probability, FLAGS[flag], suggestion, why)


@dataclass(frozen=True)
class Reason:
    """Why a word is doubted or proposed: the evidence that moved its score most, then the look-alikes."""

    terms: Terms
    kind: Kind
    flag: Flag
    cause: int
    evidence: str
    carriers: int
    """Of the `compared` look-alikes; −1 if they were not counted."""
    compared: int
    other_view: bool
    description: str
    better: str

    def sentence(self) -> str:
        """Less its full stop."""
        if self.cause in SETTLED:
            return SETTLED[self.cause]
        if self.flag == "unsure":
            subject = self.description or "This word"
            return f"{subject} cannot be judged on these {self.terms.image}s; look for yourself, or teach it"
        if self.kind == "missing":
            return self._on_missing()
        if self.flag == "yes":
            why = self._why(applies=False)
            return why[0].upper() + why[1:] + (f"; {self.better} fits better" if self.better else "")
        if self.evidence == "concept" or self._is_most:
            return f"Looks right: {self._why(applies=True)}"
        if self._is_counted:
            return f"Not flagged, though {self._tally(only=True)}"
        return f"The evidence against {self.description or 'it'} is too weak to flag"

    def _on_missing(self) -> str:
        if self.cause == Cause.UNTAGGED and self.flag == "yes":
            return f"Suggested: {self._why(applies=True)}"
        if self.flag == "yes":
            return f"{self.terms.unclaimed}: {self._why(applies=True)}"
        if self.evidence == "concept":
            return f"Not flagged: {self._why(applies=False)}"
        lead = "Suggested" if self.cause == Cause.UNTAGGED else "Perhaps"
        if self._is_counted and self.carriers:
            return f"{lead}: {self._tally(only=False)}"
        return f"{lead}: it is among the likeliest {self.terms.word}s here, but too weak to flag"

    def _why(self, *, applies: bool) -> str:
        agrees = self._is_counted and (self.carriers > 0 if applies else not self._is_most)
        tally = self._tally(only=not applies)
        # The look-alikes speak by their count, and a rival by being named as the better word.
        is_told = self.evidence == "neighbours" or (self.evidence == "rival" and bool(self.better))
        name = "" if is_told else self.evidence
        if agrees and not name:
            return tally
        clause = EVIDENCE.get(name, OTHER_EVIDENCE)[applies]
        it = self.description or f"this {self.terms.word}"
        why = clause.format(it=it, name=name, **self.terms._asdict())
        if not self._is_counted or self.evidence == "concept":
            return why
        return f"{why}, {'and' if agrees else 'though'} {self._tally(only=agrees and not applies, it='it')}"

    @property
    def _is_counted(self) -> bool:
        return self.carriers >= 0 and self.compared > 0

    @property
    def _is_most(self) -> bool:
        return self._is_counted and 2 * self.carriers >= self.compared

    def _tally(self, *, only: bool, it: str = "") -> str:
        terms, count = self.terms, self.carriers
        number = f"only {count}" if only and count else count or "none"
        others = (
            f"{terms.image}s most like its other view" if self.other_view else f"most similar {terms.image}s"
        )
        verb = terms.carry if count > 1 else terms.carries
        return f"{number} of the {max(self.compared, count)} {others} {verb} {it or self.description or 'it'}"


def _brief(description: str) -> str:
    short = shorten(description, LONGEST_DESCRIPTION, placeholder="…")
    return description[:LONGEST_DESCRIPTION] if short == "…" else short  # Not every script has spaces.


def quoted(vocabulary: Vocabulary, tag: str) -> str:
    """What a code means, or else the word itself."""
    return f"“{_brief(vocabulary.meaning(tag)) or tag}”"


def _on_tag_set(terms: Terms, flag: Flag) -> str:
    return {
        "yes": f"The {terms.tag}s as a whole do not fit; they may belong to another {terms.image}",
        "no": f"The {terms.tag}s as a whole fit the {terms.image}",
        "unsure": f"The {terms.tag}s of these {terms.image}s cannot be told apart",
    }[flag]


def _level(result: Scored, word: int, spelling: str) -> str:
    """Such as " (judged at heading 8471)"; empty for a word that is judged as it stands."""
    claims = result.checked.claims
    level = claims.words[word]
    if level not in claims.hierarchy:
        return ""
    if claims.vocabulary.codes and len(level) in LEVELS:
        return f" (judged at {LEVELS[len(level)]} {level})"
    return "" if level == claims.vocabulary.canonical(spelling) else f" (judged as {level})"


def level_remarks(result: Scored) -> list[str]:
    """What "judged at heading 8471" means, if some code is judged less finely than it is declared."""
    claims = result.checked.claims
    coarse = [level for level in claims.words if level in claims.hierarchy and len(level) in LEVELS]
    if not claims.vocabulary.codes or len(level := min(coarse, key=len, default="")) in (0, max(LEVELS)):
        return []
    return [
        f"“Judged at {LEVELS[len(level)]} {level}” means that all codes that start with {level} count as "
        "one kind of goods. A code is judged more finely only where scans tell it from the others."
    ]
