"""The one sentence that tells a person why a row is there."""

from bagwise.checking.cases import LOOKALIKES
from bagwise.core.findings import Flag, Kind
from bagwise.project.check.rows import Ground

SETTLED = {
    Ground.ANSWERED: "You have answered this.",
    Ground.CONFLICT: "Conflict: the tag file was edited against your answer, so answer again.",
}
COPIES = {
    Ground.SAME_TAGS: "A copy, with the same {tags}.",
    Ground.OTHER_TAGS: "A copy, but their {tags} differ.",
    Ground.LEAK: "A leak: a copy of an image in another split.",
    Ground.IN_REFERENCE: "A copy of one of the reference's {image}s.",
}
TAG_SETS = {
    "yes": "The {tags} as a whole do not fit; they may belong to another {image}.",
    "no": "The {tags} as a whole fit the {image}.",
    "unsure": "The {tags} of these {image}s cannot be told apart.",
}
PHOTO_TERMS = {
    "image": "image",
    "tags": "tags",
    "carry": "carry",
    "carries": "carries",
    "unclaimed": "Not tagged",
}
CARGO_TERMS = {
    "image": "scan",
    "tags": "items",
    "carry": "declare",
    "carries": "declares",
    "unclaimed": "Undeclared goods",
}


def tag_reason(
    kind: Kind, flag: Flag, ground: int, lookalikes: int, better: str, *, of: int, cargo: bool
) -> str:
    """For a `wrong` or `missing` row. `of` is how many images there are to compare with."""
    if ground in SETTLED:
        return SETTLED[Ground(ground)]
    if flag == "unsure":
        return "This word cannot be judged on these images; look for yourself, or teach it."
    terms = CARGO_TERMS if cargo else PHOTO_TERMS
    shows = kind == "missing" or (
        flag == "no" and (2 * lookalikes >= min(of, LOOKALIKES) > 0 or ground == Ground.TAUGHT)
    )
    why = (_for if shows else _against)(ground, lookalikes, min(of, LOOKALIKES)).format(**terms)
    if kind == "missing":
        lead = (
            "Suggested" if ground == Ground.UNTAGGED else terms["unclaimed"] if flag == "yes" else "Perhaps"
        )
        return f"{lead}: {why}."
    if flag == "no" and (lookalikes < 0 or not of):
        return "The evidence against it is too weak to flag."
    if flag == "no":
        return f"Looks right: {why}." if shows else f"Not flagged, though {why}."
    return why[0].upper() + why[1:] + (f"; “{better}” fits better." if better else ".")


def image_reason(kind: Kind, flag: Flag, ground: int, *, reference: bool, cargo: bool) -> str:
    """For a `mismatch`, `unusual` or `duplicate` row."""
    others = "the reference" if reference else "the other {image}s"
    if ground in SETTLED:
        reason = SETTLED[Ground(ground)]
    elif kind == "unusual":
        reason = (
            f"It is unlike {others}; see if it belongs."
            if flag == "yes"
            else f"It is among the least like {others}."
        )
    else:
        reason = TAG_SETS[flag] if kind == "mismatch" else COPIES[Ground(ground)]
    return reason.format(**CARGO_TERMS if cargo else PHOTO_TERMS)


def _for(ground: int, lookalikes: int, of: int) -> str:
    if ground == Ground.TAUGHT:
        return "the concept that you taught sees it here"
    if lookalikes < 0:
        return "{image}s of this colour and texture have {tags} near it in meaning"
    return (
        _share(lookalikes, of)
        if lookalikes
        else "no similar {image} {carries} it, but the rest of the evidence allows it"
    )


def _against(ground: int, lookalikes: int, of: int) -> str:
    if ground == Ground.TAUGHT:
        return "the concept that you taught does not see it here"
    if lookalikes < 0:
        return "{image}s of this colour and texture have {tags} far from it in meaning"
    if not of:
        return "its meaning does not fit the {image}"
    if 2 * lookalikes >= of:
        return f"it fits poorly, though {_share(lookalikes, of)}"
    return f"only {_share(lookalikes, of)}" if lookalikes else _share(0, of)


def _share(lookalikes: int, of: int) -> str:
    return f"{lookalikes or 'none'} of the {of} most similar {{image}}s {'{carry}' if lookalikes > 1 else '{carries}'} it"
