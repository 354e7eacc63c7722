"""Lists of images: all of them, or those found by a phrase, a tag, a name, an image or a concept."""

from itertools import chain
from typing import Literal

from fastapi import APIRouter

from bagwise.core.words import word_key
from bagwise.images.find import is_image
from bagwise.web.routes.common import Json, Part, State, tile
from bagwise.web.state import AppState

router = APIRouter()

MOST_MATCHES = 600
"""A ranking has no end, so only its top is listed."""

By = Literal["all", "phrase", "similar", "tag", "name", "concept", "excluded"]


@router.get("/images")
def images(state: State, part: Part, by: By = "all", query: str = "") -> Json:
    now = state.now
    if by == "concept":
        best = state.concept(query).best(MOST_MATCHES)
        items = [
            tile(state, now, match.image) | {"probability": match.probability, "boxes": match.boxes}
            for match in best[part]
        ]
        return {"items": items, "total": len(best)}
    names = _names(state, by, query)
    return {"items": [tile(state, now, name) for name in names[part]], "total": len(names)}


def _names(state: AppState, by: By, query: str) -> list[str]:
    names, sought = state.collection.names, word_key(query)
    if by == "all":
        return names
    if by == "excluded":
        return sorted(state.now.excluded)
    if by == "name":
        consignments = state.workspace.tagging.consignments
        return [name for name in names if sought in word_key(f"{name}\n{consignments.get(name, '')}")]
    if by == "tag":
        return _carriers(state, query)
    if by == "similar" or is_image(query):
        state.collection.position(query)  # Python searches by any file; the page only by the project's.
    return [match.image for match in state.search(query, top=MOST_MATCHES)]


def _carriers(state: AppState, typed: str) -> list[str]:
    """The images that now have the tag, or a caption with those words in it."""
    now, names = state.now, state.collection.names
    canonical, sought = now.tagging.vocabulary.canonical, word_key(typed)
    key = canonical(state.typed.word(typed, now))
    spellings = {word for word in set(chain.from_iterable(now.tag_sets.values())) if canonical(word) == key}
    found = [
        name
        for name in names
        if not spellings.isdisjoint(now.tag_sets.get(name, ()))
        or any(sought in word_key(caption) for caption in now.captions.get(name, ()))
    ]
    if not found:
        state.typed.need_in_use(typed, now)
    return found
