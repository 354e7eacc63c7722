"""Answers about tags, images and words. Each reply is sent after its answers are on the disk."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Body

from bagwise.core.answers import Answer
from bagwise.core.errors import InputError
from bagwise.core.findings import Finding, Kind
from bagwise.project.answer import Answering
from bagwise.web.routes.common import Json, State, Word
from bagwise.web.state import AppState

router = APIRouter()

MAX_AT_ONCE = 10_000

Images = Annotated[list[str], Body(min_length=1, max_length=MAX_AT_ONCE)]
Text = Annotated[str, Body(max_length=10_000)]
Flag = Annotated[bool, Body()]
BodyWord = Annotated[Word, Body()]


@router.post("/verdict")
def verdict(
    state: State,
    kind: Annotated[Kind, Body()],
    image: Text,
    tag: Text = "",
    right: Annotated[bool | None, Body()] = None,
    replacement: Text = "",
    exclude: Flag = False,
    with_copies: Flag = False,
) -> Json:
    """Say whether a finding is right, exclude its image, or both; `with_copies`, for its near-copies too."""
    finding, answering = Finding(kind, image, tag, 1.0, "yes"), _answering(state)
    images = [image, *(state.queue.findings.explain(finding).copies if with_copies else ())]
    verdicts = [
        answering.finding(finding._replace(image=each), right, replacement=replacement.strip())
        for each in images
        if right is not None
    ]
    return _store(state, [*verdicts, *(answering.exclusion(each) for each in images if exclude)])


@router.post("/tag")
def tag(state: State, images: Images, word: BodyWord, applies: Flag) -> Json:
    answering = _answering(state)
    return _store(state, (answering.tag(image, word, applies) for image in images))


@router.post("/exclude")
def exclude(state: State, images: Images, excluded: Flag) -> Json:
    answering = _answering(state)
    return _store(state, (answering.exclusion(image, excluded) for image in images))


@router.post("/merge")
def merge(state: State, word: BodyWord, into: BodyWord) -> Json:
    return {"action": state.project.merge(word, into)}


@router.post("/unmerge")
def unmerge(state: State, word: Annotated[Word, Body(embed=True)]) -> Json:
    return _store(state, [[Answer(about="merge", yes=False, word=word)]])


@router.post("/ignore")
def ignore(state: State, word: BodyWord, ignored: Flag) -> Json:
    return {"action": state.project.ignore(word, ignored)}


@router.post("/undo")
def undo(state: State, action: Annotated[int, Body(embed=True, ge=1, lt=2**63)]) -> Json:
    state.project.undo(action)
    return {}


def _answering(state: AppState) -> Answering:
    state.need_index()
    return Answering(state.workspace)


def _store(state: AppState, verdicts: Iterable[list[Answer]]) -> Json:
    """All as one action, which one undo takes back."""
    if not (answers := [answer for verdict in verdicts for answer in verdict]):
        raise InputError("The verdict says nothing. Give `right` or `exclude`.")
    return {"action": state.workspace.records.add(answers)}
