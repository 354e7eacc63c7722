"""Lessons from outside the folder: a loaded concept, or an example file. The project keeps a copy."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bagwise.core.words import word_key
from bagwise.formats.concept_file import Representation, SavedConcept, read_concept, write_concept
from bagwise.images.fingerprint import digest
from bagwise.indexing.packing import unpack
from bagwise.project.workspace import Workspace
from bagwise.teaching.lessons import Lesson


class Imported:
    """The copy for one concept. It cannot be recomputed, so it lies outside the cache."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self.path = workspace.home / "concepts" / f"{digest(word_key(name).encode())[:16]}.npz"

    def version(self) -> int:
        """Changes whenever the copy does."""
        return self.path.stat().st_mtime_ns if self.path.exists() else 0

    def read(self) -> SavedConcept:
        if self.path.exists():
            return read_concept(self.path, representation(self._workspace))
        return SavedConcept(description="", representation=representation(self._workspace), lessons=[])

    def load(self, path: Path) -> str:
        """Put a saved concept in the copy's place, and return its description."""
        write_concept(self.path, saved := read_concept(path, representation(self._workspace)))
        return saved.description

    def add_example(self, path: Path) -> None:
        encoded = self._workspace.encode(path)
        example = Lesson(
            picture=digest(encoded.vector.tobytes()),
            vector=encoded.vector,
            bag=unpack(encoded.regions),
            yes=True,
            parts=np.empty((0, len(encoded.regions))),
            parts_yes=np.empty(0, bool),
        )
        saved = self.read()
        others = [lesson for lesson in saved.lessons if lesson.picture != example.picture]
        write_concept(self.path, replace(saved, lessons=[*others, example]))


def representation(workspace: Workspace) -> Representation:
    """Tiles do not count: with or without them, vectors mean the same."""
    collection = workspace.collection
    recipe = replace(workspace.recipe, with_siglip=collection.text_width > 0, detail=False)
    models = "DINOv2 and SigLIP" if recipe.with_siglip else "DINOv2"
    encoders = "your own" if workspace.records.setting("vectors") else f"{models}, {recipe.key}"
    return Representation(encoders, collection.vectors.shape[1], collection.bags(slice(1)).vectors.shape[1])
