"""The words in use, and those that a person has set aside."""

import re
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from typing import Any, Literal

from fastapi import APIRouter

from bagwise.core.findings import WordSummary
from bagwise.core.words import word_key
from bagwise.web.routes.common import Json, Part, State, position

router = APIRouter()

Order = Literal["flagged", "count", "separation", "word"]
ORDERS: dict[Order, Callable[[WordSummary], Any]] = {
    "flagged": lambda summary: -summary.flagged,
    "count": lambda summary: -summary.count,
    "separation": lambda summary: -summary.separation,
    "word": lambda summary: word_key(summary.word),
}


@router.get("/words")
def words(
    state: State,
    part: Part,
    query: str = "",
    order: Order = "flagged",
    only: Literal["all", "unjudged", "spellings"] = "all",
    keep: str = "",
) -> Json:
    """A word's `variant` is a commoner word that looks like another spelling of it."""
    now, sought = state.now, word_key(query)
    canonical = now.tagging.vocabulary.canonical
    aside = now.ignored | {word for word, into in now.merged.items() if canonical(into) != word}
    in_use = [summary for summary in state.queue.words if canonical(summary.word) not in aside]
    commonest = {_stem(summary.word): summary.word for summary in sorted(in_use, key=lambda s: s.count)}

    def variant(word: str) -> str | None:
        return other if (other := commonest[_stem(word)]) != word else None

    chosen = [
        summary
        for summary in sorted(in_use, key=ORDERS[order])
        if (not sought or sought in word_key(f"{summary.word} {summary.description}"))
        and (only == "all" or (not summary.judged if only == "unjudged" else variant(summary.word)))
    ]
    items = [
        asdict(summary) | state.term(summary.word) | {"variant": variant(summary.word)}
        for summary in chosen[part]
    ]
    return {"items": items, "total": len(chosen), "kept": position((each.word for each in chosen), keep)}


@router.get("/words/aside")
def set_aside(state: State, part: Part, query: str = "", keep: str = "") -> Json:
    """The ignored and the merged words."""
    now = state.now
    aside = dict.fromkeys(now.ignored, "") | now.merged
    terms = [state.term(state.typed.spelling(key)) | {"into": into} for key, into in sorted(aside.items())]
    chosen = [term for term in terms if word_key(query) in word_key(f"{term['word']} {term['meaning']}")]
    return {
        "items": chosen[part],
        "total": len(chosen),
        "kept": position((each["word"] for each in chosen), keep),
    }


@router.get("/words/completions")
def completions(state: State, part: Part, query: str = "") -> Json:
    return {"items": list(map(state.term, state.typed.completions(query, state.now)[part]))}


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """What is left without spaces, hyphens and an English plural: "Ice-Creams" is "icecream"."""
    return re.sub(r"[\s_-]+|(?<=[a-z]{2}[a-rt-z])s$|(?<=ch|sh|ss)es$|(?<=x)es$", "", word_key(word))
