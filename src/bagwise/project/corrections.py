"""What the answers mean now. Checking, teaching, exports and the page all read them through `correct`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

from bagwise.core.answers import Answer, Target, merged_words
from bagwise.core.findings import Finding
from bagwise.core.tags import Amount, Annotation, BoxEdit, Tagging, TagSets
from bagwise.findings.kinds import KINDS
from bagwise.images.fingerprint import earlier_fingerprint
from bagwise.project.corrected_image import CorrectedImage, Spellings, find_phrase, same_box


@dataclass(kw_only=True)
class Corrections:
    """The source with the answers applied. The source itself is never changed."""

    # As they now stand, like the fields of `Tagging`. Excluded images are left out.
    tag_sets: TagSets
    objects: dict[str, tuple[Annotation, ...]] = field(default_factory=dict)
    captions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    amounts: dict[tuple[str, str], Amount] = field(default_factory=dict)

    # What people have decided.
    verdicts: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Whether a word applies, by (image, canonical word)."""
    settled: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Whether a finding about a whole image is right, by (image, kind). A `confusion` has its word there."""
    conflicts: dict[tuple[str, str], Answer] = field(default_factory=dict)
    """Answers, by (image, canonical word), that the source was later edited against. The edit stands."""
    unmended: list[Target] = field(default_factory=list)
    """Corners, phrases and amounts that are known to be wrong, but were given no new value."""
    excluded: set[str] = field(default_factory=set)
    """By a person, or as the evaluation split's side of a confirmed leak."""
    merged: dict[str, str] = field(default_factory=dict)
    """The spelling that takes a canonical word's place."""
    ignored: set[str] = field(default_factory=set)
    """Canonical words that are not judged."""

    # The way from the source to here, for writers that copy it.
    replaced: dict[tuple[str, str], str] = field(default_factory=dict)
    """The word that takes a tag's place, by (image, canonical word)."""
    box_edits: dict[str, list[BoxEdit]] = field(default_factory=dict)
    """By image, wherever its tags alone do not tell what became of its boxes."""
    recaptioned: dict[tuple[str, str], str] = field(default_factory=dict)
    """What a caption becomes, by (image, caption); "" removes it."""
    new_amounts: dict[tuple[str, str], Amount] = field(default_factory=dict)
    """By (image, the source's canonical word)."""

    tagging: Tagging = field(default_factory=Tagging, compare=False, repr=False)
    touched: dict[str, CorrectedImage] = field(default_factory=dict, compare=False, repr=False)
    """The images that an answer or a merge bears on, the excluded ones too."""

    def tags(self, image: str) -> tuple[str, ...]:
        """Its tags as they now stand, even if it is excluded."""
        return self.touched[image].tags() if image in self.touched else self.tag_sets.get(image, ())

    def settles(self, finding: Finding) -> bool:
        """Whether a finding needs no answer, because it has one or what it doubts is gone."""
        kind, image, canonical = finding.finding, finding.image, self.tagging.vocabulary.canonical
        word = canonical(finding.tag)
        if image in self.excluded or word in self.ignored or canonical(self.merged.get(word, word)) != word:
            return True
        if kind == "confusion":
            return (word, kind) in self.settled
        if KINDS[kind].target in ("image", "tag set"):  # With its twin excluded, a copy has to stay.
            return (image, kind) in self.settled or (
                kind == "duplicate" and finding.suggestion in self.excluded
            )
        if (state := self.touched.get(image)) is None:
            return False
        if finding.box:
            return _settles_box(state, finding)
        if captions := [each for each in state.captions if finding.tag in (each.first, each.now)]:
            if kind == "wrong phrase" and not captions[0].answered:
                return finding.phrase in state.phrases or not find_phrase(finding.phrase, captions[0].now)
            return captions[0].answered or captions[0].now != finding.tag
        is_there = word in map(canonical, state.tags())
        if kind == "amount":
            return not is_there or word in map(state.key, state.amounts)
        if (image, word) in self.conflicts:
            return False
        return (image, word) in self.verdicts or is_there == (kind == "missing")


def correct(tagging: Tagging, hashes: Mapping[str, str], answers: Sequence[Answer]) -> Corrections:
    """Apply `answers`, oldest first, to the images in `pictures` (fingerprints by name)."""
    canonical = tagging.vocabulary.canonical
    ignoring = {canonical(answer.word): answer.yes for answer in answers if answer.about == "ignore"}
    result = Corrections(
        tag_sets=dict(tagging.tag_sets),
        objects=dict(tagging.objects),
        captions=dict(tagging.captions),
        amounts=dict(tagging.amounts),
        settled={
            (canonical(each.word), each.about): each.yes for each in answers if each.about == "confusion"
        },
        merged=merged_words(answers, canonical),
        ignored={word for word, yes in ignoring.items() if yes},
        tagging=tagging,
    )

    spellings = Spellings(tagging.vocabulary, result.merged)

    def touch(image: str) -> CorrectedImage:
        if image not in result.touched:
            result.touched[image] = CorrectedImage(image, tagging, spellings)
        return result.touched[image]

    holders = _holders(hashes, chain.from_iterable((each.picture, each.copy_of) for each in answers))
    for answer, image, is_twin in _followed((each for each in answers if each.about != "concept"), holders):
        if is_twin and answer.about in ("exclude", "unusual", "duplicate"):
            continue
        if touch(image).apply(answer, is_twin=is_twin) and answer.about in (
            "mismatch",
            "unusual",
            "duplicate",
        ):
            result.settled[image, answer.about] = answer.yes
        if answer.about == "exclude":
            (result.excluded.add if answer.yes else result.excluded.discard)(image)
        elif answer.about == "duplicate" and answer.yes:
            copies = [name for name in holders.get(answer.copy_of or answer.picture, ()) if name != image]
            if leaked := _leaked(image, [name for name in copies if name not in result.excluded], tagging):
                touch(leaked)
                result.excluded.add(leaked)
            elif not (answer.copy_of or copies) and tagging.splits.get(image, "train") != "train":
                del result.settled[image, "duplicate"]  # Format 1 kept no twin. It may be a leak: ask again.
    for image in _respelled(tagging, result.merged):
        touch(image)
    for state in result.touched.values():
        _take_tags(result, state)
        _take_amounts(result, state)
        if state.image in result.excluded:
            result.objects.pop(state.image, None)
            result.captions.pop(state.image, None)
        else:
            _take_objects(result, state)
            _take_captions(result, state)
    return result


def _take_tags(result: Corrections, state: CorrectedImage) -> None:
    image, tags = state.image, state.tags()
    if image in result.excluded:
        result.tag_sets.pop(image, None)
    elif tags or image in result.tag_sets:  # To refuse a word does not say that the image shows nothing.
        result.tag_sets[image] = tags
    result.verdicts |= {(image, word): yes for word, yes in state.verdicts(tags).items()}
    result.conflicts |= {(image, word): answer for word, answer in state.conflicts.items()}
    result.replaced |= {(image, word): new for word, new in state.replaced().items()}


def _take_objects(result: Corrections, state: CorrectedImage) -> None:
    image, edits, objects = state.image, [], []
    for at, each in enumerate(state.objects):
        now = state.annotation(each)
        if not state.stands(each):
            edits += [BoxEdit(at, "")] if each.claimed else []
            continue
        objects.append(now)
        if not each.claimed:
            edits.append(BoxEdit(None, now.word, now.box))
        elif now != each.first:
            edits.append(BoxEdit(at, now.word, None if now.box == each.first.box else now.box))
        if each.fits is False:
            result.unmended.append(Target(image, now.word, now.box))
    if objects or image in result.objects:
        result.objects[image] = tuple(objects)
    shown = set(map(state.key, result.tag_sets.get(image, ())))
    if edits and any(
        each.class_answered or each.fits or (not state.stands(each) and state.key(each.first.word) in shown)
        for each in state.objects
    ):
        result.box_edits[image] = edits


def _take_captions(result: Corrections, state: CorrectedImage) -> None:
    image, false = state.image, [phrase for phrase, true in state.phrases.items() if not true]
    if state.captions:
        result.captions[image] = tuple(each.now for each in state.captions if each.now)
    for each in state.captions:
        if each.now != each.first:
            result.recaptioned[image, each.first] = each.now
        result.unmended += [
            Target(image, each.now, phrase=own) for own in false if find_phrase(own, each.now)
        ]


def _take_amounts(result: Corrections, state: CorrectedImage) -> None:
    """An amount goes with its item to the word that replaces it."""
    image, canonical = state.image, result.tagging.vocabulary.canonical
    declared = {word: amount for word in state.claims if (amount := result.amounts.pop((image, word), None))}
    for word, amount in declared.items():
        now_word = result.replaced.get((image, canonical(word)), word)
        now_amount, is_right = state.amounts.get(word, (amount, True))
        if now_word in result.tag_sets.get(image, ()):
            result.amounts.setdefault((image, now_word), now_amount)
            if now_amount != amount:
                result.new_amounts[image, canonical(word)] = now_amount
            if not is_right:
                result.unmended.append(Target(image, now_word))


def _settles_box(state: CorrectedImage, finding: Finding) -> bool:
    assert finding.box
    named = Annotation(finding.tag, finding.box)
    if finding.finding == "missing box":
        answered = [each for each in state.objects if not each.claimed or each.now != each.first]
        return state.verdicts(state.tags()).get(state.key(finding.tag)) is False or any(
            state.same_object(named, own) for each in answered for own in (each.first, each.now)
        )
    same = [each for each in state.objects if same_box(each.now.box, named.box) and state.stands(each)]
    same = [each for each in same if state.key(each.now.word) == state.key(named.word)]
    if finding.finding == "invalid box":  # Of a doubled box, one was to stay.
        return not same or any(each.class_answered for each in state.boxes_at(named))
    return all(
        each.class_answered if finding.finding == "wrong box" else each.fits is not None for each in same
    )


def _leaked(image: str, copies: Sequence[str], tagging: Tagging) -> str | None:
    """Of an image and a copy in another split, the one that is there to evaluate on."""
    split = tagging.splits.get(image)
    for copy in copies:
        if split and tagging.splits.get(copy, split) != split:
            return copy if split == "train" else image
    return None


def _respelled(tagging: Tagging, merged: Mapping[str, str]) -> list[str]:
    """The images that carry a merged word."""
    if not merged:
        return []
    words = set(chain.from_iterable(tagging.tag_sets.values()))
    old = {word for word in words if tagging.vocabulary.canonical(word) in merged}
    return [image for image, tags in tagging.tag_sets.items() if not old.isdisjoint(tags)]


def _holders(hashes: Mapping[str, str], wanted: Iterable[str]) -> dict[str, list[str]]:
    """The images that now hold each of the `wanted` pictures."""
    holders: dict[str, list[str]] = defaultdict(list)
    if wanted := set(wanted):
        for image, content_hash in hashes.items():
            if content_hash in wanted:
                holders[content_hash].append(image)
            if (earlier := earlier_fingerprint(content_hash)) in wanted and earlier != content_hash:
                holders[earlier].append(image)
    return holders


def _followed(
    answers: Iterable[Answer], holders: Mapping[str, list[str]]
) -> Iterator[tuple[Answer, str, bool]]:
    """Each answer with every image that now holds its picture, and whether that is only a twin."""
    for answer in answers:
        images = holders.get(answer.picture, [])
        same = _present_name(answer, images)
        yield from ((answer, image, image != same) for image in images)


def _present_name(answer: Answer, holders: list[str]) -> str:
    """Which of the images that now hold its picture was answered. If none can be told, its old name."""
    # When an excluded copy is deleted, a twin that was to stay must not look like its new name.
    if answer.image in holders or len(holders) <= len(answer.twins):
        return answer.image
    others = [image for image in holders if image not in answer.twins]
    old = PurePosixPath(answer.image)
    for ending in (old.name, f"{old.parent.name}/{old.name}"):  # Several have moved: go by their names.
        if len(others) > 1:
            others = [image for image in others if f"/{image}".endswith(f"/{ending}")]
    return others[0] if len(others) == 1 else answer.image
