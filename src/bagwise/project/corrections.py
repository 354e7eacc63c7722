"""The source's tags with a person's answers applied. The source itself is never changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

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
    result.ignored = {canonical(answer.word) for answer in answers if answer.about == "ignore" and answer.yes}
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
            if answer.yes == answer.claimed != (key in claims) and image in as_claimed and not is_twin:
                result.conflicts[image, key] = answer
                continue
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
        # When an excluded copy is deleted, the twin that was to stay must not look like its new name.
        twins = answer.text.split("\n") if answer.about == "exclude" else []
        others = [image for image in images if image not in twins]
        same = answer.image if answer.image in images or len(others) != 1 else others[0]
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


def _respelled(tags: Iterable[str], tagging: Tagging, corrections: Corrections) -> tuple[str, ...]:
    return tuple(dict.fromkeys(corrections.merged.get(tagging.vocabulary.canonical(t), t) for t in tags))
