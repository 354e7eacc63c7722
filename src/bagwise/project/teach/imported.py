"""Examples from outside the folder: a loaded concept, or an image file. The project keeps a copy."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagwise.core.answers import unpack_mask
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.formats.concept_file import Representation, SavedConcept, read_concept, write_concept
from bagwise.images.fingerprint import digest
from bagwise.indexing.packing import unpack
from bagwise.project.teach.answers import packed_box
from bagwise.project.workspace import Workspace
from bagwise.regions.masks import region_shares
from bagwise.teaching.model import LabelledBag


class ImportedExamples:
    """The copy for one concept. It cannot be recomputed, so it lies outside the cache."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self.path = workspace.home / "concepts" / f"{digest(word_key(name).encode())[:16]}.npz"

    def version(self) -> int:
        """Changes whenever the copy does, and is 0 while there is none."""
        return self.path.stat().st_mtime_ns if self.path.exists() else 0

    def read(self) -> SavedConcept:
        if self.path.exists():
            return read_concept(self.path, representation(self._workspace))
        return SavedConcept(description="", representation=representation(self._workspace), examples=[])

    def load(self, path: Path) -> str:
        """Put a saved concept in the copy's place, and return its description."""
        write_concept(self.path, saved := read_concept(path, representation(self._workspace)))
        return saved.description

    def copy_to(self, other: "ImportedExamples") -> None:
        if self.path.exists():
            write_concept(other.path, self.read())

    def add(self, path: Path, marks: Sequence[Box]) -> None:
        """An image file that shows the concept, and the places where."""
        encoded = self._workspace.encode(path)
        bag, masks = unpack(encoded.regions), [unpack_mask(packed_box(mark)) for mark in marks]
        example = LabelledBag(
            content_hash=digest(encoded.vector.tobytes()),
            vector=encoded.vector,
            bag=bag,
            yes=True,
            parts=region_shares(masks, np.asarray(encoded.labels)) @ bag,
            parts_yes=np.ones(len(masks), bool),
            refused=np.zeros(len(bag), bool),
        )
        saved = self.read()
        others = [each for each in saved.examples if each.content_hash != example.content_hash]
        write_concept(self.path, replace(saved, examples=[*others, example]))


def representation(workspace: Workspace) -> Representation:
    collection = workspace.collection
    widths = collection.vectors.shape[1], collection.bags(slice(1)).vectors.shape[1]
    return Representation(collection.encoder.name, *widths)
