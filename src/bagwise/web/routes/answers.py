"""Answers about findings, tags, images and words. Each reply is sent after its answers are on the disk."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Annotated, Literal

from fastapi import APIRouter, Body

from bagwise.core.answers import Answer
from bagwise.core.errors import InputError
from bagwise.core.findings import Finding
from bagwise.core.tags import Box
from bagwise.findings.cards import is_about_caption
from bagwise.findings.kinds import KINDS
from bagwise.project.answer import Answering
from bagwise.web.routes.common import Answerer, Json, State, Word
from bagwise.web.state import AppState

router = APIRouter()

MAX_AT_ONCE = 10_000
"""They are stored within a second or two. The grid selects no more."""

Images = Annotated[list[str], Body(min_length=1, max_length=MAX_AT_ONCE)]
Text = Annotated[str, Body(max_length=10_000)]
Flag = Annotated[bool, Body()]
BodyWord = Annotated[Word, Body()]


@router.post("/verdict")
def verdict(
    state: State,
    answering: Answerer,
    findings: Annotated[list[Finding], Body(min_length=1, max_length=MAX_AT_ONCE)],
    right: Annotated[bool | None, Body()] = None,
    replacement: Text = "",
    box: Annotated[Box | None, Body()] = None,
    exclude: Annotated[Literal["image", "twin"] | None, Body()] = None,
    with_copies: Flag = False,
) -> Json:
    """Say whether findings are right, exclude their images, or both; `with_copies`, for near-copies too."""
    if right is None and not exclude:
        raise InputError("The verdict says nothing. Give `right` or `exclude`.")
    if with_copies:
        explain = state.queue.findings.explain
        findings += [each._replace(image=copy) for each in findings for copy in explain(each).copies]
    words = _replacements(state, findings, replacement) if replacement.strip() else []
    better, *others = words or [replacement]
    verdicts = [
        answering.finding(each, right, replacement=better, box=box) for each in findings if right is not None
    ]
    verdicts += [answering.tag(each.image, word, True) for each in findings for word in others]
    verdicts += [_exclusion(answering, each, exclude) for each in findings if exclude]
    return _stored(answering, verdicts) | {"words": list(map(state.term, words))}


@router.post("/tag")
def tag(state: State, answering: Answerer, images: Images, word: BodyWord, applies: Flag) -> Json:
    """`word` is as it was typed. The reply has the words that it was taken for."""
    words = _new_words(state, images, word) if applies else [word]
    verdicts = (answering.tag(image, each, applies) for image in images for each in words)
    return _stored(answering, verdicts) | {"words": list(map(state.term, words))}


@router.post("/caption")
def caption(answering: Answerer, image: Text, caption: Text, text: BodyWord) -> Json:
    return _stored(answering, [answering.caption(image, caption, text == caption, text=text)])


@router.post("/exclude")
def exclude(answering: Answerer, images: Images, excluded: Flag) -> Json:
    return _stored(answering, (answering.exclusion(image, excluded) for image in images))


@router.post("/merge")
def merge(
    state: State, answering: Answerer, word: BodyWord, into: Annotated[Word | None, Body()] = None
) -> Json:
    """Without `into`, the word is its own again."""
    into = into and state.typed.word(into, state.now)
    return _stored(answering, [answering.merge(word, into)]) | {"words": [state.term(into)] if into else []}


@router.post("/ignore")
def ignore(answering: Answerer, word: BodyWord, ignored: Flag) -> Json:
    return _stored(answering, [answering.ignoring(word, ignored)])


@router.post("/undo")
def undo(state: State, action: Annotated[int, Body(embed=True, ge=1, lt=2**63)]) -> Json:
    state.cut_rest_short()  # A finding that the last check knew to be answered comes back only with the next.
    return {"undone": state.workspace.answer_log.undo(action)}


def _stored(answering: Answering, verdicts: Iterable[list[Answer]]) -> Json:
    """All as one action, which one undo takes back. Its number is 0 if all of it had been said before."""
    return {"action": answering.store(chain.from_iterable(verdicts))}


def _exclusion(answering: Answering, finding: Finding, which: str) -> list[Answer]:
    twin = finding.suggestion if finding.finding == "duplicate" else ""
    dropped, kept = (twin, finding.image) if which == "twin" else (finding.image, twin)
    return answering.exclusion(dropped, copy_of=kept)


def _replacements(state: AppState, findings: Sequence[Finding], typed: str) -> list[str]:
    """The words that are to take the place of a tag or a class; none for a phrase, a caption or an amount."""
    target = KINDS[findings[0].finding].target
    if target == "box":
        return [state.typed.word(typed, state.now)]
    if target == "tag" and not is_about_caption(findings[0], state.domain):
        return _new_words(state, [finding.image for finding in findings], typed)
    return []


def _new_words(state: AppState, images: Sequence[str], typed: str) -> list[str]:
    """A manifest has one row for each code, so a second is refused."""
    now = state.now
    words, canonical = state.typed.words(typed, now), now.tagging.vocabulary.canonical
    for word in words if state.domain == "cargo" else ():
        if all(canonical(word) in map(canonical, now.tags(image)) for image in images):
            raise InputError(f"{' '.join(state.term(word).values()).strip()} is declared already.")
    return words
