"""What a request may say, and what a reply holds. The descriptions are those of the OpenAPI page."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from bagwise.core.errors import InputError
from bagwise.core.findings import Flag, Kind
from bagwise.project.check.inspection import Inspection, Item

MAX_SCANS = 16
"""Scanners give up to four views of a container, and some of them at two energies."""
MAX_ITEMS = 1000
"""A customs declaration ends at 999 items."""

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00-\x08]*$")]
Code = Annotated[Text, StringConstraints(min_length=1)]


class Declared(BaseModel):
    """One declared item. A plain text stands for an item with only a code."""

    model_config = ConfigDict(extra="forbid")

    code: Code = Field(description='As text, so that "0303.40" keeps its zeros. It may be a word.')
    description: Text = ""
    quantity: float | None = Field(None, ge=0, allow_inf_nan=False)
    unit: Text = Field("", description="Such as pcs or kg.")


class Doubt(BaseModel):
    """A row of the findings file."""

    finding: Kind
    image: str
    tag: str
    probability: float = Field(description="Higher is more doubtful.")
    flagged: Flag
    suggestion: str
    reason: str
    place: list[float] | None = Field(
        description="Of flagged goods: left, top, right and bottom, from 0 to 1."
    )


class Reply(BaseModel):
    """A consignment's line of check --consignments, with its findings."""

    consignment: str
    risk: float = Field(description="From 0 to 1.")
    open: bool = Field(description="Whether to open it.")
    reason: str
    findings: list[Doubt] = Field(description="The most doubtful first.")
    cut: str = Field(description="How it is decided which consignments to open.")
    kept: str | None = Field(description="With --keep, its folder's name.")

    @classmethod
    def of(cls, inspection: Inspection) -> Self:
        places, kept = (
            {finding: list(box) for finding, box in inspection.places.items() if box},
            inspection.kept,
        )
        return cls(
            **inspection.consignment._asdict(),
            findings=[Doubt(**own._asdict(), place=places.get(own)) for own in inspection.findings],
            cut=inspection.cut,
            kept=kept.name if kept else None,
        )


class Status(BaseModel):
    """The archive that is in use."""

    scans: int
    fitted: datetime
    trouble: str = Field(description="If the archive has changed and cannot be used so, why.")


class Refusal(BaseModel):
    """Why a request was not judged."""

    detail: str


_ITEMS = TypeAdapter(Annotated[list[Declared | Code], Field(max_length=MAX_ITEMS)])


def read_items(text: str) -> list[Item]:
    try:
        items = _ITEMS.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        at, field = first["loc"][:1], first["loc"][2:]
        where = " ".join([*(f"item {int(number) + 1}" for number in at), *map(str, field)]) or "it"
        example = '[{"code": "8712.00", "quantity": 4}, "0303.42"]'
        raise InputError(
            f"`items` cannot be used ({where}: {first['msg']}). Give JSON like {example}."
        ) from None
    return [Item(own) if isinstance(own, str) else Item(**own.model_dump()) for own in items]
