"""Which images each finding shows, and those images made small enough to mail."""

import base64
import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from PIL import Image

from bagwise.core.findings import Example, Explanation, Finding
from bagwise.core.progress import progress
from bagwise.core.tags import Box

EXAMPLES = 3
"""Look-alikes shown per finding, and as many images that carry the word."""
LARGE_AREA, SMALL_AREA = 400 * 300, 180 * 135
"""The most pixels kept of a doubted image and of an example. An area is fair to wide scans too."""


@dataclass(frozen=True, kw_only=True)
class Card:
    """One finding as the page shows it."""

    finding: Finding
    subject: Example
    twin: Example | None
    place: Box | None
    lookalikes: tuple[Example, ...]
    carriers: tuple[Example, ...]
    copies: tuple[str, ...]

    @property
    def group(self) -> str:
        """The filter that shows it. A finding that is not flagged must not swell the count of its kind."""
        return self.finding.finding if self.finding.flagged == "yes" else "unflagged"

    @classmethod
    def of(cls, explanation: Explanation) -> Self:
        finding, twin = explanation.finding, None
        if finding.finding == "duplicate":
            twins = (example for example in explanation.lookalikes if example.image == finding.suggestion)
            twin = next(twins, Example(finding.suggestion, ()))
        return cls(
            finding=finding,
            subject=Example(finding.image, explanation.tags),
            twin=twin,
            place=explanation.place,
            lookalikes=() if twin else explanation.lookalikes[:EXAMPLES],
            carriers=() if twin else explanation.carriers[:EXAMPLES],
            copies=tuple(name for name in explanation.copies if not twin or name != twin.image),
        )


class Picture(NamedTuple):
    id: str
    width: int
    height: int
    url: str


def embed_pictures(
    cards: Sequence[Card], thumbnail: Callable[[Example], bytes]
) -> dict[tuple[str, bool], Picture]:
    """Each image once, at the largest size that any card needs, by (name, is in the reference)."""
    small = [(example, SMALL_AREA) for card in cards for example in card.lookalikes + card.carriers]
    large = [(example, LARGE_AREA) for card in cards for example in (card.subject, card.twin) if example]
    needed = {(example.image, example.reference): (example, area) for example, area in small + large}
    return {
        key: _picture(f"picture-{number}", thumbnail(example), area)
        for number, (key, (example, area)) in enumerate(progress(needed.items(), "Writing the report"))
    }


def _picture(id: str, jpeg: bytes, area: int) -> Picture:
    with Image.open(io.BytesIO(jpeg)) as image:
        scale = math.sqrt(area / (image.width * image.height))
        image.thumbnail((math.ceil(image.width * scale), math.ceil(image.height * scale)))
        webp = io.BytesIO()
        image.save(webp, "WEBP", quality=82 if area == LARGE_AREA else 55, method=2)
        return Picture(
            id, *image.size, f"data:image/webp;base64,{base64.b64encode(webp.getvalue()).decode()}"
        )
