"""What is shown of one finding. The page and the report both draw this, so that they show the same."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from bagwise.core.findings import Example, Explanation, Finding
from bagwise.core.tags import Box
from bagwise.findings.kinds import KINDS, TERMS, Domain

CARRIERS = 3
"""Enough to see what a word looks like, beside a picture that stays large."""
MEMBERS = 10
"""As many as there are look-alikes: two rows of five."""
MARGIN = 0.35
"""Of a box's side: enough to see whether the thing goes on outside it."""
LEAST_MARGIN = 0.02
"""Of the image's side, so that an empty box has surroundings too."""


class Outline(NamedTuple):
    box: Box
    role: Literal["claimed", "proposed", "place"]
    legend: str


class Strip(NamedTuple):
    """A row of evidence. `word` is marked among the tags of its examples."""

    heading: str
    examples: tuple[Example, ...]
    word: str
    is_suggested: bool = False


@dataclass(frozen=True, kw_only=True)
class Card:
    finding: Finding
    subject: Example | None
    """A pattern has no image of its own."""
    twin: Example | None
    outlines: tuple[Outline, ...]
    crop: Box | None
    """For a finding about a box, the part of the image to enlarge."""
    caption: tuple[str, str, str] | None
    """A doubted caption: what comes before its doubted phrase, that phrase, and the rest."""
    strips: tuple[Strip, ...]
    copies: tuple[str, ...]

    @classmethod
    def of(cls, explanation: Explanation, domain: Domain) -> Self:
        finding, twin = explanation.finding, None
        if finding.finding == "duplicate":
            twins = (example for example in explanation.lookalikes if example.image == finding.suggestion)
            twin = next(twins, Example(finding.suggestion, ()))
        outlines = _outlines(explanation, domain)
        return cls(
            finding=finding,
            subject=Example(finding.image, explanation.tags) if finding.image else None,
            twin=twin,
            outlines=outlines,
            crop=surroundings(*(outline.box for outline in outlines)) if finding.box else None,
            caption=_caption(explanation) if is_about_caption(finding, domain) else None,
            strips=() if twin else tuple(strip for strip in _strips(explanation, domain) if strip.examples),
            copies=tuple(name for name in explanation.copies if not twin or name != twin.image),
        )


def is_about_caption(finding: Finding, domain: Domain) -> bool:
    return bool(finding.phrase) or (domain == "captions" and finding.finding == "wrong")


def score_words(finding: Finding, domain: Domain) -> tuple[str, str]:
    """What stands before and after its percentage."""
    kind = KINDS[finding.finding]
    if kind.minor:
        is_rank = finding.finding == "unusual"
        return ("odder than", f"of {TERMS[domain].image}s") if is_rank else ("", "alike")
    return "", "likely" if kind.yes_confirms else "likely wrong"


def surroundings(*boxes: Box) -> Box:
    """The boxes with a margin, as far as the image reaches. It is never empty."""

    def widened(edges: list[float]) -> tuple[float, float]:
        low, high = (min(max(edge, 0), 1) for edge in (min(edges), max(edges)))
        margin = max(MARGIN * (high - low), LEAST_MARGIN)
        return max(low - margin, 0), min(high + margin, 1)

    (left, right), (top, bottom) = (widened([x for box in boxes for x in box[axis::2]]) for axis in (0, 1))
    return Box(left, top, right, bottom)


def _outlines(explanation: Explanation, domain: Domain) -> tuple[Outline, ...]:
    finding, place = explanation.finding, explanation.place
    if not finding.box:
        is_other = finding.finding == "wrong" and (finding.suggestion or domain == "cargo")
        legend = "what was counted" if finding.finding == "amount" else "where to look"
        return (Outline(place, "place", "what is there instead" if is_other else legend),) if place else ()
    if KINDS[finding.finding].if_right == "add":
        return (Outline(finding.box, "proposed", "as proposed"),)
    claimed = Outline(finding.box, "claimed", "as claimed")
    return (
        (claimed, Outline(place, "proposed", "as proposed")) if place and place != finding.box else (claimed,)
    )


def _caption(explanation: Explanation) -> tuple[str, str, str]:
    text = explanation.finding.tag
    start, end = explanation.span or (len(text), len(text))
    return text[:start], text[start:end], text[end:]


def _strips(explanation: Explanation, domain: Domain) -> list[Strip]:
    """All the look-alikes are shown, because a reason counts them."""
    finding, terms = explanation.finding, TERMS[domain]
    word, is_box = finding.phrase or finding.tag, any(each.box for each in (finding, *explanation.members))
    things = "boxes" if is_box else f"{terms.image}s"

    def carrying(examples: tuple[Example, ...], word: str, which: str) -> Strip:
        heading = f"Boxes of {which}" if is_box else f"{things.capitalize()} that {terms.carry} {which}"
        unseen_first = sorted(examples, key=explanation.lookalikes.__contains__)
        shown = (each._replace(tags=(word,)) if each.box else each for each in unseen_first[:CARRIERS])
        return Strip(heading, tuple(shown), word)

    members = tuple(Example(each.image, (each.tag,), box=each.box) for each in explanation.members[:MEMBERS])
    return [
        Strip(f"The most doubtful of its {len(explanation.members):,} {things}", members, word),
        Strip(f"The most similar {things}", explanation.lookalikes, word),
        carrying(explanation.carriers, word, f"this {'class' if is_box else terms.word}"),
        carrying(explanation.suggested, finding.suggestion, "the suggestion")._replace(is_suggested=True),
    ]
