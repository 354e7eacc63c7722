"""What the report calls things, for tagged images and for cargo scans."""

from dataclasses import dataclass

from bagwise.core.findings import Kind


@dataclass(frozen=True, kw_only=True)
class Wording:
    kinds: dict[Kind, str]
    word: str
    images: str
    tagged: str
    untagged: str
    caveat: str = ""


PLAIN = Wording(
    kinds={
        "wrong": "Wrong tag",
        "missing": "Missing tag",
        "mismatch": "Mismatched tags",
        "unusual": "Unusual image",
        "duplicate": "Duplicate",
    },
    word="word",
    images="images",
    tagged="tagged",
    untagged="no tags",
)
CARGO = Wording(
    kinds={
        "wrong": "Declared but not seen",
        "missing": "Undeclared goods",
        "mismatch": "Mismatched manifest",
        "unusual": "Unusual scan",
        "duplicate": "Duplicate scan",
    },
    word="code",
    images="scans",
    tagged="declared",
    untagged="nothing declared",
    caveat="Only the kinds of goods are checked. Quantities are not checked.",
)


def percent(share: float) -> str:
    """A whole percentage, which never rounds a doubt up to a certainty."""
    return ">99%" if share > 0.99 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"
