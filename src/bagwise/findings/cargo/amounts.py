"""The amounts that manifests declare, as rows for the model and back as findings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.cargo.amounts import Estimates
from bagwise.checking.cargo.model import Declarations
from bagwise.core.findings import Finding, Flag
from bagwise.core.tags import Amount
from bagwise.findings.reasons import quoted
from bagwise.findings.rows import THRESHOLD
from bagwise.findings.scored import Scored, Tagged

Series = tuple[int, str]
"""A word and a unit."""
VAGUE = 9
"""Where the range's top is more times its bottom than this, even a threefold lie would pass."""


@dataclass(frozen=True)
class DeclaredAmounts:
    """Codes that the scans do not tell apart are one word, so their amounts are judged by their sum."""

    tagged: Tagged
    amounts: Mapping[tuple[str, str], Amount]
    totals: dict[tuple[int, int], Amount | None]
    """By (consignment, word); `None` where its parts cannot be added up."""

    @classmethod
    def of(cls, tagged: Tagged, amounts: Mapping[tuple[str, str], Amount]) -> Self:
        claims, names = tagged.claims, tagged.collection.names
        parts = defaultdict[tuple[int, int], dict[str, Amount | None]](dict)
        for tag in np.flatnonzero(claims.views[claims.image] == claims.image).tolist() if amounts else ():
            scan, spelling = int(claims.image[tag]), claims.spellings[claims.spelling[tag]]
            codes, code = parts[scan, int(claims.word[tag])], claims.vocabulary.canonical(spelling)
            codes[code] = codes.get(code) or amounts.get((names[scan], spelling))
        return cls(tagged, amounts, {item: _total([*codes.values()]) for item, codes in parts.items()})

    @property
    def series(self) -> list[Series]:
        return sorted({(word, total.unit) for (_, word), total in self.totals.items() if total})

    def rows(self, series: Sequence[Series]) -> Declarations:
        """Numbered by the archive's `series`."""
        numbers = {each: number for number, each in enumerate(series)}
        totals = {item: total for item, total in self.totals.items() if total}
        rows = [(*item, numbers.get((item[1], total.unit), -1)) for item, total in totals.items()]
        consignment, word, number = np.array(rows, int).reshape(-1, 3).T
        return Declarations(
            consignment, word, number, np.array([total.quantity for total in totals.values()], float)
        )

    def findings(self, result: Scored, estimates: Estimates) -> Iterator[Finding]:
        """One for each declared amount, on each view."""
        claims, names = self.tagged.claims, self.tagged.collection.names
        judged = (item for item, total in self.totals.items() if total)
        estimated = dict(zip(judged, np.column_stack(estimates).tolist(), strict=True))
        shown = result.scores.tags.take(
            (result.scores.tags.probability <= THRESHOLD) | ~result.judged[result.scores.tags.word]
        )
        seen = set(zip(claims.views[shown.image].tolist(), shown.word.tolist(), strict=True))
        for scan, spelling, word in zip(claims.image, claims.spelling, claims.word.tolist(), strict=True):
            image, tag, item = names[scan], claims.spellings[spelling], (int(claims.views[scan]), word)
            if amount := self.amounts.get((image, tag)):
                declares = (
                    f"Declares {_spelled(amount.quantity, amount.unit)} of {quoted(claims.vocabulary, tag)}"
                )
                doubt, flag, likely, why = _verdict(
                    amount, self.totals.get(item), estimated.get(item), item in seen
                )
                yield Finding("amount", image, tag, doubt, flag, likely, f"{declares}{why}.")


def _verdict(
    amount: Amount, total: Amount | None, estimate: list[float] | None, is_seen: bool
) -> tuple[float, Flag, str, str]:
    """The probability, the flag, the likely quantity, and the rest of the reason."""
    if not (total and estimate):
        return 0, "unsure", "", "; like goods here have another unit or no amount, so it cannot be told"
    doubt, low, likely, high = estimate
    if np.isnan(doubt):
        unit = f"in {amount.unit}" if amount.unit else "by number"
        return 0, "unsure", "", f"; too few other scans declare it {unit} to tell"
    if not is_seen:
        return doubt, "unsure", "", "; it is not seen, so its amount cannot be told"
    if high > VAGUE * low and doubt <= THRESHOLD:
        return doubt, "unsure", "", "; its amount cannot be told from these scans"
    others = total.quantity - amount.quantity
    in_all = f" ({_spelled(total.quantity, total.unit)} with like goods)" if others else ""
    low, likely, high = (_rounded(each) for each in (low, likely - others, high))
    looks = (
        _spelled(high, amount.unit) if low == high else f"{_spelled(low)} to {_spelled(high, amount.unit)}"
    )
    suggestion = np.format_float_positional(likely, trim="-") if likely > 0 else ""
    return doubt, "yes" if doubt > THRESHOLD else "no", suggestion, f"{in_all}; looks like {looks}"


def _total(parts: Sequence[Amount | None]) -> Amount | None:
    known = [part for part in parts if part]
    if len(known) < len(parts) or len({part.unit for part in known}) > 1:
        return None
    return Amount(sum(part.quantity for part in known), known[0].unit)


def _rounded(estimate: float) -> float:
    """No scan shows more than two digits."""
    return float(f"{estimate:.2g}")


def _spelled(quantity: float, unit: str = "") -> str:
    return f"{quantity:,.12g} {unit}".strip()
