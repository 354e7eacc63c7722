"""Rows for wrong tags, missing words and mismatched tag sets."""

import numpy as np

from bagwise.checking.reliability import JUDGEABLE
from bagwise.checking.scores import MISSING_PER_IMAGE, best_per_image
from bagwise.core.arrays import Bools, Ints
from bagwise.project.check.concepts import Taught, hear_concepts, judged_words
from bagwise.project.check.consignments import join_views, other_views
from bagwise.project.check.dossier import Dossier
from bagwise.project.check.kinship import is_covered
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.pairs import is_among, numbered, pair_keys
from bagwise.project.check.rows import FLAG_FROM, NO, YES, Ground, Rows, flags, is_kind, overrule, rows_of

FEW_TAGS = 3
"""Among so few, one wrong tag is enough to make the whole tag set look like another image's."""


def wrong_rows(outcome: Outcome, taught: Taught) -> Rows:
    checked, claims, scores = outcome.checked, outcome.checked.claims, outcome.scores
    better = scores.better[claims.cell]
    rows = rows_of(
        "wrong",
        claims.image,
        scores.wrong[claims.cell],
        word=claims.word,
        spelling=claims.spelling,
        other=np.where(_is_ruled_out(checked, claims.image, better), -1, better),
        lookalikes=scores.lookalikes[claims.cell],
    )
    hear_concepts(outcome, rows, {word: 1 - shown for word, shown in taught.items()})
    join_views(outcome, rows, most_doubtful=False)
    _flag(outcome, rows, taught)
    confirmed = (pair for pair, applies in checked.corrections.verdicts.items() if applies)
    answered = is_among(rows["image"], rows["word"], numbered(checked, confirmed))
    answered &= rows["ground"] != Ground.CONFLICT
    overrule(rows, answered, probability=0, flag=NO, ground=Ground.ANSWERED, other=-1)
    return rows


def missing_rows(outcome: Outcome, taught: Taught) -> Rows:
    claims, rows = outcome.checked.claims, _candidates(outcome, taught)
    image, word = rows["image"], rows["word"]
    rows = rows[~(is_covered(claims, image, word) | _is_ruled_out(outcome.checked, image, word))]
    overrule(rows, ~claims.tagged[rows["image"]], ground=Ground.UNTAGGED)
    hear_concepts(outcome, rows, taught)
    join_views(outcome, rows, most_doubtful=True)
    _flag(outcome, rows, taught)
    listed = best_per_image(rows["image"], rows["probability"], len(claims.tagged), MISSING_PER_IMAGE)
    return rows[listed[listed >= 0]]


def mismatch_rows(outcome: Outcome) -> Rows:
    claims = outcome.checked.claims
    image = np.unique(claims.image)
    rows = rows_of("mismatch", image, outcome.scores.mismatch[image])
    join_views(outcome, rows, most_doubtful=False)
    grounded = claims.matrix[image] @ outcome.grounded > 0
    rows["flag"] = flags(rows["probability"], grounded & (outcome.reliability.of_sets >= JUDGEABLE))
    return rows


def repeats(outcome: Outcome, flagged: Rows) -> Bools:
    """Which rows tell again what a flagged `wrong` row tells, or another view of the consignment."""
    claims, wrong = outcome.checked.claims, flagged[is_kind(flagged, "wrong")]
    consignment, wrong_in = claims.views[flagged["image"]], claims.views[wrong["image"]]
    suggested = is_among(consignment, flagged["word"], (wrong_in, wrong["other"]))
    has_few_tags = np.diff(claims.matrix.indptr)[flagged["image"]] <= FEW_TAGS
    return (
        (is_kind(flagged, "missing") & suggested)
        | (is_kind(flagged, "mismatch") & has_few_tags & np.isin(consignment, wrong_in))
        | other_views(outcome, flagged)
    )


def _candidates(outcome: Outcome, taught: Taught) -> Rows:
    """One row for each word that the check, a concept or a conflicting answer proposes for an image."""
    scores, found = outcome.scores, outcome.scores.missing_words >= 0
    word, lookalikes = scores.missing_words[found], scores.missing_lookalikes[found]
    parts = [rows_of("missing", found.nonzero()[0], scores.missing[found], word=word, lookalikes=lookalikes)]
    for concept, shown in taught.items():
        seen_in = np.flatnonzero(shown > FLAG_FROM)
        parts.append(rows_of("missing", seen_in, shown[seen_in], word=concept))
    image, word = numbered(outcome.checked, outcome.checked.corrections.conflicts)
    rows = np.concatenate([*parts, rows_of("missing", image, 1, word=word)])
    _, first = np.unique(pair_keys(rows["image"], rows["word"]), return_index=True)
    return rows[first]


def _is_ruled_out(checked: Dossier, image: Ints, word: Ints) -> Bools:
    """Whether a word is not to be proposed: the source or a person says that it is absent from the image,
    or it is a word of the reference that a person has ignored or merged into another.
    """
    corrections, claims = checked.corrections, checked.claims
    absent = [(name, tag) for name, tags in checked.tagging.absent.items() for tag in tags]
    denied = [pair for pair, applies in corrections.verdicts.items() if not applies]
    denied = [pair for pair in absent + denied if pair not in corrections.conflicts]
    retired = [claims.column(spelling) for spelling in (*corrections.ignored, *corrections.merged)]
    retired_words = np.setdiff1d(retired, claims.word_of_spelling)
    return is_among(image, word, numbered(checked, denied)) | np.isin(word, retired_words)


def _flag(outcome: Outcome, rows: Rows, taught: Taught) -> None:
    """A conflict with an answer is flagged whatever the evidence says."""
    rows["flag"] = flags(rows["probability"], judged_words(outcome, taught)[rows["word"]])
    conflicts = numbered(outcome.checked, outcome.checked.corrections.conflicts)
    in_conflict = is_among(rows["image"], rows["word"], conflicts)
    overrule(rows, in_conflict, probability=1, flag=YES, ground=Ground.CONFLICT)
