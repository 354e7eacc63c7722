"""Rows for wrong tags, missing words and mismatched tag sets."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import expit, logit

from bagwise.checking.reliability import JUDGEABLE
from bagwise.checking.scores import MISSING_PER_IMAGE, best_per_image
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.rows import FLAG_FROM, KINDS, NO, YES, Ground, Rows, flags, rows_of

FEW_TAGS = 3

Taught = Mapping[int, Floats]
"""By word: a taught concept's probability for each image."""


def judged_words(outcome: Outcome, taught: Taught) -> Bools:
    judged = (outcome.reliability.of_words >= JUDGEABLE) & outcome.grounded
    judged[list(taught)] = True
    return judged


def wrong_rows(outcome: Outcome, taught: Taught) -> Rows:
    claims, scores, corrections = outcome.checked.claims, outcome.scores, outcome.checked.corrections
    rows = rows_of(
        "wrong",
        claims.image,
        scores.wrong[claims.cell],
        word=claims.word,
        spelling=claims.spelling,
        other=scores.better[claims.cell],
        lookalikes=scores.lookalikes[claims.cell],
    )
    _hear_concepts(outcome, rows, {word: 1 - shown for word, shown in taught.items()})
    _join_views(outcome, rows, np.minimum)
    rows["flag"] = flags(rows["probability"], judged_words(outcome, taught)[rows["word"]])
    confirmed = _among(outcome, rows, (pair for pair, applies in corrections.verdicts.items() if applies))
    _decide(rows, confirmed, probability=0, flag=NO, ground=Ground.ANSWERED, other=-1)
    _decide(
        rows, _among(outcome, rows, corrections.conflicts), probability=1, flag=YES, ground=Ground.CONFLICT
    )
    return rows


def missing_rows(outcome: Outcome, taught: Taught) -> Rows:
    checked, scores = outcome.checked, outcome.scores
    claims, corrections = checked.claims, checked.corrections
    image, rank = np.nonzero(scores.missing_words >= 0)
    found = (
        scores.missing[image, rank],
        scores.missing_words[image, rank],
        scores.missing_lookalikes[image, rank],
    )
    parts = [rows_of("missing", image, found[0], word=found[1], lookalikes=found[2])]
    for word, shown in taught.items():
        parts.append(rows_of("missing", image := np.flatnonzero(shown > FLAG_FROM), shown[image], word=word))
    image, word = _places(outcome, corrections.conflicts)
    parts.append(rows_of("missing", image, 1, word=word))
    rows = np.concatenate(parts)
    rows = rows[np.unique(_keys(outcome, rows["image"], rows["word"]), return_index=True)[1]]

    absent = [(image, word) for image, words in checked.tagging.absent.items() for word in words]
    denied = [pair for pair, applies in corrections.verdicts.items() if not applies]
    rows = rows[~(_is_claimed(outcome, rows) | _among(outcome, rows, absent + denied))]
    rows["ground"][~claims.tagged[rows["image"]]] = Ground.UNTAGGED
    _hear_concepts(outcome, rows, taught)
    _join_views(outcome, rows, np.maximum)
    rows["flag"] = flags(rows["probability"], judged_words(outcome, taught)[rows["word"]])
    _decide(
        rows, _among(outcome, rows, corrections.conflicts), probability=1, flag=YES, ground=Ground.CONFLICT
    )
    listed = best_per_image(rows["image"], rows["probability"], len(claims.tagged), MISSING_PER_IMAGE)
    return rows[listed[listed >= 0]]


def mismatch_rows(outcome: Outcome) -> Rows:
    image = np.unique(outcome.checked.claims.image)
    rows = rows_of("mismatch", image, outcome.scores.mismatch[image])
    _join_views(outcome, rows, np.minimum)
    grounded = outcome.checked.claims.matrix[image] @ outcome.grounded > 0
    rows["flag"] = flags(rows["probability"], grounded & (outcome.reliability.of_sets >= JUDGEABLE))
    return rows


def repeats(outcome: Outcome, flagged: Rows) -> Bools:
    """Which rows tell again what a flagged `wrong` row tells, or what another view of the consignment does."""
    claims, kind = outcome.checked.claims, flagged["kind"]
    wrong = flagged[kind == KINDS.index("wrong")]
    suggested = np.isin(
        _keys(outcome, flagged["image"], flagged["word"]), _keys(outcome, wrong["image"], wrong["other"])
    )
    few_tags = np.diff(claims.matrix.indptr)[flagged["image"]] <= FEW_TAGS
    told = np.isin(flagged["image"], wrong["image"]) & few_tags
    other_view = claims.views[flagged["image"]] != flagged["image"]
    return (
        (suggested & (kind == KINDS.index("missing")))
        | (told & (kind == KINDS.index("mismatch")))
        | (other_view & np.isin(kind, [KINDS.index("wrong"), KINDS.index("mismatch")]))
    )


def _hear_concepts(outcome: Outcome, rows: Rows, doubts: Taught) -> None:
    """A concept takes the check's place where that cannot judge or a person has answered; else they share."""
    judged = judged_words(outcome, {})
    for word, doubt in doubts.items():
        mine = np.flatnonzero(rows["word"] == word)
        ours, theirs = rows["probability"][mine], doubt[rows["image"][mine]].astype(np.float64)
        shared = expit((logit(ours.clip(1e-9, 1 - 1e-9)) + logit(theirs)) / 2)
        rows["probability"][mine] = shared if judged[word] else theirs
        rows["ground"][mine[(theirs > FLAG_FROM) | ~judged[word]]] = Ground.TAUGHT


def _join_views(outcome: Outcome, rows: Rows, how: np.ufunc) -> None:
    """Goods are in a consignment if any view shows them, so all its views get the deciding probability."""
    if outcome.checked.tagging.consignments:
        keys = _keys(outcome, outcome.checked.claims.views[rows["image"]], rows["word"] + 1)
        _, first, case = np.unique(keys, return_index=True, return_inverse=True)
        joint = rows["probability"][first]
        how.at(joint, case, rows["probability"])
        rows["probability"] = joint[case]


def _is_claimed(outcome: Outcome, rows: Rows) -> Bools:
    """A sibling of a declared code counts as declared: a scan cannot settle the last digits."""
    claims = outcome.checked.claims
    kin = np.arange(len(claims.words))
    if claims.vocabulary.codes or outcome.basis.claims.vocabulary.codes:
        parents, first = claims.vocabulary.parents | outcome.basis.claims.vocabulary.parents, dict[str, int]()
        kin = np.array(
            [
                first.setdefault(word[:4] if word in parents else word, at)
                for at, word in enumerate(claims.words)
            ]
        )
    return np.isin(
        _keys(outcome, rows["image"], kin[rows["word"]]), _keys(outcome, claims.image, kin[claims.word])
    )


def _places(outcome: Outcome, pairs: Iterable[tuple[str, str]]) -> tuple[Ints, Ints]:
    """The positions and words of those (image name, spelling) pairs that the check knows."""
    collection, claims = outcome.checked.collection, outcome.checked.claims
    places = [
        (collection.position(image), claims.column(word)) for image, word in pairs if image in collection
    ]
    image, word = np.array(places, int).reshape(-1, 2).T
    return image[word >= 0], word[word >= 0]


def _among(outcome: Outcome, rows: Rows, pairs: Iterable[tuple[str, str]]) -> Bools:
    return np.isin(_keys(outcome, rows["image"], rows["word"]), _keys(outcome, *_places(outcome, pairs)))


def _keys(outcome: Outcome, image: Ints, word: Ints) -> Ints:
    return image.astype(np.int64) * (len(outcome.checked.claims.words) + 1) + word


def _decide(rows: Rows, chosen: Bools, **values: float) -> None:
    for name, value in values.items():
        rows[name][chosen] = value
