"""From the scores of captions to their findings: a `wrong` row for each, and its most doubted phrases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from bagwise.checking.captions.phrases import PhraseScores
from bagwise.checking.captions.whole import WholeScores
from bagwise.core.arrays import Floats, Ints, highest
from bagwise.core.findings import Example, Explanation, Finding, Flag, Section
from bagwise.findings.cards import CARRIERS
from bagwise.findings.rows import THRESHOLD
from bagwise.findings.scored import Scored
from bagwise.words.phrases import Word

LONGEST_PHRASE = 3
WORD_COST = 0.03
"""The share of the doubt that a third word, or one that cannot be seen, must bring to join a phrase."""
MARK_COST = 0.3
"""The same for a comma or a full stop: a phrase seldom runs across one."""
REPEAT_WORTH = 0.1
"""An answer edits a phrase where it first stands, so a phrase that stood before is a last resort."""
WORTH_TELLING = 0.1
"""Under this probability, a row suggests nothing."""
SWAP_ODDS = 20
"""A swap explains two captions at once, so it is this much likelier than any wrong word in them."""
LONGEST_QUOTE = 120
"""Letters of another caption. A reason is a line or two."""


class Caption(NamedTuple):
    image: str
    text: str
    passages: Sequence[Sequence[Word]]


class Phrase(NamedTuple):
    span: tuple[int, int]
    odds: float
    other_odds: float
    """Those of the other words of its passage."""
    suggestion: str
    word: str
    better: str
    gain: float
    """These three are about the one word that the suggestion changes."""


@dataclass
class CaptionFindings:
    result: Scored
    captions: Sequence[Caption]
    """Those that have scores."""
    findings: list[Finding] = field(default_factory=list)
    repeats: set[Finding] = field(default_factory=set)
    _phrases: dict[Finding, Phrase] = field(default_factory=dict)
    _partners: dict[Finding, str] = field(default_factory=dict)

    def add_unjudged(self, captions: Sequence[Caption], reason: str) -> None:
        for caption in captions:
            self.findings.append(Finding("wrong", caption.image, caption.text, 0.0, "unsure", reason=reason))

    def add_scored(self, wholes: WholeScores, words: PhraseScores) -> None:
        """A caption is sound, is about another image, or has a wrong word. The last two's odds add up."""
        owners = np.repeat(np.arange(len(self.captions)), [len(own.passages) for own in self.captions])
        word_odds = np.bincount(owners[words.passage], words.odds, minlength=len(self.captions))
        misplaced = np.exp(wholes.log_odds) + (wholes.swapped_with >= 0) * SWAP_ODDS * word_odds
        probabilities = wholes.ranked(np.log(misplaced + word_odds))
        for at, phrases in enumerate(_phrases(self.captions, words)):
            caption, probability = self.captions[at], float(probabilities[at])
            whole = Finding("wrong", caption.image, caption.text, probability, _flag(probability, wholes))
            rows = list(_phrase_rows(caption, phrases, misplaced[at], wholes))
            self._phrases |= dict(zip(rows, phrases, strict=False))
            is_a_word = rows[0].suggestion and word_odds[at] > misplaced[at]
            whole = self._mended(whole, rows[0]) if is_a_word else self._as_a_whole(whole, wholes, at)
            self.findings += [whole, *rows]

    def section(self, remarks: Sequence[str] = ()) -> Section:
        return Section(findings=self.findings, explain=self._explain, remarks=remarks, repeats=self.repeats)

    def _mended(self, whole: Finding, worst: Finding) -> Finding:
        """The caption's row where a word is to blame. If that is flagged, the fault is told there."""
        phrase = self._phrases[worst]
        start, end = phrase.span
        mended = whole.tag[:start] + phrase.suggestion + whole.tag[end:]
        whole = whole._replace(suggestion=mended, reason=worst.reason)
        self._phrases[whole] = phrase
        if worst.flagged == "yes":
            self.repeats.add(whole)
        return whole

    def _as_a_whole(self, whole: Finding, wholes: WholeScores, at: int) -> Finding:
        if (partner := wholes.swapped_with[at]) >= 0:
            other = self.captions[partner]
            reason = f"Seems swapped with the caption of {other.image}: each fits the other's image."
            whole = whole._replace(suggestion=other.text, reason=reason)
            self._partners[whole] = other.image
            return whole
        if whole.probability <= THRESHOLD:
            is_sure = whole.probability < WORTH_TELLING
            return whole._replace(
                reason="It fits the image." if is_sure else "It fits the image only loosely."
            )
        reason = "It fits the image poorly."
        if (likeliest := wholes.likeliest[at]) >= 0:
            quote = shorten(self.captions[likeliest].text, LONGEST_QUOTE, placeholder="…").rstrip(" .")
            reason += f" Of the other images' captions, the nearest is “{quote}”."
        return whole._replace(reason=reason)

    def _explain(self, finding: Finding) -> Explanation:
        collection, near = self.result.checked.collection, self.result.graph.near
        position = collection.position(finding.image)
        lookalikes = near.positions[position][near.similarities[position] > -1][:CARRIERS]
        partner = self._partners.get(finding)
        explanation = Explanation(
            finding=finding,
            tags=self._by_image[finding.image],
            lookalikes=self._examples(lookalikes),
            suggested=self._examples([collection.position(partner)] if partner else []),
        )
        if (phrase := self._phrases.get(finding)) is None:
            return explanation
        carriers = self._mentions(phrase.word, position)
        suggested = self._mentions(phrase.better, position) if finding.suggestion else ()
        return replace(explanation, span=phrase.span, carriers=carriers, suggested=suggested)

    @cached_property
    def _by_word(self) -> dict[str, dict[int, tuple[str, int]]]:
        """For each word, by the position of an image, a caption that has it and where."""
        found = defaultdict[str, dict[int, tuple[str, int]]](dict)
        for caption in self.captions:
            position = self.result.checked.collection.position(caption.image)
            for word in (word for passage in caption.passages for word in passage):
                found[word.key][position] = (caption.text, word.start)
        return found

    def _mentions(self, word: str, position: int) -> tuple[Example, ...]:
        """The images most like this one whose captions have the word."""
        graph, texts = self.result.graph, self._by_word.get(word, {})
        found = np.array([at for at in texts if graph.groups[at] != graph.groups[position]], int)
        if len(found):
            found = found[highest(graph.points[found] @ graph.points[position], CARRIERS)]
        names = self.result.checked.collection.names
        return tuple(Example(names[at], (_from(*texts[at]),)) for at in found.tolist())

    def _examples(self, positions: Sequence[int] | Ints) -> tuple[Example, ...]:
        names = self.result.checked.collection.names
        return tuple(Example(names[at], self._by_image[names[at]][:1]) for at in positions)

    @cached_property
    def _by_image(self) -> dict[str, tuple[str, ...]]:
        found = defaultdict[str, tuple[str, ...]](tuple)
        for finding in self.findings:
            if finding.finding == "wrong":
                found[finding.image] += (finding.tag,)
        return found


def _from(text: str, start: int) -> str:
    """Under a small picture there is room for a few words only."""
    return f"…{text[start:]}" if start else text


def _flag(probability: float, wholes: WholeScores) -> Flag:
    if not wholes.is_judgeable:
        return "unsure"
    return "yes" if probability > THRESHOLD else "no"


def _phrase_rows(
    caption: Caption, phrases: Sequence[Phrase], misplaced: float, wholes: WholeScores
) -> Iterator[Finding]:
    """The worst phrase, and any further one that is worth telling. Passages may be wrong independently."""
    for rank, phrase in enumerate(phrases):
        probability = float(phrase.odds / (1 + misplaced + phrase.odds + phrase.other_odds))
        said = caption.text[slice(*phrase.span)]
        flag = _flag(probability, wholes)
        row = Finding("wrong phrase", caption.image, caption.text, probability, flag, phrase=said)
        if probability >= WORTH_TELLING:
            yield row._replace(suggestion=phrase.suggestion, reason=_reason(said, phrase))
        elif rank == 0:
            yield row._replace(reason="The most doubtful of its phrases.")
        else:
            return


def _phrases(captions: Sequence[Caption], scores: PhraseScores) -> Iterator[list[Phrase]]:
    """For each caption, the most doubted phrase of each of its passages, the worst first."""
    count = sum(len(caption.passages) for caption in captions)
    rows = (slice(*ends) for ends in pairwise(scores.passage.searchsorted(np.arange(count + 1))))
    for caption in captions:
        found = [_phrase(caption.text, passage, scores, next(rows)) for passage in caption.passages]
        yield sorted(filter(None, found), key=lambda phrase: -phrase.odds)


def _phrase(text: str, words: Sequence[Word], scores: PhraseScores, rows: slice) -> Phrase | None:
    """The run of up to three words that holds most of the doubt, with its worst word replaced."""
    if not len(places := scores.place[rows]):
        return None
    odds = np.zeros(len(words))
    odds[places] = scores.odds[rows]
    _, run = max(_runs(text, words, odds), key=lambda found: found[0])
    place = run.start + int(odds[run].argmax())
    at, worst = rows.start + int(places.searchsorted(place)), words[place]
    start, end, better = words[run.start].start, words[run.stop - 1].end, scores.better[at]
    cased = _in_case_of(text[worst.start : worst.end], better)
    return Phrase(
        span=(start, end),
        odds=float(odds[run].sum()),
        other_odds=float(odds.sum() - odds[run].sum()),
        suggestion=text[start : worst.start] + cased + text[worst.end : end],
        word=worst.key,
        better=better,
        gain=float(scores.gain[at]),
    )


def _runs(text: str, words: Sequence[Word], odds: Floats) -> Iterator[tuple[float, slice]]:
    """Each run of words that could be the phrase, with its merit."""
    shares = (odds / odds.sum()).tolist()
    for start, first in enumerate(words):
        for stop in range(start + 1, min(start + LONGEST_PHRASE, len(words)) + 1):
            run, phrase = words[start:stop], text[first.start : words[stop - 1].end]
            if not (share := sum(shares[start:stop])):
                continue
            extras = sum(not word.is_visible for word in run) + (len(run) == LONGEST_PHRASE)
            cost = WORD_COST * extras + MARK_COST * sum(map(phrase.count, ",.;:!?"))
            is_repeat = f" {phrase}" in f" {text[: first.start]}"
            yield share * (REPEAT_WORTH if is_repeat else 1) - cost, slice(start, stop)


def _in_case_of(old: str, new: str) -> str:
    if old.isupper():
        return new.upper()
    return new.capitalize() if old[0].isupper() else new


def _reason(said: str, phrase: Phrase) -> str:
    if phrase.gain > 0:
        return f"The caption fits the image better with “{phrase.suggestion}” than with “{said}”."
    return f"By the image and the other captions, “{phrase.suggestion}” is likelier here than “{said}”."
