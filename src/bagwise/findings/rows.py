"""From scores to rows: a tag's probability, then what concepts, other views and answers say, then its flag.

The rows of all findings are one array, so that millions of them take little memory.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from bagwise.checking.classifier import JUDGEABLE
from bagwise.checking.scores import MISSING_PER_IMAGE, PairScores, best_per_image
from bagwise.checking.words import Hierarchy
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.findings import Flag, Kind
from bagwise.findings.kinds import KINDS
from bagwise.findings.scored import Scored, Tagged

KIND_NAMES = tuple(KINDS)
FLAGS: tuple[Flag, ...] = ("yes", "unsure", "no")
YES, UNSURE, NO = range(3)
THRESHOLD = 0.5
"""By default a finding is flagged if it is more likely right than not."""
FEW_TAGS = 3
"""Among so few, one wrong tag is enough to make the whole tag set look like another image's."""
NEAR_CERTAIN = 1 - 1e-9
"""The check is never quite certain, so a person's answer to a concept outweighs it."""
VERDICT = ("probability", "cause", "evidence", "carriers", "suggestion")
"""The columns that the views of a consignment share."""

Taught = Mapping[int, Floats]
"""By word: a taught concept's probability for each image."""


class Cause(IntEnum):
    """What decided a row, where the evidence alone did not."""

    EVIDENCE = 0
    ANSWER = 1
    CONFLICT = 2
    CONCEPT = 3
    UNTAGGED = 4
    BOXES = 5


Rows = NDArray[Any]
ROW = np.dtype(
    [
        ("kind", np.int8),
        ("flag", np.int8),
        ("cause", np.int8),
        ("urgent", np.bool_),  # It comes first, whatever its kind and probability.
        ("other_view", np.bool_),  # It says of one more scan what another row says of the consignment.
        ("repeat", np.bool_),  # Another flagged row tells the same fault.
        ("evidence", np.int8),  # Which evidence moved the score most.
        ("carriers", np.int8),  # How many of the image's look-alikes carry the word.
        ("pattern", np.int16),  # The confusion that it is part of.
        ("image", np.int32),
        ("word", np.int32),
        ("spelling", np.int32),  # Of a tag; any other word is shown by its commonest.
        ("suggestion", np.int32),
        ("listed", np.int32),  # Its place among the findings that sections have written out.
        ("probability", np.float64),
    ]
)
BLANK = dict.fromkeys(("evidence", "carriers", "pattern", "word", "spelling", "suggestion", "listed"), -1)


def rows_of(kind: Kind, image: Ints, probability: ArrayLike, **columns: ArrayLike) -> Rows:
    """Columns that are not given are −1 if they number something, and otherwise false."""
    rows = np.zeros(len(image), ROW)
    rows["kind"], rows["image"], rows["probability"] = KIND_NAMES.index(kind), image, probability
    for name, values in (BLANK | {"flag": NO} | columns).items():
        rows[name] = values
    return rows


def is_kind(rows: Rows, *kinds: Kind) -> Bools:
    return np.array([name in kinds for name in KIND_NAMES])[rows["kind"]]


def is_minor(rows: Rows) -> Bools:
    return is_kind(rows, *(name for name, kind in KINDS.items() if kind.minor)) & ~rows["urgent"]


def is_same_fault(rows: Rows) -> Bools:
    """Rows that an inspector would not count: those on other views, and what follows from a false item."""
    return rows["other_view"] | (rows["repeat"] & ~is_kind(rows, "wrong"))


def overrule(rows: Rows, chosen: Bools, **values: float) -> None:
    """Set these columns of the chosen rows."""
    for name, value in values.items():
        rows[name][chosen] = value


def flags(probability: Floats, judged: ArrayLike) -> Ints:
    return np.where(judged, np.where(probability > THRESHOLD, YES, NO), UNSURE)


def move_threshold(rows: Rows, threshold: float) -> None:
    """Change the flags of the rows that lie between `threshold` and the usual one."""
    low, high = sorted((threshold, THRESHOLD))
    between = (rows["probability"] > low) & (rows["probability"] <= high) & (rows["flag"] != UNSURE)
    between &= ~np.isin(rows["cause"], (Cause.ANSWER, Cause.CONFLICT, Cause.BOXES))
    between &= is_kind(rows, *(name for name, kind in KINDS.items() if not kind.minor))
    overrule(rows, between, flag=YES if threshold < THRESHOLD else NO)


def ranked(rows: Rows) -> Rows:
    """Flagged rows first, and among them patterns and then the urgent ones; then by probability."""
    lead = np.where(rows["flag"] == YES, 1 + rows["urgent"] + 2 * is_kind(rows, "confusion"), 0)
    return rows[np.lexsort((-rows["probability"], -lead))]


def pair_keys(image: Ints, word: Ints) -> Ints:
    """One number for each pair. A word may be −1, for none."""
    return (image.astype(np.int64) << 32) + word


def is_among(image: Ints, word: Ints, pairs: tuple[Ints, Ints]) -> Bools:
    return np.isin(pair_keys(image, word), pair_keys(*pairs))


def tag_rows(result: Scored, taught: Taught, *, boxed: Iterable[tuple[str, str]] = ()) -> Rows:
    """`boxed` are the (image, tag) pairs whose faults the check of boxes tells. An empty tag is its set."""
    boxed = list(boxed)
    whole = [result.checked.collection.position(image) for image, word in boxed if not word]
    rows = np.concatenate([_wrong(result, taught), _missing(result, taught), _mismatched(result)])
    told = is_among(rows["image"], rows["word"], _numbered(result.checked, boxed))
    told |= is_kind(rows, "mismatch") & np.isin(rows["image"], whole)
    told &= ~np.isin(rows["cause"], (Cause.ANSWER, Cause.CONFLICT))
    overrule(rows, told, flag=NO, cause=Cause.BOXES)
    return rows


def judged_words(result: Scored, taught: Taught) -> Bools:
    judged = result.judged.copy()
    judged[list(taught)] = True
    return judged


def mark_repeats(result: Scored, rows: Rows) -> None:
    """Mark the flagged rows that tell again what a pattern, a row on one word, or another view tells."""
    claims, at = result.checked.claims, np.flatnonzero(rows["flag"] == YES)
    flagged = rows[at]
    wrong = flagged[is_kind(flagged, "wrong") & (flagged["listed"] < 0)]
    consignment, wrong_in = claims.views[flagged["image"]], claims.views[wrong["image"]]
    suggested = is_among(consignment, flagged["word"], (wrong_in, wrong["suggestion"]))
    is_told = np.isin(consignment, wrong_in)
    if result.checked.tagging.consignments:  # Undeclared goods, too, make a short manifest look another's.
        is_told |= np.isin(consignment, consignment[is_kind(flagged, "missing") & ~flagged["repeat"]])
    has_few_tags = np.diff(claims.matrix.indptr)[flagged["image"]] <= FEW_TAGS
    rows["repeat"][at] |= (
        (is_kind(flagged, "missing") & suggested & (flagged["word"] >= 0) & ~flagged["urgent"])
        | (is_kind(flagged, "mismatch") & has_few_tags & is_told)
        | (flagged["pattern"] >= 0)
        | flagged["other_view"]
    )


def _wrong(result: Scored, taught: Taught) -> Rows:
    checked, claims = result.checked, result.checked.claims
    rows = _scored_rows("wrong", result.scores.tags)[claims.cell]
    rows["spelling"] = claims.spelling
    overrule(rows, _is_ruled_out(checked, rows["image"], rows["suggestion"]), suggestion=-1)
    _hear_concepts(result, rows, {word: 1 - shown for word, shown in taught.items()})
    _join_views(checked, rows, most_doubtful=False)
    _flag(result, rows, taught)
    confirmed = (pair for pair, applies in checked.corrections.verdicts.items() if applies)
    answered = is_among(rows["image"], rows["word"], _numbered(checked, confirmed))
    answered &= rows["cause"] != Cause.CONFLICT
    overrule(rows, answered, probability=0, flag=NO, cause=Cause.ANSWER, suggestion=-1, pattern=-1)
    return rows


def _missing(result: Scored, taught: Taught) -> Rows:
    checked, claims, rows = result.checked, result.checked.claims, _candidates(result, taught)
    image, word = rows["image"], rows["word"]
    covered = Hierarchy.of(claims.words, claims.vocabulary).is_covered(claims.matrix, image, word)
    rows = rows[~(covered | _is_ruled_out(checked, image, word))]
    overrule(rows, ~claims.tagged[rows["image"]], cause=Cause.UNTAGGED)
    _hear_concepts(result, rows, taught)
    _join_views(checked, rows, most_doubtful=True)
    _flag(result, rows, taught)
    listed = best_per_image(rows["image"], rows["probability"], len(claims.tagged), MISSING_PER_IMAGE)
    return rows[listed[listed >= 0]]


def _mismatched(result: Scored) -> Rows:
    checked, claims = result.checked, result.checked.claims
    image = np.unique(claims.image)
    rows = rows_of("mismatch", image, result.scores.mismatch[image])
    _join_views(checked, rows, most_doubtful=False)
    grounded = claims.matrix[image] @ result.grounded > 0
    rows["flag"] = flags(rows["probability"], grounded & (result.reliability.of_sets >= JUDGEABLE))
    settled = [name for name, kind in checked.corrections.settled if kind == "mismatch"]
    positions = [checked.collection.position(name) for name in settled if name in checked.collection]
    overrule(rows, np.isin(image, positions), flag=NO, cause=Cause.ANSWER)
    return rows


def _scored_rows(kind: Kind, scores: PairScores) -> Rows:
    return rows_of(
        kind,
        scores.image,
        scores.probability,
        word=scores.word,
        carriers=scores.carriers,
        evidence=scores.reason,
        suggestion=scores.suggestion,
        pattern=scores.confusion,
    )


def _candidates(result: Scored, taught: Taught) -> Rows:
    """One row for each word that the check, a concept or a conflicting answer proposes for an image."""
    parts = [_scored_rows("missing", result.scores.candidates)]
    for concept, shown in taught.items():
        seen_in = np.flatnonzero(shown > THRESHOLD)
        parts.append(rows_of("missing", seen_in, shown[seen_in], word=concept))
    image, word = _numbered(result.checked, result.checked.corrections.conflicts)
    rows = np.concatenate([*parts, rows_of("missing", image, 1, word=word)])
    _, first = np.unique(pair_keys(rows["image"], rows["word"]), return_index=True)
    return rows[first]


def _hear_concepts(result: Scored, rows: Rows, doubts: Taught) -> None:
    """Where the check can judge a word too, the two log odds are averaged; else the concept decides."""
    for word, doubt in doubts.items():
        about = np.flatnonzero(rows["word"] == word)
        concepts = doubt[rows["image"][about]].astype(np.float64)
        if result.judged[word]:
            checks = rows["probability"][about].clip(1 - NEAR_CERTAIN, NEAR_CERTAIN)
            rows["probability"][about] = joint = expit((logit(checks) + logit(concepts)) / 2)
            is_the_reason = (concepts > THRESHOLD) & (joint > THRESHOLD)
            is_the_reason |= (checks > THRESHOLD) & (joint <= THRESHOLD)
            rows["cause"][about[is_the_reason]] = Cause.CONCEPT
        else:
            rows["probability"][about], rows["cause"][about] = concepts, Cause.CONCEPT


def _join_views(checked: Tagged, rows: Rows, *, most_doubtful: bool) -> None:
    """Give the rows of all views the verdict of one. Goods are in a consignment if any view shows them, so
    the least doubtful view decides on a declared item, and the most doubtful on an undeclared one.
    """
    if not checked.tagging.consignments:
        return
    order = np.argsort(-rows["probability"] if most_doubtful else rows["probability"], kind="stable")
    cases = pair_keys(checked.claims.views[rows["image"][order]], rows["word"][order])
    _, first, case = np.unique(cases, return_index=True, return_inverse=True)
    deciding = rows[order[first[case]]]
    for column in VERDICT:
        rows[column][order] = deciding[column]
    followers = order[rows["image"][order] != deciding["image"]]
    rows["other_view"][followers] = True
    if most_doubtful:  # The view that shows the goods is to come first, for a person to look at.
        rows["probability"][followers] = np.nextafter(rows["probability"][followers], 0)


def _is_ruled_out(checked: Tagged, image: Ints, word: Ints) -> Bools:
    """Whether a word is not to be proposed: the source or a person says that it is absent from the image,
    or it is a word of the reference that a person has ignored or merged into another.
    """
    corrections, claims = checked.corrections, checked.claims
    absent = [(name, tag) for name, tags in checked.tagging.absent.items() for tag in tags]
    denied = [pair for pair, applies in corrections.verdicts.items() if not applies]
    denied = [pair for pair in absent + denied if pair not in corrections.conflicts]
    retired = [claims.column(spelling) for spelling in (*corrections.ignored, *corrections.merged)]
    retired_words = np.setdiff1d(retired, claims.word_of_spelling)
    return is_among(image, word, _numbered(checked, denied)) | np.isin(word, retired_words)


def _flag(result: Scored, rows: Rows, taught: Taught) -> None:
    """A conflict with an answer is flagged whatever the evidence says."""
    rows["flag"] = flags(rows["probability"], judged_words(result, taught)[rows["word"]])
    conflicts = _numbered(result.checked, result.checked.corrections.conflicts)
    in_conflict = is_among(rows["image"], rows["word"], conflicts)
    overrule(rows, in_conflict, probability=1, flag=YES, cause=Cause.CONFLICT, pattern=-1)


def _numbered(checked: Tagged, pairs: Iterable[tuple[str, str]]) -> tuple[Ints, Ints]:
    """The positions and words of those (image name, spelling) pairs that the check knows."""
    collection, column = checked.collection, checked.claims.column
    numbers = [(collection.position(image), column(word)) for image, word in pairs if image in collection]
    image, word = np.array(numbers, int).reshape(-1, 2).T
    return image[word >= 0], word[word >= 0]
