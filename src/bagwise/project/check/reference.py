"""A trusted collection, fitted once and kept in its own project's cache."""

import logging
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from bagwise.checking import priors
from bagwise.checking.judge import Judge
from bagwise.checking.neighbours import NeighbourIndex
from bagwise.checking.survey import Survey
from bagwise.core.errors import bad_file
from bagwise.formats.options import ReadOptions
from bagwise.images.fingerprint import digest, stamp
from bagwise.project.check.dossier import Dossier, repeatable
from bagwise.project.workspace import Workspace
from bagwise.store.database import StoreError
from bagwise.store.snapshot import load_snapshot, save_snapshot

log = logging.getLogger(__name__)

FIT_VERSION = 3
"""Raise this when the same collection would be fitted differently."""


@dataclass(frozen=True)
class Fit:
    survey: Survey
    index: NeighbourIndex
    levels: list[str]
    judge: Judge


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
        self._fitted: tuple[Dossier, Fit] | None = None

    def refresh(self) -> None:
        if self._state == self._current_state():
            return
        workspace = self.workspace
        workspace.refresh()
        if not any(workspace.read_tags(self._options).tag_sets.values()):
            raise bad_file(workspace.folder, cause="the reference has no tags", fix="Give --reference-tags")
        self._watched = _files_of(workspace)
        self._state, self._fitted = self._current_state(), None

    def fitted(self) -> tuple[Dossier, Fit]:
        if self._fitted is None:
            dossier = Dossier.of(self.workspace, self.workspace.collection, ignore=self._ignore)
            path, key = self.workspace.cache.folder / "reference.npz", _key(dossier)
            fit = load_snapshot(path, Fit, key=key)
            if fit is None:
                log.info("Learning from the reference, once.")
                with repeatable():
                    fit = _fit(dossier)
                save_snapshot(path, fit, key=key)
            self._fitted = dossier.judged_as(fit.levels), fit
        return self._fitted

    def _current_state(self) -> list[object]:
        return [self.workspace.records.revision(), *map(_stamp_of, self._watched)]


def _files_of(workspace: Workspace) -> list[str]:
    """Its images, tag files and vectors; and its folders, which change when a file comes or goes."""
    images = workspace.listing.stamps
    folders = {""} | {name.rpartition("/")[0] for name in images}
    files = list(workspace.tagging.files)
    if vectors := workspace.records.setting("vectors"):
        files.append(workspace.recalled(vectors["path"]))
    return [*map(str, files), *(f"{workspace.folder}/{name}" for name in (*folders, *images))]


def _stamp_of(path: str) -> str | None:
    try:
        return stamp(os.stat(path))  # noqa: PTH116 (Path.stat takes twice as long.)
    except OSError:
        return None


def _fit(dossier: Dossier) -> Fit:
    if not dossier.claims.words:
        cause = "every tag of the reference is ignored or excluded"
        raise bad_file(dossier.collection.folder, cause=cause, fix="Ignore fewer words")
    survey = dossier.survey()
    levels = dossier.levels(survey)
    judge = Judge.taught(*dossier.judged_as(levels).studied(survey))
    return Fit(survey, NeighbourIndex.of(survey.points), levels, judge)


def _key(dossier: Dossier) -> str:
    """A digest of everything that the fit depends on."""
    collection, claims = dossier.collection, dossier.claims
    lineages = [claims.vocabulary.lineage(word) for word in claims.words]
    meanings = [claims.vocabulary.meaning(level) for lineage in lineages for level in lineage]
    method = FIT_VERSION, version("bagwise"), priors.FILE.read_bytes()
    images = collection.shelf.folder.name, collection.pictures
    text = repr((method, images, lineages, meanings, claims.spellings))
    arrays = claims.image, claims.spelling, claims.tagged, claims.views
    return digest(text.encode(), *(array.tobytes() for array in arrays))
