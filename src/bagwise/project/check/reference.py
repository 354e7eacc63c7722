"""A trusted collection, fitted once and kept in its own project's cache."""

import logging
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from bagwise.checking.checker import TagChecker
from bagwise.checking.classifier import PRIORS
from bagwise.checking.embedding import NeighbourIndex
from bagwise.core.errors import bad_file
from bagwise.formats.options import ReadOptions
from bagwise.images.fingerprint import digest, stamp
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.workspace import Workspace
from bagwise.store.database import StoreError
from bagwise.store.snapshot import load_snapshot, save_snapshot

log = logging.getLogger(__name__)

FIT_VERSION = 7
"""Raise this when the same collection would be fitted differently."""
NEW_NOISE_RATE = 0.03
"""The share of faults that new images are taken to have, which is the mean of public test sets (Northcutt et
al. 2021). It is not measured on them, so that no image's score depends on the others."""


@dataclass(frozen=True)
class ReferenceFit:
    checker: TagChecker
    """Its `scores_` are those of the reference's own images, each judged as a new one would be."""
    index: NeighbourIndex
    levels: list[str]
    key: str
    """A digest of everything that the fit depends on."""


class Reference:
    """In a running process it is read again only when one of its files, or its answers, have changed."""

    def __init__(
        self, folder: Path, home: Path | None, options: ReadOptions, ignore: tuple[str, ...]
    ) -> None:
        self.identity = (folder, home, options, ignore)
        try:
            self.workspace = Workspace(folder, home)
        except StoreError as error:
            raise StoreError(str(error).replace("--project", "--reference-project")) from error
        self._options, self._ignore = options, ignore
        self._watched: list[str] = []
        self._state: list[object] = []
        self._fitted: tuple[TaggedCollection, ReferenceFit] | None = None

    def has_changed(self) -> bool:
        return self._state != self._current_state()

    def refresh(self) -> None:
        if not self.has_changed():
            return
        workspace = self.workspace
        workspace.refresh()
        if not any(workspace.read_tags(self._options, remember=False).tag_sets.values()):
            raise bad_file(workspace.folder, cause="the reference has no tags", fix="Give --reference-tags")
        self._watched = _files_of(workspace)
        self._state, self._fitted = self._current_state(), None

    def fitted(self) -> tuple[TaggedCollection, ReferenceFit]:
        if self._fitted is None:
            tagged = TaggedCollection.of(self.workspace, self.workspace.collection, ignore=self._ignore)
            path, key = self.workspace.cache.folder / "reference.npz", _key(tagged)
            fit = load_snapshot(path, ReferenceFit, key=key)
            if fit is None:
                log.info("Learning from the reference, once.")
                fit = _fit(tagged, key)
                save_snapshot(path, fit, key=key)
            self._fitted = tagged.judged_as(fit.levels), fit
        return self._fitted

    def _current_state(self) -> list[object]:
        return [self.workspace.answer_log.revision(), *map(_stamp_of, self._watched)]


def _files_of(workspace: Workspace) -> list[str]:
    """Its images, tag files and vectors; and its folders, which change when a file comes or goes."""
    images = workspace.listing.stamps
    folders = {""} | {name.rpartition("/")[0] for name in images}
    files = list(workspace.tagging.files)
    if workspace.vectors_file:
        files.append(workspace.vectors_file)
    return [*map(str, files), *(f"{workspace.folder}/{name}" for name in (*folders, *images))]


def _stamp_of(path: str) -> str | None:
    try:
        return stamp(os.stat(path))  # noqa: PTH116 (Path.stat takes twice as long.)
    except OSError:
        return None


def _fit(tagged: TaggedCollection, key: str) -> ReferenceFit:
    if not tagged.claims.words:
        cause = "every tag of the reference is ignored or excluded"
        raise bad_file(tagged.collection.folder, cause=cause, fix="Ignore fewer words")
    graph = tagged.graph()
    levels = tagged.levels(graph)
    checker = tagged.judged_as(levels).fit(TagChecker(min_noise_rate=NEW_NOISE_RATE, trusted=True), graph)
    return ReferenceFit(checker, NeighbourIndex.of(graph.points), levels, key)


def _key(tagged: TaggedCollection) -> str:
    collection, claims = tagged.collection, tagged.claims
    lineages = [claims.vocabulary.lineage(word) for word in claims.words]
    meanings = [claims.vocabulary.meaning(level) for lineage in lineages for level in lineage]
    method = FIT_VERSION, version("bagwise"), PRIORS.read_bytes()
    images = collection.store.folder.name, collection.hashes
    answers = sorted(tagged.corrections.verdicts.items()), sorted(tagged.corrections.settled.items())
    text = repr((method, images, lineages, meanings, claims.spellings, answers))
    arrays = claims.image, claims.spelling, claims.tagged, claims.views
    return digest(text.encode(), *(array.tobytes() for array in arrays))
