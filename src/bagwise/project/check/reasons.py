"""The one sentence that tells a person why a row is there."""

from bagwise.checking.cases import LOOKALIKES
from bagwise.core.findings import Flag, Kind
from bagwise.project.check.rows import Ground

SETTLED = {
    Ground.ANSWERED: "You have answered this.",
    Ground.CONFLICT: "Conflict: the tag file was edited against your answer, so answer again.",
}


def tag_reason(
    kind: Kind, flag: Flag, ground: int, lookalikes: int, better: str, *, of: int, cargo: bool
) -> str:
    """For a `wrong` or `missing` row. `of` is how many images there are to compare with."""
    if ground in SETTLED:
        return SETTLED[Ground(ground)]
    if flag == "unsure":
        return "This word cannot be judged on these images; look for yourself, or teach it."
    of = min(of, LOOKALIKES)
    scans, carry, carries = ("scans", "declare", "declares") if cargo else ("images", "carry", "carries")
    if ground == Ground.TAUGHT:
        doubts = (kind == "wrong") == (flag == "yes")
        why = f"the concept that you taught {'does not see' if doubts else 'sees'} it here"
    elif lookalikes < 0:
        why = "images of this colour and texture have tags " + (
            "far from it" if kind == "wrong" and flag == "yes" else "near it"
        )
    elif lookalikes:
        why = f"{lookalikes} of the {of} most similar {scans} {carries if lookalikes == 1 else carry} it"
    elif kind == "wrong" and flag == "yes" and of:
        why = f"none of the {of} most similar {scans} {carries} it"
    else:
        why = f"no similar {scans[:-1]} {carries} it, but its meaning {'fits' if flag == 'yes' or kind == 'wrong' else 'may fit'}"
        if kind == "wrong" and flag == "yes":
            why = "its meaning does not fit the picture"
    if kind == "missing":
        undeclared = "Undeclared goods" if flag == "yes" else "Perhaps undeclared"
        lead = undeclared if cargo else "Suggested" if ground == Ground.UNTAGGED else "Not tagged"
        return f"{lead}: {why}."
    if flag == "no":
        return f"Looks right: {why}."
    why = f"only {why}" if lookalikes > 0 and ground != Ground.TAUGHT and 2 * lookalikes < of else why
    why = f"it fits poorly, though {why}" if 2 * lookalikes >= of > 0 and ground != Ground.TAUGHT else why
    return f"{why[0].upper()}{why[1:]}" + (f"; “{better}” fits better." if better else ".")


def image_reason(kind: Kind, flag: Flag, ground: int, *, reference: bool) -> str:
    """For a `mismatch`, `unusual` or `duplicate` row."""
    if ground in SETTLED:
        return SETTLED[Ground(ground)]
    if kind == "mismatch":
        return {
            "yes": "The tags as a whole do not fit; they may belong to another image.",
            "no": "The tags as a whole fit the image.",
            "unsure": "Tag sets cannot be told apart on these images.",
        }[flag]
    if kind == "unusual":
        others = "the reference" if reference else "the other images"
        return (
            f"It is unlike {others}; see if it belongs."
            if flag == "yes"
            else f"It is among the least like {others}."
        )
    return {
        Ground.SAME_TAGS: "A copy, with the same tags.",
        Ground.OTHER_TAGS: "A copy, but their tags differ.",
        Ground.LEAK: "A leak: a copy of an image in another split.",
        Ground.IN_REFERENCE: "A copy of an image in the reference.",
    }[Ground(ground)]
