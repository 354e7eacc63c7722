"""A taught concept as one file: a NumPy archive of plain arrays and a JSON header, with no pickle.

It holds the vectors of the answered images, not only a fitted model, so that teaching can go on elsewhere.
"""

import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np

from bagwise.core.arrays import Floats, unit
from bagwise.core.errors import bad_file
from bagwise.formats.atomic import write_atomically
from bagwise.indexing.tokens import TOKEN_WIDTH
from bagwise.teaching.heat import SURROUNDINGS, HeatCorrection
from bagwise.teaching.linear import GaussianPrior, Linear
from bagwise.teaching.model import LabelledBag, Priors

VERSION = 2
"""In 1, an answered part was a mix of its image's regions, and nothing was learnt from tokens."""
MAX_BYTES = 4 << 30
"""At 50 KB an image, far more than anyone answers."""
DAMAGE = (ValueError, KeyError, EOFError, MemoryError, BadZipFile, zlib.error, msgspec.MsgspecError)


class Representation(msgspec.Struct, frozen=True):
    """Which vectors a concept was taught on. On any others it would mean nothing."""

    encoders: str
    image_width: int
    region_width: int

    def __str__(self) -> str:
        return f"{self.encoders}; {self.image_width} numbers an image and {self.region_width} a region"


@dataclass(frozen=True, kw_only=True, eq=False)
class SavedConcept:
    description: str
    representation: Representation
    examples: list[LabelledBag]
    priors: Priors | None = None
    """Those of the collection that it was taught on, so that scores mean the same on any other."""
    token_model: Linear | None = None
    correction: HeatCorrection | None = None


class _Entry(msgspec.Struct):
    picture: str
    yes: bool | None
    parts_yes: list[bool]
    from_tags: bool
    refused: list[int] = []


class _Versioned(msgspec.Struct):
    version: int


class _Header(_Versioned):
    description: str
    representation: Representation
    examples: list[_Entry] = msgspec.field(name="lessons")
    spreads: tuple[float, float] | None
    token_offset: float | None = None


def write_concept(path: Path, concept: SavedConcept) -> None:
    entries, arrays = [], dict[str, Any]()
    for number, each in enumerate(concept.examples):
        refused = np.flatnonzero(each.refused).tolist()
        entries.append(_Entry(each.content_hash, each.yes, each.parts_yes.tolist(), each.from_tags, refused))
        for name in ("vector", "bag", "parts"):
            arrays[f"{name}_{number}"] = getattr(each, name).astype(np.float16)
    spreads = None
    if priors := concept.priors:
        spreads = priors.images.spread, priors.regions.spread
        arrays |= {name: np.stack([each.centre, each.direction]) for name, each in priors._asdict().items()}
    header = _Header(VERSION, concept.description, concept.representation, entries, spreads)
    if concept.token_model:
        arrays["token_weights"], header.token_offset = concept.token_model
    if concept.correction:
        arrays |= asdict(concept.correction)
    with write_atomically(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(msgspec.json.encode(header), np.uint8), **arrays)


def read_concept(path: Path, expected: Representation) -> SavedConcept:
    """Raises `InputError` unless the file is whole and was taught on the `expected` vectors."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GB")
            text = arrays["header"].tobytes()
            if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
                cause = f"it has format {version}, and this bagwise reads up to {VERSION}"
                raise bad_file(path, cause=cause, fix="Upgrade bagwise")
            header = msgspec.json.decode(text, type=_Header)
            if header.representation != expected:
                cause = f"it was taught on other vectors ({header.representation}) than these ({expected})"
                raise bad_file(path, cause=cause, fix="Index both folders in the same way, or teach it again")
            return _unpacked(header, arrays)
    except OSError as error:
        cause = f"it cannot be read ({error.strerror or error})"
        raise bad_file(path, cause=cause, fix="Check the path") from error
    except DAMAGE as error:
        cause = f"it is damaged, or no concept file ({error})"
        raise bad_file(path, cause=cause, fix="Give a file that `Concept.save` wrote") from error


def _unpacked(header: _Header, arrays: Any) -> SavedConcept:
    widths = header.representation.image_width, header.representation.region_width

    def array(name: str, *shape: int | None) -> Floats:
        values = arrays[name].astype(np.float32)
        fits = len(shape) == values.ndim and all(
            a in (None, b) for a, b in zip(shape, values.shape, strict=True)
        )
        if not fits or not values.shape[-1] or not np.isfinite(values).all():
            raise ValueError(f"{name} has the wrong shape or values")
        return values

    def example(number: int, entry: _Entry) -> LabelledBag:
        bag, parts_yes = array(f"bag_{number}", None, widths[1]), np.array(entry.parts_yes, bool)
        if not len(bag):
            raise ValueError("a bag is empty")
        parts: Floats
        if header.version == 1:
            shares = array(f"parts_{number}", len(parts_yes), len(bag))
            parts, refused = shares @ bag, shares[~parts_yes].max(axis=0, initial=0) > 0.99
        else:
            parts = array(f"parts_{number}", len(parts_yes), widths[1])
            refused = np.isin(np.arange(len(bag)), entry.refused)
        return LabelledBag(
            content_hash=entry.picture,
            vector=array(f"vector_{number}", widths[0]),
            bag=bag,
            yes=entry.yes,
            parts=parts,
            parts_yes=parts_yes,
            refused=refused,
            from_tags=entry.from_tags,
        )

    priors = None
    if header.spreads:
        if min(header.spreads) <= 0:
            raise ValueError("a spread is not positive")
        pairs = [array(name, 2, width) for name, width in zip(Priors._fields, widths, strict=True)]
        priors = Priors(
            *(
                GaussianPrior(centre=c, spread=s, direction=d)
                for (c, d), s in zip(pairs, header.spreads, strict=True)
            )
        )
    offset, correction = header.token_offset, None
    if "errors" in arrays:
        count = len(errors := array("errors", None))
        looks = array("looks", count, TOKEN_WIDTH)
        correction = HeatCorrection(unit(looks), array("surroundings", count, len(SURROUNDINGS)), errors)
    return SavedConcept(
        description=header.description,
        representation=header.representation,
        examples=[example(*numbered) for numbered in enumerate(header.examples)],
        priors=priors,
        token_model=None if offset is None else Linear(array("token_weights", TOKEN_WIDTH), offset),
        correction=correction,
    )
