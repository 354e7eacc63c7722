"""The findings, the consignments that they add up to, and the evidence for one."""

from typing import Annotated

from fastapi import APIRouter, Body

from bagwise.core.findings import Example, Finding, Kind
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.findings.cards import Card, is_about_caption, score_words, surroundings
from bagwise.findings.kinds import KINDS
from bagwise.project.corrections import Corrections
from bagwise.project.finding_heat import finding_heat
from bagwise.web.routes.common import MAX_TAGS_SHOWN, Json, Part, State, heat_map, position, tile
from bagwise.web.state import AppState

router = APIRouter()

COPIES_SHOWN = 5
"""They share a line with the box that covers them."""

OneFinding = Annotated[Finding, Body(embed=True)]


@router.get("/findings")
def findings(
    state: State,
    part: Part,
    kind: Kind | None = None,
    word: str | None = None,
    consignment: str | None = None,
    flagged: bool = True,
) -> Json:
    """Those that are not answered, worst first. The reply says what the typed `word` was taken for."""
    now, meant = state.now, word and _word_sought(state, word)
    still_open = state.queue.open(now, flagged=flagged, word=meant, consignment=consignment)
    chosen = still_open.where(kind=kind)
    return {
        "items": [_item(state, now, each) for each in chosen.worst(part.stop - part.start, skip=part.start)],
        "total": len(chosen),
        "counts": still_open.counts(),
        "word": meant and state.term(meant),
    }


@router.get("/pattern")
def pattern(state: State, part: Part, word: str, meant: str = "") -> Json:
    """The open findings of one `confusion`. The first `likely` of them are flagged."""
    now = state.now
    members = state.queue.members(now, word, meant)
    return {
        "items": [_item(state, now, each) for each in members[part]],
        "total": len(members),
        "likely": sum(each.flagged == "yes" for each in members),
        "word": state.term(word),
        "meant": meant and state.term(meant),
    }


@router.get("/consignments")
def consignments(state: State, part: Part, query: str = "", keep: str = "") -> Json:
    """The riskiest first, as of the last check, each with its flagged findings that are still open."""
    now, everyone = state.now, state.queue.consignments.values()
    chosen = [each for each in everyone if word_key(query) in word_key(each.consignment)]
    still_open = state.queue.open(now, flagged=True)
    items = [
        each._asdict() | {"findings": len(still_open.where(image=set(each.scans)))} for each in chosen[part]
    ]
    kept = position((each.consignment for each in chosen), keep)
    return {"items": items, "total": len(chosen), "kept": kept, "open": sum(each.open for each in chosen)}


@router.post("/evidence")
def evidence(state: State, finding: OneFinding) -> Json:
    now, canonical = state.now, state.workspace.tagging.vocabulary.canonical
    card = Card.of(state.queue.findings.explain(finding), state.domain)

    def shown(example: Example, word: str) -> Json:
        is_whole = not (example.reference or example.box) and state.domain != "captions"
        tags = (now.tags(example.image) if is_whole else example.tags)[:MAX_TAGS_SHOWN]
        terms = [state.term(tag) | {"marked": canonical(tag) == canonical(word)} for tag in tags]
        return example._asdict() | {"tags": terms, "crop": _crop(example.box)}

    return {
        "twin": card.twin and shown(card.twin, ""),
        "outlines": [outline._asdict() for outline in card.outlines],
        "others": [each.box for each in now.objects.get(finding.image, ()) if card.crop],
        "crop": card.crop,
        "caption": card.caption,
        "strips": [
            strip._asdict() | {"examples": [shown(each, strip.word) for each in strip.examples]}
            for strip in card.strips
        ],
        "copies": {"count": len(card.copies), "first": card.copies[:COPIES_SHOWN]},
    }


@router.post("/settled")
def settled(state: State, finding: OneFinding) -> Json:
    """Whether it has been answered, and who last answered about its image."""
    content_hash = state.collection.hash_by_name.get(finding.image, "")
    answers = state.workspace.answer_log.history(content_hash=content_hash)
    now = state.now
    tags = tile(state, now, finding.image)["tags"]
    return {"settled": now.settles(finding), "by": answers[-1][1].by if answers else "", "tags": tags}


@router.get("/heat")
def heat(state: State, image: str, word: str) -> Json:
    """Where the image shows the word."""
    return heat_map(finding_heat(state.workspace, state.queue.findings, word, image))


def _item(state: AppState, now: Corrections, finding: Finding) -> Json:
    """The page sends `record` back with its verdict."""
    kind, is_caption = KINDS[finding.finding], is_about_caption(finding, state.domain)
    is_word = kind.if_right != "edit" and not is_caption
    suggestion = state.term(finding.suggestion) if is_word else {"word": finding.suggestion}
    meant = finding.suggestion if kind.target == "pattern" else ""
    return tile(state, now, finding.image) | {
        "key": repr((finding.finding, finding.image, finding.tag, finding.box, finding.phrase, meant)),
        "record": finding,
        "kind": finding.finding,
        "tag": state.term(finding.tag) if finding.tag else None,
        "suggestion": suggestion if finding.tag and finding.suggestion else None,
        "isCaption": is_caption,
        "phrase": finding.phrase,
        "box": finding.box,
        "crop": _crop(finding.box),
        "probability": finding.probability,
        "score": score_words(finding, state.domain),
        "flagged": finding.flagged,
        "reason": finding.reason,
    }


def _crop(box: Box | None) -> Box | None:
    return box and surroundings(box)


def _word_sought(state: AppState, typed: str) -> str:
    """A word that no image carries may still be missing from some, or be a caption's phrase."""
    word = state.typed.word(typed, state.now)
    if not len(state.queue.findings.where(word=word)):
        state.typed.need_in_use(typed, state.now)
    return word
