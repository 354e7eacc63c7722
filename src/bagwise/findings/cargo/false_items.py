"""A false item and the undeclared goods that it stands for are one fault, which the item's row tells."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bagwise.findings.rows import YES, Rows, is_kind, is_same_fault
from bagwise.findings.scored import Scored


def pair_false_items(result: Scored, rows: Rows, listed_tags: Sequence[str]) -> list[str]:
    """Each false item takes the name and the urgency of some undeclared goods, whose row becomes a repeat.

    It takes those that it suggests, or else the likeliest that are left: the check of tags can only suggest
    the nearest word that it knows. Returns the spellings by which suggestions are now numbered.
    """
    labels, views = list(result.labels), result.checked.claims.views
    is_flagged = rows["flag"] == YES
    is_goods = is_kind(rows, "missing") | (is_kind(rows, "unusual") & rows["urgent"])
    undeclared, items = defaultdict[int, list[int]](list), defaultdict[tuple[int, int], list[int]](list)
    worst_first = np.lexsort((-rows["probability"], ~rows["urgent"]))
    for at in worst_first[(is_flagged & is_goods & ~is_same_fault(rows))[worst_first]].tolist():
        undeclared[views[rows["image"][at]]].append(at)
    for at in worst_first[(is_flagged & is_kind(rows, "wrong"))[worst_first]].tolist():
        items[views[rows["image"][at]], rows["word"][at]].append(at)

    def join(item: list[int], goods: int) -> None:
        rows["repeat"][goods], rows["urgent"][item] = True, rows["urgent"][goods]
        if rows["word"][goods] >= 0:
            rows["suggestion"][item] = rows["word"][goods]
        elif tag := listed_tags[rows["listed"][goods]]:
            rows["suggestion"][item] = len(labels)
            labels.append(tag)

    for by_suggestion in (True, False):
        for (consignment, word), item in list(items.items()):
            suggested = set(rows["suggestion"][item].tolist()) - {-1}
            left = (at for at in undeclared[consignment] if not rows["repeat"][at])
            fitting = [at for at in left if not by_suggestion or rows["word"][at] in suggested]
            if fitting:
                join(items.pop((consignment, word)), fitting[0])
    return labels
