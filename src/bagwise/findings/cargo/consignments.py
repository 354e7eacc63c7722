"""One line for each consignment: its risk, whether to open it, and one reason."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np

from bagwise.checking.cargo.risk import conformal_cut, needed_for
from bagwise.core.arrays import Floats
from bagwise.core.errors import InputError
from bagwise.core.findings import Consignment, Finding, Kind
from bagwise.core.tags import Vocabulary
from bagwise.core.words import counted
from bagwise.findings.reasons import quoted
from bagwise.findings.scored import Tagged

TELLING: tuple[Kind, ...] = ("duplicate", "wrong", "missing", "unusual", "amount", "mismatch")
"""The kinds that count towards a risk. Of several that are flagged, the first tells an inspector most."""
CORRECTED = "You found its manifest false, and have corrected it."


class Cut(NamedTuple):
    risk: float
    """Consignments above it are marked."""
    remark: str
    too_small: bool = False
    """Whether the reference is too small for the share of false alarms that was asked for."""


def check_budget(false_alarms: float | None, *, has_reference: bool) -> None:
    if false_alarms is None:
        return
    if not 0 < false_alarms < 1:
        raise InputError(
            f"--false-alarms is a share between 0 and 1, such as 0.02 for 2%, not {false_alarms:g}."
        )
    if not has_reference:
        raise InputError(
            "--false-alarms is measured on honest consignments. Name a folder of them with --reference."
        )


def choose_cut(honest: Floats | None, *, false_alarms: float | None, threshold: float) -> Cut:
    """`honest` are the risks of the reference's own consignments, each judged as a new one would be."""
    check_budget(false_alarms, has_reference=honest is not None)
    marked = f"A consignment is marked to open if its risk is above {threshold:g}"
    if honest is None:
        return Cut(threshold, f"{marked}.")
    trusted = f"the reference's {counted(len(honest), 'consignment')}"
    if false_alarms is None:
        count = int((honest > threshold).sum())
        return Cut(
            threshold,
            f"{marked}, as {count or 'none'} of {trusted} would be. --false-alarms sets that share.",
        )
    risk, share = conformal_cut(honest, false_alarms), f"{100 * false_alarms:.3g}%"
    if len(honest) >= needed_for(false_alarms):
        return Cut(
            risk,
            f"A consignment is marked to open if its risk is above {risk:.3g}. That marks at most {share} of "
            f"honest ones like {trusted}, on average.",
        )
    remark = (
        f"The reference is too small to promise {share} false alarms: that takes "
        f"{needed_for(false_alarms):,} consignments, and it has {len(honest):,}. Those riskier than all of "
        f"these are marked to open, which may be 1 honest consignment in {len(honest) + 1:,}."
    )
    return Cut(risk, remark, too_small=True)


def list_consignments(
    checked: Tagged,
    doubts: Iterable[Finding],
    *,
    cut: float,
    watched: Set[tuple[str, str]],
    corrected: Set[str],
) -> list[Consignment]:
    """Those to open come first, and among them those with `watched` (image, tag) pairs; then by risk.

    A risk is the highest probability among the `doubts`. It is 1 for the scans whose manifest a person has
    `corrected`, and for a copy of another scan: that one says nothing of what is in the container.
    """
    names, ids, views = checked.collection.names, checked.tagging.consignments, checked.claims.views
    scans, found = defaultdict[int, list[str]](list), defaultdict[int, list[Finding]](list)
    for name, first in zip(names, views.tolist(), strict=True):
        scans[first].append(name)
    first_view, vocabulary = dict(zip(names, views.tolist(), strict=True)), checked.claims.vocabulary
    for doubt in doubts:
        if doubt.finding == "duplicate" and doubt.flagged == "yes":
            found[first_view[doubt.image]].append(doubt._replace(probability=1.0))
        elif doubt.finding in TELLING[1:]:
            found[first_view[doubt.image]].append(doubt)

    lines = []
    for first, own in scans.items():
        judged = [doubt for doubt in found[first] if doubt.flagged != "unsure"]
        is_corrected = not corrected.isdisjoint(own)
        risk = 1.0 if is_corrected else max((doubt.probability for doubt in judged), default=0.0)
        is_open = risk > cut or risk == 1
        above = [doubt for doubt in judged if doubt.probability > cut or doubt.flagged == "yes"]
        alarms = [doubt for doubt in above if doubt.flagged == "yes" and (doubt.image, doubt.tag) in watched]
        if alarms:
            goods = quoted(vocabulary, max(alarms, key=lambda alarm: alarm.probability).tag)
            reason = f"Watched goods: it seems to hold {goods}, which it does not declare."
        elif above:
            reason = _reason(above, vocabulary)
        else:
            reason = CORRECTED if is_corrected else _all_clear(found[first])
        notes = {
            "It has no manifest.": not checked.claims.tagged[first],
            "Below the cut.": above and not is_open,
        }
        reason = " ".join([*filter(notes.get, notes), reason])
        line = Consignment(ids.get(own[0], own[0]), risk, is_open, reason, tuple(own))
        lines.append(((not is_open, not (is_open and alarms), -risk), line))
    return [line for _, line in sorted(lines)]


def _reason(doubts: Sequence[Finding], vocabulary: Vocabulary) -> str:
    flagged = sorted(
        (doubt for doubt in doubts if doubt.flagged == "yes"),
        key=lambda doubt: (TELLING.index(doubt.finding), -doubt.probability),
    )
    doubt = flagged[0] if flagged else doubts[int(np.argmax([each.probability for each in doubts]))]
    it = quoted(vocabulary, doubt.tag)
    if doubt.finding == "duplicate":
        return f"Its scan is a copy of {doubt.suggestion}."
    if doubt.finding == "wrong" and flagged:
        instead = f"; it looks like {quoted(vocabulary, doubt.suggestion)}" if doubt.suggestion else ""
        return f"Declares {it}, which is not seen{instead}."
    if doubt.finding == "wrong":
        return f"Declares {it}, which is not clearly seen."
    if doubt.finding == "missing":
        return f"{'Undeclared' if flagged else 'Perhaps undeclared'} goods that look like {it}."
    if doubt.finding == "mismatch":
        return "The manifest may belong to another scan." if flagged else "The manifest fits its scan poorly."
    return doubt.reason


def _all_clear(doubts: Sequence[Finding]) -> str:
    """It says what was not looked at."""
    items, amounts = (
        {doubt.tag for doubt in doubts if (doubt.finding, doubt.flagged) == (kind, "unsure")}
        for kind in ("wrong", "amount")
    )
    unjudged = [counted(len(tags), noun) for tags, noun in ((items, "item"), (amounts, "amount")) if tags]
    return (
        f"Nothing is flagged, but {' and '.join(unjudged)} could not be judged."
        if unjudged
        else "Nothing is flagged."
    )
