"""The report: one HTML file, with no scripts and no links to anything outside it."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2

from bagwise.core.findings import Consignment, Explanation, WordSummary
from bagwise.core.words import word_key
from bagwise.findings.cards import Card, score_words
from bagwise.findings.kinds import KINDS, TERMS, Domain
from bagwise.formats.atomic import write_atomically
from bagwise.formats.report.pictures import Cutout, cutout, embed_pictures


def write_report(
    path: Path,
    *,
    title: str,
    summary: str,
    explanations: Sequence[Explanation],
    words: Sequence[WordSummary],
    jpeg: Callable[[Cutout, bool], bytes],
    describe: Callable[[str], str] = lambda word: "",
    canonical: Callable[[str], str] = word_key,
    domain: Domain = "photos",
    consignments: Sequence[Consignment] = (),
    notes: Sequence[str] = (),
) -> None:
    """Write the consignments, then the findings in the order given, and then the table of words.

    `jpeg(cutout, is_large)` is called once per picture. `describe` gives what a code means, or "". Two
    spellings are one word if `canonical` gives the same for both.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": percent, "thousands": "{:,.0f}".format, "canonical": canonical}
    templates.globals |= {"cutout": cutout, "group": _group, "score_words": score_words}
    cards = [Card.of(explanation, domain) for explanation in explanations]
    titles = {_group(name): kind.wording(domain).title for name, kind in KINDS.items()}
    groups = titles | {"unflagged": "Not flagged"}
    style = templates.get_template("report.css").render(groups=groups)
    owners = {scan: each.consignment for each in consignments for scan in each.scans}
    judged = [word for word in words if word.judged]
    page = templates.get_template("report.html").render(
        title=title,
        summary=summary,
        notes=notes,
        domain=domain,
        kinds=KINDS,
        terms=TERMS[domain],
        describe=describe,
        consignments=consignments,
        owners=owners,
        first_cards={owners.get(card.finding.image): at + 1 for at, card in [*enumerate(cards)][::-1]},
        cards=cards,
        groups=groups,
        counts=Counter(_group(card.finding.finding, card.finding.flagged) for card in cards),
        pictures=embed_pictures(cards, jpeg),
        judged=sorted(judged, key=lambda word: (-word.expected_wrong, word.word)),
        unjudged=sorted(
            (word for word in words if not word.judged), key=lambda word: (-word.count, word.word)
        ),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    with write_atomically(path) as draft:
        draft.write_bytes(page.encode(errors="replace"))  # A file's name may not be valid Unicode.


def percent(share: float) -> str:
    """A whole percentage, which never rounds a doubt up to a certainty."""
    return ">99%" if share > 0.99 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def _group(kind: str, flagged: str = "yes") -> str:
    """The filter that shows a finding. One that is not flagged must not swell the count of its kind."""
    return kind.replace(" ", "-") if flagged == "yes" else "unflagged"
