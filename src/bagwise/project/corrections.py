"""The source's tags with a person's answers applied. The source itself is never changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bagwise.core.answers import Answer
from bagwise.core.tags import Tagging, TagSets


@dataclass(kw_only=True)
class Corrections:
    tag_sets: TagSets
    """As they now stand. Excluded images are left out."""
    verdicts: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Whether a word applies, by (image, canonical word), where a person has said."""
    settled: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Whether a finding about a whole image is right, by (image, kind of finding)."""
    conflicts: dict[tuple[str, str], Answer] = field(default_factory=dict)
    """Answers, by (image, canonical word), that the source was later edited against. The edit stands."""
    excluded: set[str] = field(default_factory=set)
    merged: dict[str, str] = field(default_factory=dict)
    """The spelling that takes a canonical word's place."""
    ignored: set[str] = field(default_factory=set)
    """Canonical words that are not judged."""


def correct(tagging: Tagging, pictures: Mapping[str, str], answers: Sequence[Answer]) -> Corrections:
    """Apply `answers`, oldest first, to the images in `pictures` (fingerprints by name)."""
    canonical = tagging.vocabulary.canonical
    result = Corrections(tag_sets=dict(tagging.tag_sets), merged=merged_words(tagging, answers))
    ignoring = {canonical(answer.word): answer.yes for answer in answers if answer.about == "ignore"}
    result.ignored = {word for word, yes in ignoring.items() if yes}
    if result.merged:
        result.tag_sets = {
            image: _respelled(tags, tagging, result) for image, tags in result.tag_sets.items()
        }
    as_claimed = dict(result.tag_sets)

    for answer, image, is_twin in followed(answers, pictures):
        tags, claims = result.tag_sets.get(image, ()), set(map(canonical, as_claimed.get(image, ())))
        if answer.about == "tag":
            [word] = _respelled([answer.word], tagging, result)
            key = canonical(word)
            # A source that has not caught up with an image's new name has not changed its mind.
            source_speaks = image in as_claimed or (image == answer.image and bool(as_claimed))
            if answer.yes == answer.claimed != (key in claims) and source_speaks and not is_twin:
                result.conflicts[image, key] = answer
                continue
            result.conflicts.pop((image, key), None)
            result.verdicts[image, key] = answer.yes
            if answer.yes:
                result.tag_sets[image] = tags if key in map(canonical, tags) else (*tags, word)
            elif tags:
                result.tag_sets[image] = tuple(tag for tag in tags if canonical(tag) != key)
        elif answer.about == "mismatch" and answer.text == tag_set_text(tagging, image):
            result.settled[image, "mismatch"] = answer.yes
            if answer.yes:
                result.tag_sets[image] = tuple(t for t in tags if result.verdicts.get((image, canonical(t))))
        elif answer.about in ("unusual", "duplicate") and not is_twin:
            result.settled[image, answer.about] = answer.yes
        elif answer.about == "exclude" and not is_twin:
            (result.excluded.add if answer.yes else result.excluded.discard)(image)

    for image in result.excluded:
        result.tag_sets.pop(image, None)
    return result


def followed(answers: Sequence[Answer], pictures: Mapping[str, str]) -> Iterator[tuple[Answer, str, bool]]:
    """Yield each answer with every image that now holds its picture, and whether that is only a twin
    of the image that was answered.
    """
    holders: dict[str, list[str]] = defaultdict(list)
    if answered := {answer.picture for answer in answers}:
        for image, picture in pictures.items():
            if picture in answered:
                holders[picture].append(image)
    for answer in answers:
        images = holders.get(answer.picture, [])
        same = _present_name(answer, images)
        yield from ((answer, image, image != same) for image in images)


def tag_set_text(tagging: Tagging, image: str) -> str:
    """An answer about a whole tag set keeps this, and lapses when the source claims another."""
    return "\n".join(sorted(set(map(tagging.vocabulary.canonical, tagging.tag_sets.get(image, ())))))


def merged_words(tagging: Tagging, answers: Sequence[Answer]) -> dict[str, str]:
    canonical, merged = tagging.vocabulary.canonical, dict[str, str]()
    for answer in answers:
        if answer.about == "merge" and answer.yes:
            old, new = canonical(answer.word), merged.get(canonical(answer.text), answer.text)
            new = answer.text if canonical(new) == old else new  # A merge back reverses the first.
            merged = {word: new if canonical(into) == old else into for word, into in merged.items()}
            merged[old] = new
    return merged


def _present_name(answer: Answer, holders: list[str]) -> str:
    """Which of the images that now hold its picture was answered. If none can be told, its old name."""
    twins = answer.text.split("\n") if answer.about == "exclude" and answer.text else []
    # When an excluded copy is deleted, a twin that was to stay must not look like its new name.
    if answer.image in holders or len(holders) <= len(twins):
        return answer.image
    others = [image for image in holders if image not in twins]
    old = PurePosixPath(answer.image)
    for ending in (old.name, f"{old.parent.name}/{old.name}"):  # Several have moved: go by their names.
        if len(others) > 1:
            others = [image for image in others if f"/{image}".endswith(f"/{ending}")]
    return others[0] if len(others) == 1 else answer.image


def _respelled(tags: Iterable[str], tagging: Tagging, corrections: Corrections) -> tuple[str, ...]:
    return tuple(dict.fromkeys(corrections.merged.get(tagging.vocabulary.canonical(t), t) for t in tags))
