"""Goods that are always looked for, and the descriptions by which unknown goods are named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.cargo.model import Cargo, CargoModel, watched
from bagwise.core.arrays import Bools, Floats
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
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


@dataclass(frozen=True)
class Watch:
    tag: str
    """As findings spell it."""
    identity: object
    """It changes when `shown` does."""
    shown: Callable[[Floats], Floats]
    """From a scan's regions to how much each looks like the goods."""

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
        if not result.checked.collection.encoder.reads_text:
            raise InputError(
                f"These vectors cannot be compared with text. Teach {word!r} as a concept to watch for it."
            )
        if not READABLE.search(text):
            fix = "Describe the goods in English, give a --vocabulary that has the code, or teach them"
            raise InputError(f"--watch-for {word!r} does not say what to look for. {fix}.")
        return cls(tag, text, model.seeking(look_vectors([text])[0]))

    def scores(self, cargo: Cargo, leftover: Bags) -> list[Floats]:
        """Per scan, of its regions."""
        return [watched(self.shown(cargo.regions(scan)), left) for scan, left in enumerate(leftover)]

    def is_declared(self, claims: Claims) -> Bools:
        """Per scan: whether its manifest has these goods, by a broader or narrower code, or in words."""
        vocabulary = claims.vocabulary
        lineage, text = vocabulary.lineage(self.tag), word_key(self.tag)

        def covers(spelling: str) -> bool:
            theirs = vocabulary.lineage(spelling)
            return (
                theirs[0] in lineage or lineage[0] in theirs or word_key(vocabulary.meaning(spelling)) == text
            )

        declaring = claims.image[np.array(list(map(covers, claims.spellings)), bool)[claims.spelling]]
        return np.isin(np.arange(len(claims.tagged)), declaring)


def descriptions(result: CheckResult, model: CargoModel) -> Descriptions:
    """The archive's words, and the vocabulary's down to the deepest level that is not too long."""
    vocabulary, known = result.checked.claims.vocabulary, result.labels[: len(model.texts)]
    if not result.checked.collection.encoder.reads_text:
        return Descriptions(known, model.texts)
    depths = {
        code: len(vocabulary.lineage(code))
        for code, text in vocabulary.descriptions.items()
        if READABLE.search(text)
    }
    codes: list[str] = []
    for depth in sorted(set(depths.values())):
        within = [code for code in depths if depths[code] <= depth]
        broader = {parent for code in within for parent in vocabulary.lineage(code)[1:]}
        deepest = [code for code in within if code not in broader]
        if codes and len(deepest) > MOST_DESCRIPTIONS:
            break
        codes = deepest
    codes = [code for code in codes if not 0 <= result.checked.claims.column(code) < len(known)]
    texts = look_vectors([vocabulary.descriptions[code] for code in codes]) if codes else model.texts[:0]
    return Descriptions(
        [*known, *(_spelling(result, code) for code in codes)], np.vstack([model.texts, texts])
    )


def _spelling(result: CheckResult, code: str) -> str:
    """As the archive spells it; else a code has its dot if the archive's codes do."""
    claims = result.basis.claims
    if (word := claims.column(code)) >= 0 and claims.vocabulary.canonical(result.labels[word]) == code:
        return result.labels[word]
    return dotted(code) if claims.vocabulary.codes and "." in claims.labels[0] else code
