"""What a person means by the words that they type."""

from difflib import get_close_matches
from itertools import chain

from bagwise.core.errors import InputError
from bagwise.core.tags import Tagging
from bagwise.core.words import word_key
from bagwise.project.corrections import Corrections
from bagwise.words.codes import canonical_codes

CHOICES_NAMED = 5
"""As many as fit in one line of a message."""


class TypedWords:
    """Takes "Cow" for the set's "cow", and "frozen tuna" for its code."""

    def __init__(self, tagging: Tagging) -> None:
        self.tagging, self._vocabulary = tagging, tagging.vocabulary
        used = dict.fromkeys(chain.from_iterable(tagging.tag_sets.values()))
        self._in_source = {self._vocabulary.canonical(word): word for word in reversed(used)}
        self._has_dots = any("." in word for word in used)
        self._meanings = {
            key: [word_key(text) for text in (self._vocabulary.descriptions.get(key, ""), *notes) if text]
            for key in self._vocabulary.descriptions | self._vocabulary.notes
            for notes in [self._vocabulary.notes.get(key, "").split("; ")]
        }

    def words(self, text: str, now: Corrections) -> list[str]:
        """Several are separated by semicolons, or by commas if each is in use."""
        whole = word_key(text)
        if self._in_use(text, now) or any(whole in texts for texts in self._meanings.values()):
            return [self.word(text, now)]
        parts = (
            text.split(",") if all(self._in_use(part, now) for part in text.split(",")) else text.split(";")
        )
        if not (words := [self.word(part, now) for part in parts if part.strip()]):
            raise InputError("The tag is empty. Give a word.")
        return list(dict.fromkeys(words))

    def word(self, text: str, now: Corrections) -> str:
        """Where the words are codes, this is always a code. Elsewhere a new word stays as it was typed."""
        if known := self._in_use(text, now):
            return known
        described = [key for key, texts in self._meanings.items() if word_key(text) in texts]
        if not self._vocabulary.codes:
            return self._spelled(described[0], now) if len(described) == 1 else text.strip()
        descriptions = self._vocabulary.descriptions
        if code := canonical_codes([text], descriptions).get(text):
            if descriptions and code not in descriptions and not self._in_use(code, now):
                raise InputError(f"The vocabulary has no code {text.strip()}. Type what the goods are.")
            return self._spelled(code, now)
        codes = self._narrowest(described or self._described(text))
        if len(codes) == 1:
            return self._spelled(codes[0], now)
        if not codes:
            raise InputError(f"No code is described as “{text.strip()}”. Type its code, or other words.")
        named = [f"{self._spelled(code, now)} ({self._vocabulary.meaning(code)})" for code in codes]
        more = f" and {len(named) - CHOICES_NAMED:,} more" if len(named) > CHOICES_NAMED else ""
        raise InputError(
            f"“{text.strip()}” may be {', '.join(named[:CHOICES_NAMED])}{more}. Type one's code."
        )

    def need_in_use(self, text: str, now: Corrections) -> None:
        """A search that finds nothing must not pass for an all-clear if its word is mistyped."""
        if not self._in_use(self.word(text, now), now):
            near = [f"“{self._in_source[key]}”" for key in get_close_matches(word_key(text), self._in_source)]
            fix = f"Did you mean {' or '.join(near)}?" if near else "Words lists those that are."
            raise InputError(f"“{text.strip()}” is not in use. {fix}")

    def completions(self, text: str, now: Corrections) -> list[str]:
        """The words and codes that hold `text`, those in use first and the shortest first."""
        sought = word_key(text)
        keys = [key for key, word in self._in_source.items() if sought in word_key(word)]
        keys += [key for key in self._meanings if key.startswith(sought.replace(".", ""))]
        ranked = sorted(
            {*keys, *self._described(text)}, key=lambda key: (key not in self._in_source, len(key), key)
        )
        return list(dict.fromkeys(self._spelled(key, now) for key in ranked))

    def spelling(self, key: str) -> str:
        """A canonical word as the source spells it; a code that it lacks, as it spells its others."""
        is_dotted = self._has_dots and key.isdigit() and len(key) == 6
        return self._in_source.get(key, f"{key[:4]}.{key[4:]}" if is_dotted else key)

    def _in_use(self, text: str, now: Corrections) -> str | None:
        key = self._vocabulary.canonical(text)
        added = (word for image in now.touched for word in now.tags(image))
        known = now.merged.get(key) or self._in_source.get(key)
        return known or next((word for word in added if self._vocabulary.canonical(word) == key), None)

    def _spelled(self, key: str, now: Corrections) -> str:
        return now.merged.get(key) or self.spelling(key)

    def _described(self, text: str) -> list[str]:
        """Those in whose description each typed word begins a word."""
        parts = [f" {part.strip(',')}" for part in word_key(text).split()]
        return [
            key
            for key, texts in self._meanings.items()
            if any(all(part in f" {own}" for part in parts) for own in texts)
        ]

    def _narrowest(self, codes: list[str]) -> list[str]:
        broader = {code for own in codes for code in self._vocabulary.lineage(own)[1:]}
        return [code for code in codes if code not in broader]
