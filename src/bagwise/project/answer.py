"""Turning a person's verdicts into answers that name what they were given on."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

from bagwise.core.answers import TAG_SET_MARK, Answer, ConflictError, Subject, merged_words, other_spellings
from bagwise.core.errors import InputError
from bagwise.core.findings import Finding
from bagwise.core.tags import Annotation, Box
from bagwise.core.words import word_key
from bagwise.findings.kinds import KINDS, kind_named
from bagwise.formats.values import number
from bagwise.images.fingerprint import earlier_fingerprint
from bagwise.project.corrected_image import CaptionState, CorrectedImage, ObjectState, Spellings, find_phrase
from bagwise.project.workspace import Workspace


class Answering:
    """Each method gives the answers for one verdict, and `store` keeps any number as one action.

    A word, box or caption is named as the person saw it: with the answers so far applied. `since` is the
    log's revision that they were looking at, and `client` tells their own later answers from other people's.
    """

    def __init__(self, workspace: Workspace, *, since: int | None = None, client: str = "") -> None:
        self._workspace, self._since, self._client = workspace, since, client
        self._tagging, self._hashes = workspace.tagging, workspace.hashes
        self._canonical = self._tagging.vocabulary.canonical

    def store(self, answers: Iterable[Answer], *, note: str = "") -> int:
        """Returns the action's number, or 0 if nothing was new. Raises `ConflictError` and stores nothing."""
        answers = list(answers)
        check = partial(self._keep_one_copy, answers)
        return self._workspace.answer_log.add(
            answers, note=note, since=self._since, client=self._client, check=check
        )

    def finding(
        self, finding: Finding, right: bool, *, replacement: str = "", box: Box | None = None
    ) -> list[Answer]:
        """Whether a finding is right.

        If so, `replacement` may give the better word, text or quantity, and `box` the better corners.
        """
        name, image, word = kind_named(finding.finding), finding.image, finding.tag
        kind, right = KINDS[name], _yes_or_no(right)
        holds = right == kind.yes_confirms
        replacement, box = (replacement.strip(), box) if right else ("", None)
        match kind.target:
            case "pattern":
                return [Answer(about="confusion", yes=right, word=word)]
            case "tag" if name == "wrong" and self._is_caption(image, word):
                return self.caption(image, word, holds, text=replacement)
            case "tag" if replacement and not holds and self._key(replacement) != self._key(word):
                return self.tag(image, word, False, replacement=replacement) + self.tag(
                    image, replacement, True
                )
            case "tag":
                return self.tag(image, word, holds or bool(replacement))
            case "tag set":
                if right:
                    self._refuse_other_tags(finding)
                return [
                    self._about("mismatch", right, view, tag_set=self._source(view).tag_set)
                    for view in self._views(image)
                ]
            case "box":
                return self._box_finding(finding._replace(finding=name), right, replacement, box)
            case "phrase":
                return self.phrase(image, word, finding.phrase, holds, text=replacement)
            case "amount":
                return self.amount(image, word, holds, quantity=number(replacement) if replacement else None)
        if name == "duplicate":
            twin = self._hashes.get(finding.suggestion) or self._hash_of(image)  # Or it is the reference's.
            return [self._about("duplicate", right, image, copy_of=twin)]
        return [self._about("unusual", right, image)]

    def tag(self, image: str, word: str, applies: bool, *, replacement: str = "") -> list[Answer]:
        """The word applies to the image, and to the other views of its consignment; or it does not."""
        word = _word(word)
        fields = {
            "word": word,
            "replacement": replacement.strip(),
            "claimed": self.claims(image, word),
            "spellings": other_spellings(word, self._spellings.merged, self._canonical),
        }
        return [self._about("tag", applies, view, **fields) for view in self._views(image)]

    def box(self, image: str, word: str, box: Box, holds: bool, *, replacement: str = "") -> list[Answer]:
        """The box holds a `word`, and is added if it is new; or it holds a `replacement`; or it goes."""
        states = self._objects(image, word, box, or_new=True)
        return self._classed(image, states, replacement.strip() or (word if _yes_or_no(holds) else ""))

    def corners(self, image: str, word: str, box: Box, fits: bool, *, new: Box | None = None) -> list[Answer]:
        """The box fits its object; or it does not, and moves to `new` if that is given."""
        return self._moved(image, self._objects(image, word, box), _yes_or_no(fits), new)

    def caption(self, image: str, caption: str, true: bool, *, text: str = "") -> list[Answer]:
        """The caption describes the image; or `text` takes its place; or it goes."""
        state = self._caption(image, caption)
        now = text.strip() or (caption if _yes_or_no(true) else "")
        kept = now == state.first
        return [self._about("caption", kept, image, word=state.first, replacement="" if kept else now)]

    def phrase(self, image: str, caption: str, phrase: str, true: bool, *, text: str = "") -> list[Answer]:
        """The phrase is true of the image; or it is not, and `text` takes its place if given."""
        state = self._caption(image, caption)
        if not (phrase and (find_phrase(phrase, state.now) or find_phrase(phrase, state.first))):
            raise _gone(f"The caption of {image} has no phrase {phrase!r}")
        fields = {"word": state.first, "phrase": phrase, "replacement": text.strip()}
        return [self._about("phrase", true and not text.strip(), image, **fields)]

    def amount(self, image: str, word: str, right: bool, *, quantity: float | None = None) -> list[Answer]:
        """The item's amount is right; or it is not, and is `quantity`, in the same unit, if given."""
        if quantity is not None and not 0 <= quantity < math.inf:
            raise InputError("A quantity is a number, 0 or more. Give it without its unit.")
        state = self.now(image)
        becomes = state.replaced()
        for own in state.claims:
            declared = self._tagging.amounts.get((image, own))
            if declared and self._key(word) in map(self._key, (own, becomes.get(self._canonical(own), own))):
                now = state.amounts.get(own, (declared,))[0] if right else None
                new = now if quantity is None else declared._replace(quantity=float(quantity))
                fields = {"word": own, "amount": declared, "new_amount": None if new == declared else new}
                return [self._about("amount", new == declared, view, **fields) for view in self._views(image)]
        raise _gone(f"{image} declares no amount of {word!r}")

    def exclusion(self, image: str, excluded: bool = True, *, copy_of: str = "") -> list[Answer]:
        """Leave the image out, or take it back. If it goes as a `copy_of` another, that one must be there."""
        twins = tuple(name for name in self._holders[self._hash_of(image)] if name != image)
        return [self._about("exclude", excluded, image, twins=twins, copy_of=self._hashes.get(copy_of, ""))]

    @staticmethod
    def merge(word: str, into: str | None) -> list[Answer]:
        """`word` is another spelling of `into`; with `None`, it is a word of its own again."""
        new = "" if into is None else _word(into)
        return [Answer(about="merge", yes=bool(new), word=_word(word), replacement=new)]

    @staticmethod
    def ignoring(word: str, ignored: bool = True) -> list[Answer]:
        return [Answer(about="ignore", yes=_yes_or_no(ignored), word=_word(word))]

    def claims(self, image: str, word: str) -> bool:
        """Whether the source gives the image this word, in any spelling."""
        return self._key(word) in map(self._key, self._tagging.tag_sets.get(image, ()))

    def now(self, image: str) -> CorrectedImage:
        """One image with its answers, in a time that does not grow with the project."""
        state = self._source(image)
        for content_hash in dict.fromkeys([earlier_fingerprint(self._hash_of(image)), self._hash_of(image)]):
            for answer in self._workspace.answer_log.answers(content_hash=content_hash):
                state.apply(answer, is_twin=answer.image != image and answer.image in self._hashes)
        return state

    def _refuse_other_tags(self, finding: Finding) -> None:
        """A mismatch names the tags that it doubts. It must not take others that have come since."""
        if TAG_SET_MARK in finding.reason:
            state, named = (
                self.now(finding.image),
                f"; {word_key(finding.reason.partition(TAG_SET_MARK)[2])}; ",
            )
            confirmed = state.verdicts(state.tags())
            for tag in state.tags():
                if f"; {word_key(tag)}; " not in named and not confirmed.get(self._key(tag)):
                    raise _gone(f"{finding.image} did not have the tag {tag!r} when it was checked")

    def _box_finding(self, finding: Finding, right: bool, replacement: str, new: Box | None) -> list[Answer]:
        if finding.box is None:
            raise InputError(f"A `{finding.finding}` finding needs its box. Take it from `check`.")
        kind, image, box = KINDS[finding.finding], finding.image, Box(*finding.box)
        states = self._objects(image, finding.tag, box, or_new=kind.if_right == "add")
        if kind.if_right == "edit":
            return self._moved(image, states, not right, new)
        keeps = right == kind.yes_confirms or bool(new)
        word = replacement or (finding.tag if keeps else "")
        if finding.finding == "invalid box" and not word and len(states) > 1 and _is_valid(box):
            states = states[1:]  # Its only fault is that it is doubled.
        return self._classed(image, states, word) + (self._moved(image, states, False, new) if new else [])

    def _classed(self, image: str, states: list[ObjectState], word: str) -> list[Answer]:
        """The objects are of the class `word`; if that is empty, they go."""
        standing = [each for each in states if each.present] if word and len(states) > 1 else []
        answers = []
        for state in standing or states:
            same = bool(word) and self._key(word) == self._key(state.first.word)
            answers.append(self._about_object("box", same, image, state, replacement="" if same else word))
        return answers

    def _moved(self, image: str, states: list[ObjectState], fits: bool, new: Box | None) -> list[Answer]:
        if new and not _is_valid(new := Box(*map(float, new))):
            raise InputError("A box is left, top, right and bottom, each from 0 to 1, and is not empty.")
        answers = []
        for state in states:
            box = new or (state.now.box if fits else None)
            same = box == state.first.box
            answers.append(self._about_object("corners", same, image, state, new_box=None if same else box))
        return answers

    def _objects(self, image: str, word: str, box: Box, *, or_new: bool = False) -> list[ObjectState]:
        named = Annotation(_word(word), Box(*map(float, box)))
        if states := self.now(image).boxes_at(named):
            return states
        if or_new and _is_valid(named.box):
            return [ObjectState(named, named, claimed=False)]
        raise _gone(f"{image} has no box of {word!r} at that place")

    def _is_caption(self, image: str, word: str) -> bool:
        """One that the source has lost since must not be taken for a tag."""
        return bool(
            self._captions(image, word) or (image in self._tagging.captions and not self.now(image).tags())
        )

    def _captions(self, image: str, caption: str) -> list[CaptionState]:
        states = self.now(image).captions if image in self._tagging.captions else []
        return [each for each in states if each.now == caption] or [
            each for each in states if each.first == caption
        ]

    def _caption(self, image: str, caption: str) -> CaptionState:
        if not (states := self._captions(image, caption)):
            raise _gone(f"{image} has no caption {caption!r}")
        return states[0]

    def _keep_one_copy(self, answers: list[Answer]) -> None:
        """Two people who each drop another side of a duplicate must not lose the picture."""
        dropping = [each for each in answers if each.about == "exclude" and each.yes and each.copy_of]
        excluded = self._workspace.corrections().excluded if dropping else set()
        for answer in dropping:
            others = [name for name in self._holders[answer.copy_of] if name != answer.image]
            if others and excluded.issuperset(others) and answer.image not in excluded:
                raise ConflictError(
                    f"{others[0]} has been excluded, so {answer.image} is the only copy left, and stays."
                )

    def _about(self, subject: Subject, yes: bool, image: str, **fields: Any) -> Answer:
        return Answer(about=subject, yes=_yes_or_no(yes), image=image, picture=self._hash_of(image), **fields)

    def _about_object(
        self, subject: Subject, yes: bool, image: str, state: ObjectState, **fields: Any
    ) -> Answer:
        word, box = state.first.word, Box(*map(float, state.first.box))
        which = {"occurrence": state.occurrence, "claimed": state.claimed}
        return self._about(subject, yes, image, word=word, box=box, **which, **fields)

    def _source(self, image: str) -> CorrectedImage:
        return CorrectedImage(image, self._tagging, self._spellings)

    def _key(self, word: str) -> str:
        return self._spellings.key(word)

    @cached_property
    def _spellings(self) -> Spellings:
        merged = merged_words(self._workspace.answer_log.answers("merge"), self._canonical)
        return Spellings(self._tagging.vocabulary, merged)

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for image, content_hash in self._hashes.items():
            holders[content_hash].append(image)
        return holders

    def _hash_of(self, image: str) -> str:
        if image not in self._hashes:
            raise InputError(f"{self._workspace.folder} has no readable image {image!r}. Run `check` again.")
        return self._hashes[image]

    def _views(self, image: str) -> list[str]:
        consignments = self._tagging.consignments
        return self._consignment_views.get(consignments[image], [image]) if image in consignments else [image]

    @cached_property
    def _consignment_views(self) -> dict[str, list[str]]:
        views: dict[str, list[str]] = {}
        for image, consignment in self._tagging.consignments.items():
            if image in self._hashes:
                views.setdefault(consignment, []).append(image)
        return views


def _word(text: str) -> str:
    if not text.strip():
        raise InputError("The tag is empty. Give a word.")
    return text.strip()


def _is_valid(box: Box) -> bool:
    return 0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1


def _gone(cause: str) -> ConflictError:
    return ConflictError(f"{cause}, so that answer was not stored. Check again.")


def _yes_or_no(value: object) -> bool:
    """The text "no" is true to Python, so it must not pass for an answer."""
    if value not in (True, False):
        raise InputError(f"An answer is True or False, not {value!r}.")
    return bool(value)
