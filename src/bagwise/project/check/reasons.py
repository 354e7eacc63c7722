"""The one sentence that tells a person why a row is there."""

from dataclasses import dataclass

from bagwise.core.findings import Flag, Kind
from bagwise.project.check.rows import Ground


@dataclass(frozen=True)
class Terms:
    image: str
    tags: str
    carry: str
    carries: str
    unclaimed: str


PHOTOS = Terms("image", "tags", "carry", "carries", "Not tagged")
CARGO = Terms("scan", "items", "declare", "declares", "Undeclared goods")

SETTLED: dict[int, str] = {
    Ground.ANSWERED: "You have answered this",
    Ground.CONFLICT: "Conflict: the tag file was edited against your answer, so answer again",
}


@dataclass(frozen=True, kw_only=True)
class Reasons:
    """Sentences, less their full stop."""

    terms: Terms
    compared: int
    """How many look-alikes each image has."""
    has_reference: bool

    def about_word(
        self, kind: Kind, flag: Flag, ground: int, lookalikes: int, *, it: str, better: str
    ) -> str:
        """For a `wrong` or `missing` row. `lookalikes` of them carry the word, which is called `it`."""
        if ground in SETTLED:
            return SETTLED[ground]
        if flag == "unsure":
            subject = "This word" if it == "it" else it
            return f"{subject} cannot be judged on these {self.terms.image}s; look for yourself, or teach it"
        if kind == "missing":
            return self._missing(flag, ground, lookalikes, it)
        if flag == "no":
            return self._unflagged(ground, lookalikes, it)
        why = self._against(ground, lookalikes, it)
        return why[0].upper() + why[1:] + (f"; {better} fits better" if better else "")

    def about_image(self, kind: Kind, flag: Flag, ground: int) -> str:
        """For a `mismatch`, `unusual` or `duplicate` row."""
        image, tags = self.terms.image, self.terms.tags
        others = "the reference" if self.has_reference else f"the other {image}s"
        if ground in SETTLED:
            return SETTLED[ground]
        if kind == "duplicate":
            return {
                Ground.SAME_TAGS: f"A copy, with the same {tags}",
                Ground.OTHER_TAGS: f"A copy, but their {tags} differ",
                Ground.LEAK: "A leak: a copy of an image in another split",
                Ground.IN_REFERENCE: f"A copy of one of the reference's {image}s",
            }[Ground(ground)]
        if kind == "mismatch":
            return {
                "yes": f"The {tags} as a whole do not fit; they may belong to another {image}",
                "no": f"The {tags} as a whole fit the {image}",
                "unsure": f"The {tags} of these {image}s cannot be told apart",
            }[flag]
        if flag == "yes":
            return f"It is unlike {others}; see if it belongs"
        return f"It is among the least like {others}"

    def _missing(self, flag: Flag, ground: int, lookalikes: int, it: str) -> str:
        why = self._for(ground, lookalikes, it)
        if ground == Ground.UNTAGGED:
            return f"Suggested: {why}"
        if flag == "yes":
            return f"{self.terms.unclaimed}: {why}"
        if ground == Ground.TAUGHT:
            return f"Not flagged: {self._against(ground, lookalikes, it)}"
        return f"Perhaps: {why}"

    def _unflagged(self, ground: int, lookalikes: int, it: str) -> str:
        if ground == Ground.TAUGHT or self._is_most(lookalikes):
            return f"Looks right: {self._for(ground, lookalikes, it)}"
        if lookalikes < 0 or not self.compared:
            return f"The evidence against {it} is too weak to flag"
        return f"Not flagged, though {self._against(ground, lookalikes, it)}"

    def _for(self, ground: int, lookalikes: int, it: str) -> str:
        terms = self.terms
        if ground == Ground.TAUGHT:
            return f"the concept that you taught sees {it} here"
        if lookalikes < 0:
            return f"{terms.image}s of this colour and texture have {terms.tags} near {it} in meaning"
        if lookalikes == 0:
            return f"no similar {terms.image} {terms.carries} {it}, but the rest of the evidence allows it"
        return self._tally(lookalikes, it)

    def _against(self, ground: int, lookalikes: int, it: str) -> str:
        terms = self.terms
        if ground == Ground.TAUGHT:
            return f"the concept that you taught does not see {it} here"
        if lookalikes < 0:
            return f"{terms.image}s of this colour and texture have {terms.tags} far from {it} in meaning"
        if not self.compared:
            return f"{it} does not fit the {terms.image}"
        if self._is_most(lookalikes):
            return f"it fits poorly, though {self._tally(lookalikes, it)}"
        return f"only {self._tally(lookalikes, it)}" if lookalikes else self._tally(0, it)

    def _is_most(self, lookalikes: int) -> bool:
        return 2 * lookalikes >= self.compared > 0

    def _tally(self, lookalikes: int, it: str) -> str:
        verb = self.terms.carry if lookalikes > 1 else self.terms.carries
        among = max(self.compared, lookalikes)
        return f"{lookalikes or 'none'} of the {among} most similar {self.terms.image}s {verb} {it}"
