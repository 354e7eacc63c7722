"""The cases and the decoys from which a collection teaches each weighing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.cases import Cases
from bagwise.checking.evidence import Figures
from bagwise.checking.inputs import TagMatrix
from bagwise.core.arrays import Bools, Ints


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """The observed cases and the decoys of each weighing, as tables of evidence."""

    observed: dict[str, Figures]
    decoys: dict[str, Figures]
    claim_words: Ints
    decoy_words: Ints

    @classmethod
    def of(
        cls, cases: Cases, everyone: TagMatrix, *, tagged: Bools, each: int, rng: np.random.Generator
    ) -> Self:
        """`everyone` holds the tag sets of all tagged images; `tagged` says which of this block are."""
        claims, candidates, sizes = cases.claims, cases.candidates, cases.company.sizes
        wrong = cases.decoy_words(each=each, rng=rng)
        # A tag's evidence is that of the same word missing from the rest of its tag set. But an image that
        # loses its only tag is untagged, except in a collection whose images can claim nothing.
        dropped = cases.would_be_candidate & (sizes[claims.image] > np.diff(everyone.indptr).min().clip(0, 1))
        observed = {
            "wrong": _where(claims.figures, claims.seen),
            "unseen": claims.as_if_unseen,
            "missing": _where(candidates.figures, tagged[candidates.image]),
            "applies": _where(candidates.alone, tagged[candidates.image]),
            "mismatch": _where(cases.sets, sizes > 0),
        }
        decoys = {
            "wrong": wrong.figures,
            "unseen": wrong.as_if_unseen,
            "missing": _where(
                claims.figures, _evenly_by_image(np.flatnonzero(dropped), claims.image, sizes, rng)
            ),
            "applies": _where(claims.alone, cases.would_be_candidate),
            "mismatch": _joined([cases.decoy_sets(everyone, rng=rng) for _ in range(each // 2)]),
        }
        return cls(
            observed=observed, decoys=decoys, claim_words=claims.word[claims.seen], decoy_words=wrong.word
        )

    @classmethod
    def joined(cls, lessons: Sequence[Self]) -> Self:
        kinds = lessons[0].observed
        return cls(
            observed={kind: _joined([lesson.observed[kind] for lesson in lessons]) for kind in kinds},
            decoys={kind: _joined([lesson.decoys[kind] for lesson in lessons]) for kind in kinds},
            claim_words=np.concatenate([lesson.claim_words for lesson in lessons]),
            decoy_words=np.concatenate([lesson.decoy_words for lesson in lessons]),
        )


def _evenly_by_image(claims: Ints, image: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
    """The claims, repeated so that an image with many tags is no likelier to have lost one."""
    share = 1 / sizes[image[claims]]
    return (
        claims.repeat((share / share.mean() + rng.random(len(claims))).astype(int)) if len(claims) else claims
    )


def _where(figures: Figures, chosen: Bools | Ints) -> Figures:
    return {name: values[chosen] for name, values in figures.items()}


def _joined(tables: Sequence[Figures]) -> Figures:
    return {name: np.concatenate([figures[name] for figures in tables]) for name in tables[0]}
