"""The report: one HTML file, with no scripts and no links to anything outside it."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2

from bagwise.core.findings import Example, Explanation, WordSummary
from bagwise.core.words import word_key
from bagwise.formats.atomic import write_atomically
from bagwise.formats.report.cards import Card, embed_pictures
from bagwise.formats.report.wording import CARGO, PLAIN, percent


def write_report(
    path: Path,
    *,
    title: str,
    summary: str,
    explanations: Sequence[Explanation],
    words: Sequence[WordSummary],
    thumbnail: Callable[[Example], bytes],
    describe: Callable[[str], str] = lambda word: "",
    canonical: Callable[[str], str] = word_key,
    cargo: bool = False,
    notes: Sequence[str] = (),
) -> None:
    """Write the findings, in the order given, each with its evidence, and then the table of words.

    `thumbnail` gives an image's small JPEG, and is called once per image. `describe` gives what a code
    means, or "". Two spellings are one word if `canonical` gives the same for both. A duplicate's twin
    belongs among its look-alikes, which is where its tags are known from.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"percent": percent, "thousands": "{:,.0f}".format, "canonical": canonical}
    style = templates.get_template("report.css").render()
    cards = [Card.of(explanation) for explanation in explanations]
    judged = [word for word in words if word.judged]
    page = templates.get_template("report.html").render(
        title=title,
        summary=summary,
        notes=notes,
        say=CARGO if cargo else PLAIN,
        describe=describe,
        cards=cards,
        counts=Counter(card.group for card in cards),
        pictures=embed_pictures(cards, thumbnail),
        judged=sorted(judged, key=lambda word: (-word.expected_wrong, word.word)),
        unjudged=sorted(
            (word for word in words if not word.judged), key=lambda word: (-word.count, word.word)
        ),
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )
    with write_atomically(path) as draft:
        draft.write_bytes(page.encode(errors="replace"))  # A file's name may not be valid Unicode.
