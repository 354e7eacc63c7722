"""The words of a caption, and which of them say something that an image could show."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bagwise.core.words import word_key

_WORD = re.compile(r"[^\W_][\w\u0300-\u036f]*(?:['’]\w+)*")
_GRAMMAR = """about above across after against all along alongside also am among an and another any are around
as at atop away back be been before behind being below beneath beside between both but by can could did do
does down during each few for from front had has have he her here hers herself him himself his how if in
inside into is it its itself just left like many me more most my near nearby next no nor not of off on one
onto or other others our out outside over own right same several she so some something such than that the
their them themselves then there these they this those through to together too top toward towards under
underneath up upon us very was we were what when where which while whilst who whose will with within without
would you your"""
_ABOUT_THE_FILE = "image photo photograph picture shot view shows showing shown seen background foreground"
_TIMES = """monday tuesday wednesday thursday friday saturday sunday january february march april may june
july august september october november december today yesterday year years"""
UNSEEN = frozenset(f"{_GRAMMAR} {_ABOUT_THE_FILE} {_TIMES}".split())
"""The text encoder is nearly blind to grammar, so a wrong `under` or `left` cannot be told."""
_FOREIGN = """al auf aus avec com con da dans das de del della dem den der des di du een ein eine einem einen
einer el en est et het il im ist la las le les los met mit nel op por su sur um uma un una und une van y"""
FOREIGN = frozenset(_FOREIGN.split())
"""Small words of the languages of western Europe, whose other words may well be spelled like English ones."""
TRIGGER_SHARE, TRIGGER_CAPTIONS = 0.9, 10
"""A word in nearly all of enough captions tells no image from another: it names the subject or the style."""
PASSAGE_WORDS, PASSAGE_LETTERS = 30, 150
"""So much fits in the encoder's 64 tokens, even with rare words."""


class Word(NamedTuple):
    key: str
    start: int
    end: int
    """Its place in the caption, as a slice."""
    is_visible: bool


def words_of(captions: Sequence[str], can_judge: Callable[[str], bool]) -> list[list[Word]]:
    """The words of each caption. The other captions tell `Dog runs` from `Marie runs`."""
    found = [list(_WORD.finditer(caption)) for caption in captions]
    uses = Counter(key for own in found for key in {word_key(match[0]) for match in own})
    in_lower_case = {match[0] for own in found for match in own if match[0].islower()}
    usual = max(TRIGGER_SHARE * len(captions), TRIGGER_CAPTIONS)
    plain = (key for key, count in uses.items() if len(key) > 1 and key.isalpha() and count < usual)
    visible = {key for key in plain if key not in UNSEEN and can_judge(key)}
    titles = list(map(_is_title, found))
    mostly_titles = 2 * sum(titles) > len(titles)

    def word(match: re.Match[str], *, is_title: bool) -> Word:
        key = word_key(match[0])
        starts_sentence = _mark_before(match.string, match.start()) in ".!?:"
        is_plain = (is_title and mostly_titles) or ((is_title or starts_sentence) and key in in_lower_case)
        is_name = match[0][0].isupper() and not is_plain
        return Word(key, *match.span(), key in visible and not is_name)

    return [[word(match, is_title=title) for match in own] for own, title in zip(found, titles, strict=True)]


def is_foreign(keys: Sequence[str]) -> bool:
    """One such word may be part of a name, as in "Rio de Janeiro"."""
    return sum(key in FOREIGN for key in keys) > max(sum(key in UNSEEN for key in keys), 1)


def passages(caption: str, words: Sequence[Word]) -> list[Sequence[Word]]:
    """Runs of words that the encoder takes whole. They end with a sentence or a clause where they can."""
    found, start = [], 0
    while start < len(words):
        room = words[start : start + PASSAGE_WORDS]
        stop = start + max(sum(word.end - room[0].start <= PASSAGE_LETTERS for word in room), 1)
        if stop < len(words):
            marks = {_mark_before(caption, words[at].start): at for at in range(start + 3, stop + 1)}
            ends = (max((marks.get(mark, 0) for mark in kind), default=0) for kind in (".!?", ",;:"))
            stop = next(filter(None, ends), stop)
        found.append(words[start:stop])
        start = stop
    return found


def _mark_before(text: str, start: int) -> str:
    return text[max(start - 4, 0) : start].rstrip(' \xa0\n"“(')[-1:]


def _is_title(words: list[re.Match[str]]) -> bool:
    """Whether it has capitals throughout, as "Red Cotton Shirt for Men" has."""
    content = [match[0] for match in words if len(match[0]) > 1 and match[0].lower() not in UNSEEN]
    return len(content) > 2 and not any(map(str.islower, content))
