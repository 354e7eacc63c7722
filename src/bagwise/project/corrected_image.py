"""What the answers about one image make of its tags, boxes, captions and amounts."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from bagwise.core.answers import Answer
from bagwise.core.tags import Amount, Annotation, Box, Tagging, Vocabulary

SAME_CORNER = 2e-5
"""A findings file gives corners to five places. This is a fifth of a pixel in 10,000."""
SAME_OBJECT = 0.6
"""Boxes of one class that overlap by more (IoU) are on one object, even a small one on whole pixels."""


@dataclass
class ObjectState:
    """One of the source's objects, or one that was proposed."""

    first: Annotation
    """As the source has it, or as it was proposed. Answers name it so."""
    now: Annotation
    occurrence: int = 0
    claimed: bool = True
    present: bool = True
    class_answered: bool = False
    fits: bool | None = None
    beside: Sequence[Annotation] = ()
    """For an added one, the source's untouched objects. If it is among them, the source has taken it in."""


@dataclass
class CaptionState:
    first: str
    now: str
    """Empty once it is removed."""
    answered: bool = False


class Spellings:
    """Words under today's merges. A few words recur in every image, so each is worked out once."""

    def __init__(self, vocabulary: Vocabulary, merged: Mapping[str, str]) -> None:
        self.merged = merged
        self.canonical = canonical = cache(vocabulary.canonical)
        self.shown = shown = cache(lambda word: merged.get(canonical(word), word))
        """The spelling that a person sees."""
        self.key = cache(lambda word: canonical(shown(word)))
        """What all the words that are shown as one have in common."""


class CorrectedImage:
    """Answers act on the source's own spellings, as they were merged then. Today's merges come last."""

    def __init__(self, image: str, tagging: Tagging, spellings: Spellings) -> None:
        self.image, self._tagging = image, tagging
        self._canonical, self.shown, self.key = spellings.canonical, spellings.shown, spellings.key
        self.claims = tagging.tag_sets.get(image, ())
        self._added: dict[str, str] = {}
        self._said: dict[str, bool] = {}
        self._replacements: dict[str, str] = {}
        self._rejected = False
        self.conflicts: dict[str, Answer] = {}
        """By the canonical word that is shown."""
        self.objects: list[ObjectState] = []
        seen = Counter[tuple[str, Box]]()
        for own in tagging.objects.get(image, ()):
            self.objects.append(ObjectState(own, own, seen[own.word, own.box]))
            seen[own.word, own.box] += 1
        self.captions = [CaptionState(text, text) for text in tagging.captions.get(image, ())]
        self.phrases: dict[str, bool] = {}
        """Whether a phrase that still stands in a caption is true."""
        self.amounts: dict[str, tuple[Amount, bool]] = {}
        """The answered ones by the source's word, each with whether it is now right."""

    def apply(self, answer: Answer, *, is_twin: bool = False) -> bool:
        """Returns false if it has lapsed: what it was given on is no longer in the source."""
        match answer.about:
            case "tag":
                self._tag(answer, is_twin)
            case "mismatch":
                if answer.tag_set != self.tag_set:
                    return False
                self._rejected = answer.yes
            case "box" | "corners":
                return self._box(answer)
            case "caption" | "phrase":
                return self._caption(answer)
            case "amount":
                return self._amount(answer)
        return True

    @property
    def tag_set(self) -> tuple[str, ...]:
        """What an answer about the whole of the source's tag set is given on."""
        return tuple(sorted(set(map(self._canonical, self.claims))))

    def tags(self) -> tuple[str, ...]:
        boxed = {self._canonical(each.now.word): each.now.word for each in self.objects if self.stands(each)}
        once_boxed = {self._canonical(each.first.word) for each in self.objects if each.claimed}

        def stays(key: str) -> bool:  # A tag goes with the last of its boxes.
            return key in boxed or self._said.get(key, not (self._rejected or key in once_boxed))

        added = [word for key, word in self._added.items() if self._said[key]]
        words = [*(word for word in self.claims if stays(self._canonical(word))), *added]
        spelled = {self.key(word): self.shown(word) for word in reversed([*words, *boxed.values()])}
        own = dict.fromkeys(
            self.shown(word) if word in self.claims else spelled[self.key(word)] for word in words
        )
        return tuple(own | dict.fromkeys(spelled[self.key(word)] for word in boxed.values()))

    def verdicts(self, tags: tuple[str, ...]) -> dict[str, bool]:
        """By shown canonical word. A removed spelling does not count against another that stays."""
        present = set(map(self._canonical, tags))
        return {self.key(key): yes for key, yes in self._said.items() if yes == (self.key(key) in present)}

    def replaced(self) -> dict[str, str]:
        """The word that takes the place of each of the source's, by its canonical form."""
        new = {}
        for word in self.claims:
            key = self._canonical(word)
            now = self._replacements.get(key, word if self._said.get(key, True) else "")
            if now and self.shown(now) != word:
                new[key] = self.shown(now)
        return new

    def stands(self, state: ObjectState) -> bool:
        confirmed = state.class_answered or self._said.get(self._canonical(state.now.word))
        return state.present and not self._is_taken_in(state) and bool(confirmed or not self._rejected)

    def annotation(self, state: ObjectState) -> Annotation:
        return state.now._replace(word=self.shown(state.now.word))

    def boxes_at(self, named: Annotation) -> list[ObjectState]:
        """The objects that are so now, or else those that were so before any answer."""

        def is_it(own: Annotation) -> bool:
            return same_box(own.box, named.box) and self.key(own.word) == self.key(named.word)

        states = [each for each in self.objects if not self._is_taken_in(each)]
        return [each for each in states if is_it(each.now)] or [each for each in states if is_it(each.first)]

    def _is_taken_in(self, state: ObjectState) -> bool:
        return any(self.same_object(own, state.now) for own in state.beside)

    def _tag(self, answer: Answer, is_twin: bool) -> None:
        key, shown = self._canonical(answer.word), self.key(answer.word)
        covered = {key, *map(self._canonical, answer.spellings)}
        claimed = covered.intersection(map(self._canonical, self.claims))
        if answer.yes and answer.claimed:  # The source may have been given a spelling that was merged since.
            claimed = claimed or {self._canonical(word) for word in self.claims if self.key(word) == shown}
        # A source that has not caught up with an image's new name has not changed its mind.
        tag_sets = self._tagging.tag_sets
        source_speaks = self.image in tag_sets or (self.image == answer.image and bool(tag_sets))
        if answer.yes == answer.claimed != bool(claimed) and source_speaks and not is_twin:
            self.conflicts[shown] = answer
            for word in covered:
                self._said.pop(word, None)
                self._added.pop(word, None)
            return
        self.conflicts.pop(shown, None)
        for word in (claimed or {key}) if answer.yes else covered:
            self._said[word] = answer.yes
            self._replacements.pop(word, None)
            if answer.replacement:
                self._replacements[word] = answer.replacement
        if answer.yes and not claimed:
            self._added[key] = answer.word
        for state in self.objects:
            if answer.yes and self._canonical(state.first.word) in claimed and not state.class_answered:
                state.now, state.present = state.now._replace(word=state.first.word), True
            elif not answer.yes and state.present and self._canonical(state.now.word) in covered:
                state.now = state.now._replace(word=answer.replacement or state.now.word)
                state.present, state.class_answered = bool(answer.replacement), False

    def _box(self, answer: Answer) -> bool:
        assert answer.box
        state = next((each for each in self.objects if self._is_named(each, answer)), None)
        if state is None:
            if answer.claimed:
                return False
            named = Annotation(answer.word, answer.box)
            beside = [
                each.first
                for each in self.objects
                if each.claimed and each.present and each.now == each.first
            ]
            self.objects.append(
                state := ObjectState(named, named, claimed=False, present=False, beside=beside)
            )
        if answer.about == "corners":
            state.now = state.now._replace(box=answer.new_box or state.first.box)
            state.fits = answer.yes or bool(answer.new_box)
        else:
            state.now = state.now._replace(word=answer.replacement or state.first.word)
            state.present, state.class_answered = answer.yes or bool(answer.replacement), True
        return True

    def _is_named(self, state: ObjectState, answer: Answer) -> bool:
        assert answer.box
        return (
            (state.claimed, state.occurrence) == (answer.claimed, answer.occurrence)
            and same_box(state.first.box, answer.box)
            and self._canonical(state.first.word) == self._canonical(answer.word)
        )

    def same_object(self, one: Annotation, other: Annotation) -> bool:
        return self.key(one.word) == self.key(other.word) and one.box.overlap(other.box) > SAME_OBJECT

    def _caption(self, answer: Answer) -> bool:
        states = [each for each in self.captions if each.first == answer.word]
        for state in states:
            if answer.about == "caption":
                state.now, state.answered = state.first if answer.yes else answer.replacement, True
            elif not answer.replacement:
                self.phrases[answer.phrase] = answer.yes
            elif found := find_phrase(answer.phrase, state.now):
                state.now = state.now[: found.start()] + answer.replacement + state.now[found.end() :]
                self.phrases[answer.replacement] = True
        return bool(states)

    def _amount(self, answer: Answer) -> bool:
        words = [word for word in self.claims if self._canonical(word) == self._canonical(answer.word)]
        words = [word for word in words if self._tagging.amounts.get((self.image, word)) == answer.amount]
        if answer.amount:
            now = answer.new_amount or answer.amount, answer.yes or bool(answer.new_amount)
            self.amounts |= dict.fromkeys(words, now)
        return bool(words)


def same_box(one: Box, other: Box) -> bool:
    return all(abs(a - b) <= SAME_CORNER for a, b in zip(one, other, strict=True))


def find_phrase(phrase: str, caption: str) -> re.Match[str] | None:
    """Its first place as whole words, or else, for scripts without spaces, as it is."""
    escaped = re.escape(phrase)
    return re.search(rf"(?<!\w){escaped}(?!\w)", caption) or (
        None if phrase.isascii() else re.search(escaped, caption)
    )
