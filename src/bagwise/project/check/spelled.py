"""From rows of numbers to `Finding` records, in the user's own words."""

from collections.abc import Iterator
from functools import cache
from textwrap import shorten

from bagwise.checking.word_cases import LOOKALIKES
from bagwise.core.findings import Finding
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.reasons import CARGO, PHOTOS, Reasons
from bagwise.project.check.rows import FLAGS, KINDS, YES, Ground, Rows
from bagwise.words.codes import LEVELS

LONGEST_DESCRIPTION = 50


def spelled_out(outcome: Outcome, rows: Rows) -> Iterator[Finding]:
    claims, labels = outcome.checked.claims, outcome.labels
    names, trusted_names = outcome.checked.collection.names, outcome.basis.collection.names
    meaning = cache(lambda spelling: _brief(claims.vocabulary.meaning(spelling)))
    level = cache(lambda word: _level(outcome, word))
    reasons = _reasons(outcome)
    # A million rows share a few hundred sentences.
    about_word, about_image = cache(reasons.about_word), cache(reasons.about_image)

    for kind, flag, ground, lookalikes, image, word, spelling, other, probability in rows.tolist():
        if word >= 0:
            tag = claims.spellings[spelling] if spelling >= 0 else labels[word]
            suggestion = labels[other] if other >= 0 else ""
            it = f"“{meaning(tag)}”" if meaning(tag) else "it"
            better = f"“{meaning(suggestion) or suggestion}”" if suggestion and flag == YES else ""
            why = about_word(KINDS[kind], FLAGS[flag], ground, lookalikes, it=it, better=better) + level(word)
        else:
            twins = trusted_names if ground == Ground.IN_REFERENCE else names
            tag, suggestion = "", twins[other] if other >= 0 else ""
            why = about_image(KINDS[kind], FLAGS[flag], ground)
        yield Finding(KINDS[kind], names[image], tag, probability, FLAGS[flag], suggestion, f"{why}.")


def _reasons(outcome: Outcome) -> Reasons:
    witnesses = len(outcome.known.witnesses) if outcome.known else 1
    others = witnesses if outcome.has_reference else witnesses - 1
    terms = CARGO if outcome.is_cargo else PHOTOS
    return Reasons(terms=terms, compared=min(others, LOOKALIKES), has_reference=outcome.has_reference)


def _brief(description: str) -> str:
    """A tariff's descriptions run to hundreds of characters."""
    brief = shorten(description, LONGEST_DESCRIPTION, placeholder="…")
    return description[:LONGEST_DESCRIPTION] if brief == "…" else brief  # Not every script has spaces.


def _level(outcome: Outcome, word: int) -> str:
    """Such as " (judged at heading 8471)"; empty for a word that is in no hierarchy."""
    claims = outcome.checked.claims
    level = claims.words[word]
    if level not in claims.hierarchy:
        return ""
    if claims.vocabulary.codes and len(level) in LEVELS:
        return f" (judged at {LEVELS[len(level)]} {level})"
    return f" (judged as {level})"
