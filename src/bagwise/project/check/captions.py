"""The check of a project's captions, as they stand after the answers."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from bagwise.checking.captions.inputs import Captions, Passage, TextEncoders
from bagwise.checking.captions.phrases import score_phrases
from bagwise.checking.captions.whole import score_wholes
from bagwise.checking.duplicates import NeighbourGraph
from bagwise.core.findings import Section
from bagwise.core.words import counted, word_key
from bagwise.encoders import loaded
from bagwise.findings.captions import Caption, CaptionFindings
from bagwise.project.check.result import CheckResult
from bagwise.project.collection import Collection
from bagwise.project.texts import look_vectors, meaning_vectors, prompt_vectors
from bagwise.words.phrases import UNSEEN, is_foreign, passages, words_of

VISIBLE_SHARE = 0.25
"""Of the words that are no grammar. A caption with less is names and dates, or another language."""
NOTHING_TO_SEE = "It has too few English words for things that can be seen."
NO_TEXT_MODEL = "These vectors cannot be compared with text."


def check_captions(result: CheckResult, *, ignore: Sequence[str] = ()) -> Section:
    """Captions are judged among themselves, also where tags have a reference. `ignore` holds patterns."""
    collection, corrections = result.checked.collection, result.checked.corrections
    pairs = [
        (image, text) for image, own in corrections.captions.items() if image in collection for text in own
    ]
    if not (pairs and collection.encoder.reads_text):
        unread = CaptionFindings(result, [])
        unread.add_unjudged([Caption(image, text, []) for image, text in pairs], NO_TEXT_MODEL)
        return unread.section(["Captions are judged only with the default encoders."] * bool(pairs))

    parsed = parse(pairs, [*map(word_key, ignore), *corrections.ignored])
    judged = list(filter(_says_enough, parsed))
    found, remarks = CaptionFindings(result, judged), []
    found.add_unjudged([caption for caption in parsed if not _says_enough(caption)], NOTHING_TO_SEE)
    if len(judged) < len(parsed):
        amount = counted(len(parsed) - len(judged), "caption")
        remarks.append(f"Not judged, for too few English words that name something visible: {amount}.")
    if judged:
        captions = as_arrays(judged, collection, result.graph)
        wholes = score_wholes(captions)
        found.add_scored(wholes, score_phrases(captions, misplaced=wholes.log_odds))
        if not wholes.is_judgeable:
            remarks.append(
                "The captions fit their own images little better than other images. Either most are on the "
                "wrong image, or they say things that the encoder cannot see."
            )
    section = found.section(remarks)
    return replace(section, answered=set(filter(corrections.settles, section.findings)))


def parse(pairs: Sequence[tuple[str, str]], ignore: Sequence[str] = ()) -> list[Caption]:
    """Each (image, text), cut into passages of words."""
    is_english = loaded.minilm().is_english

    def can_judge(word: str) -> bool:
        return is_english(word) and not any(fnmatchcase(word, pattern) for pattern in ignore)

    words = words_of([text for _, text in pairs], can_judge)
    return [
        Caption(image, text, passages(text, own)) for (image, text), own in zip(pairs, words, strict=True)
    ]


def as_arrays(captions: Sequence[Caption], collection: Collection, graph: NeighbourGraph) -> Captions:
    return Captions(
        passages=[
            Passage(at, [word.key for word in passage], [word.is_visible for word in passage])
            for at, caption in enumerate(captions)
            for passage in caption.passages
        ],
        image=np.array([collection.position(caption.image) for caption in captions]),
        images=collection,
        graph=graph,
        encoders=TextEncoders(prompt_vectors, look_vectors, meaning_vectors),
    )


def _says_enough(caption: Caption) -> bool:
    words = [word for passage in caption.passages for word in passage]
    visible = [word.is_visible for word in words if word.key not in UNSEEN]
    return sum(visible) > VISIBLE_SHARE * len(visible) and not is_foreign([word.key for word in words])
