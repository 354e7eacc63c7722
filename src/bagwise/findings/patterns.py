"""Faults that many images share, each told once: a word given for another, and rows that have slipped."""

import numpy as np

from bagwise.checking.scores import Confusion
from bagwise.checking.shift import Shift, find_shift
from bagwise.core.arrays import Floats
from bagwise.core.findings import Explanation, Finding, Flag, Section
from bagwise.core.words import counted, plural
from bagwise.findings.explain import carriers
from bagwise.findings.kinds import TERMS, domain_of
from bagwise.findings.reasons import SETTLED, quoted, spelled_out
from bagwise.findings.rows import THRESHOLD, YES, Cause, Rows, is_kind, overrule
from bagwise.findings.scored import Scored

MOST_MEMBERS = 2000
"""A pattern's findings that are listed with it. No one looks through more at once."""


def confusion_section(result: Scored, rows: Rows, threshold: float) -> Section:
    """`rows` are those about tags. The ones whose pattern is not flagged are left to speak for themselves."""
    claims, settled = result.checked.claims, result.checked.corrections.settled
    terms, answered = TERMS[domain_of(result.checked.tagging)], set()
    found = [pattern_finding(result, each, terms.image, terms.carry) for each in result.scores.confusions]
    for number, finding in enumerate(found):
        if (claims.vocabulary.canonical(finding.tag), "confusion") in settled:
            found[number] = finding._replace(flagged="no", reason=f"{SETTLED[Cause.ANSWER]}.")
            answered.add(found[number])
    pattern = rows["pattern"].copy()
    told = [
        n for n, finding in enumerate(found) if finding.probability > threshold and finding not in answered
    ]
    overrule(rows, ~np.isin(pattern, told), pattern=-1)

    def explain(finding: Finding) -> Explanation:
        members = rows[(pattern == found.index(finding)) & is_kind(rows, "wrong")]
        members = members[np.lexsort((-members["probability"], members["flag"] != YES))][:MOST_MEMBERS]
        return Explanation(
            finding=finding,
            carriers=carriers(result, finding.tag),
            suggested=carriers(result, finding.suggestion),
            members=tuple(spelled_out(result, members)),
        )

    return Section(findings=found, explain=explain, answered=answered)


def pattern_finding(result: Scored, confusion: Confusion, noun: str, carry: str) -> Finding:
    """`noun` says what its members are, such as "box", and `carry` what they do with a word."""
    tag, suggestion = (result.labels[word] if word >= 0 else "" for word in confusion[:2])
    given, meant = (quoted(result.checked.claims.vocabulary, word) for word in (tag, suggestion))
    many = counted(len(confusion.images), noun)
    if not suggestion:
        reason = f"{given} fits none of its {many}."
    elif confusion.swapped:
        reason = f"{given} and {meant} seem swapped, on {many}."
    else:
        share = "Nearly all" if confusion.share > 0.9 else f"About {max(round(confusion.share * 20) * 5, 1)}%"
        reason = f"{share} of the {plural(noun)} that look like {meant} {carry} {given} instead ({many})."
    flag: Flag = "yes" if confusion.probability > THRESHOLD else "no"
    return Finding("confusion", "", tag, float(confusion.probability), flag, suggestion, reason)


def shift_section(result: Scored, words: Floats) -> Section:
    """`words` (words, d) are the words' vectors in the encoder's space of text, which may have no width."""
    checked = result.checked
    images, views = checked.collection, checked.claims.views
    in_file = [images.position(name) for name in checked.tagging.tag_sets if name in images]
    order = np.array([at for at in in_file if views[at] == at], int)  # A consignment is one row.
    row_of = np.full(len(images.names), -1)
    row_of[order] = np.arange(len(order))
    near = np.where(
        result.graph.near.similarities[order] > -1, row_of[result.graph.near.positions[order]], -1
    )
    shift = find_shift(
        checked.claims.matrix[order],
        near,
        images=lambda rows: images.encoder.text_part(images.vectors[order[rows]]),
        words=words,
    )
    found = [] if shift is None else [_shifted(result, shift, [images.names[at] for at in order])]
    return Section(findings=found, explain=lambda finding: Explanation(finding=finding))


def _shifted(result: Scored, shift: Shift, names: list[str]) -> Finding:
    terms, count = TERMS[domain_of(result.checked.tagging)], shift.last - shift.first + 1
    rows = (
        "The rows"
        if count == len(names)
        else f"About {count:,} rows, {names[shift.first]} to {names[shift.last]},"
    )
    step, side = counted(abs(shift.offset), "row"), "below" if shift.offset > 0 else "above"
    start = max(shift.first, -shift.offset)
    reason = (
        f"{rows} seem shifted by {step}: each {terms.image}'s {terms.tag}s stand {step} {side} it, so that "
        f"{names[start + shift.offset]} has those of {names[start]}. Mend the file, and check again."
    )
    return Finding("confusion", "", "", 1.0, "yes", reason=reason)
