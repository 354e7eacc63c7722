"""Goods that are always looked for, and the descriptions by which unknown goods are named."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from bagwise.checking.cargo.model import FAMILIAR, Cargo, CargoModel, watched
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.core.tags import Vocabulary
from bagwise.core.words import word_key
from bagwise.findings.cargo.goods import Descriptions
from bagwise.findings.claims import Claims
from bagwise.project.check.result import CheckResult
from bagwise.project.check.tagged import READABLE
from bagwise.project.texts import look_vectors
from bagwise.project.workspace import Workspace
from bagwise.words.codes import dotted

MOST_DESCRIPTIONS = 1500
"""Of a whole tariff, the headings: a scan shows no more, and each text takes a moment to encode."""
NEARLY_ALL = 0.8
"""Goods that only often travel with the watched ones must not excuse them."""


@dataclass(frozen=True)
class Watch:
    tag: str
    """As findings spell it."""
    identity: object
    """It changes when `shown` does."""
    shown: Callable[[Floats], Floats]
    """From a scan's regions to how much each looks like the goods."""
    text: str = ""
    """Empty for a concept."""

    @classmethod
    def of(cls, word: str, homes: Sequence[Workspace], result: CheckResult, model: CargoModel) -> Self:
        """`word` is a concept that was taught in one of `homes`, a code or a description."""
        vocabulary = result.checked.claims.vocabulary
        meanings = vocabulary.notes | vocabulary.descriptions
        codes = (code for code, meaning in meanings.items() if word_key(meaning) == word_key(word))
        code = next(codes, vocabulary.canonical(word))
        narrower = (meaning for other, meaning in meanings.items() if code in vocabulary.lineage(other))
        meaning = meanings.get(code) or next(narrower, "") or vocabulary.meaning(code)
        tag, text = (_spelling(result, code), meaning) if meaning else (word.strip(), word)
        for taught in ((home, word, home.answer_log.revision()) for home in homes):
            if shown := _concept(*taught):
                return cls(tag, taught, shown)
        if not result.checked.collection.encoder.reads_text:
            raise InputError(
                f"These vectors cannot be compared with text. Teach {word!r} as a concept to watch for it."
            )
        if not READABLE.search(text):
            fix = "Describe the goods in English, give a --vocabulary that has the code, or teach them"
            raise InputError(f"--watch-for {word!r} does not say what to look for. {fix}.")
        return cls(tag, text, model.seeking(look_vectors([text])[0]), text)

    def scores(self, cargo: Cargo, leftover: Bags) -> list[Floats]:
        """Per scan, of its regions."""
        return [watched(self.shown(cargo.regions(scan)), left) for scan, left in enumerate(leftover)]

    def known_as(self, archive: Claims, scores: Floats) -> Ints:
        """The archive's words that are a concept by another name: it is seen in nearly all their scans."""
        seen, carriers = (scores > 0) @ archive.matrix, archive.matrix.sum(axis=0)
        return np.flatnonzero((seen >= NEARLY_ALL * carriers) & (carriers >= FAMILIAR) & (not self.text))

    def is_declared(self, claims: Claims, known_as: Ints) -> Bools:
        """Per scan: whether its manifest has these goods, by a broader or narrower code, or in words."""
        vocabulary = claims.vocabulary
        lineage, text = vocabulary.lineage(self.tag), word_key(self.tag)

        def covers(spelling: str) -> bool:
            theirs = vocabulary.lineage(spelling)
            return (
                theirs[0] in lineage or lineage[0] in theirs or word_key(vocabulary.meaning(spelling)) == text
            )

        covering = np.array(list(map(covers, claims.spellings)), bool) | np.isin(
            claims.word_of_spelling, known_as
        )
        declaring = claims.image[covering[claims.spelling]]
        return np.isin(np.arange(len(claims.tagged)), declaring)


def descriptions(result: CheckResult, model: CargoModel, watches: Iterable[Watch]) -> Descriptions:
    """The archive's words, the vocabulary's, and the goods that are watched for."""
    claims, known = result.checked.claims, result.labels[: len(model.texts)]
    codes = (code for code in _deepest_level(claims.vocabulary) if not 0 <= claims.column(code) < len(known))
    texts = {_spelling(result, code): claims.vocabulary.descriptions[code] for code in codes}
    texts |= {watch.tag: watch.text for watch in watches if watch.text and watch.tag not in known}
    if not (texts and result.checked.collection.encoder.reads_text):
        return Descriptions(known, model.texts)
    return Descriptions([*known, *texts], np.vstack([model.texts, look_vectors(list(texts.values()))]))


@lru_cache(maxsize=32)
def _concept(home: Workspace, word: str, revision: int) -> Callable[[Floats], Floats] | None:
    """A service asks for each request. `revision` only keys the cache."""
    from bagwise.project.teach import concept_detector  # The learners take long to import.

    detect = concept_detector(home, word)
    return (lambda regions: detect(Bags.of([regions]))) if detect else None


def _deepest_level(vocabulary: Vocabulary) -> list[str]:
    """The narrowest codes that are not too many."""
    lineages = [
        vocabulary.lineage(code) for code, text in vocabulary.descriptions.items() if READABLE.search(text)
    ]
    codes: list[str] = []
    for depth in sorted(set(map(len, lineages))):
        within = [lineage for lineage in lineages if len(lineage) <= depth]
        broader = {parent for lineage in within for parent in lineage[1:]}
        narrowest = [lineage[0] for lineage in within if lineage[0] not in broader]
        if codes and len(narrowest) > MOST_DESCRIPTIONS:
            break
        codes = narrowest
    return codes


def _spelling(result: CheckResult, code: str) -> str:
    """As the archive spells it; else a code has its dot if the archive's codes do."""
    claims = result.basis.claims
    if (word := claims.column(code)) >= 0 and claims.vocabulary.canonical(result.labels[word]) == code:
        return result.labels[word]
    return dotted(code) if claims.vocabulary.codes and "." in claims.labels[0] else code
