"""A trusted collection, fitted once and kept in its own project's cache."""

import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from bagwise.checking.judge import Judge
from bagwise.checking.neighbours import NeighbourIndex
from bagwise.checking.scales import priors
from bagwise.checking.survey import Survey
from bagwise.core.errors import bad_file
from bagwise.formats.options import ReadOptions
from bagwise.images.fingerprint import digest, stamp
from bagwise.project.check.dossier import Dossier
from bagwise.project.workspace import Workspace
from bagwise.store.database import StoreError
from bagwise.store.snapshot import load_snapshot, save_snapshot

log = logging.getLogger(__name__)

FIT_VERSION = 1
"""Raise this when the same collection would be fitted differently."""


@dataclass(frozen=True)
class Fit:
    survey: Survey
    index: NeighbourIndex
    levels: list[str]
    judge: Judge


class Reference:
    """In a running process it is read again only when its tags, its answers or its list of files change."""

    def __init__(
        self, folder: Path, home: Path | None, options: ReadOptions, ignore: tuple[str, ...]
    ) -> None:
        self.identity = (folder, home, options, ignore)
        try:
            self.workspace = Workspace(folder, home)
        except StoreError as error:
            raise StoreError(str(error).replace("--project", "--reference-project")) from error
        self._options, self._ignore = options, ignore
        self._watched: list[Path] = []
        self._state: list[object] = []
        self._fitted: tuple[Dossier, Fit] | None = None

    def refresh(self) -> None:
        if self._state != self._current_state():
            self.workspace.refresh()
            tagging = self.workspace.read_tags(self._options)
            if not any(tagging.tag_sets.values()):
                raise bad_file(
                    self.workspace.folder, cause="the reference has no tags", fix="Give --reference-tags"
                )
            folders = {name.rpartition("/")[0] for name in self.workspace.names}
            self._watched = [*tagging.files, *(self.workspace.folder / folder for folder in {"", *folders})]
            self._state, self._fitted = self._current_state(), None

    def fitted(self) -> tuple[Dossier, Fit]:
        if self._fitted is None:
            dossier = Dossier.of(self.workspace, self.workspace.collection, ignore=self._ignore)
            path, key = self.workspace.cache.folder / "reference.npz", _key(dossier)
            if (fit := load_snapshot(path, Fit, key=key)) is None:
                log.info("Learning from the reference, once.")
                save_snapshot(path, fit := _fit(dossier), key=key)
            self._fitted = dossier.judged_as(fit.levels), fit
        return self._fitted

    def _current_state(self) -> list[object]:
        return [self.workspace.records.revision(), *(p.exists() and stamp(p.stat()) for p in self._watched)]


def _fit(dossier: Dossier) -> Fit:
    if not dossier.claims.words:
        cause = "every tag of the reference is ignored or excluded"
        raise bad_file(dossier.collection.folder, cause=cause, fix="Ignore fewer words")
    survey = dossier.survey()
    levels = dossier.levels(survey)
    return Fit(survey, NeighbourIndex.of(survey.points), levels, dossier.judged_as(levels).taught(survey)[0])


def _key(dossier: Dossier) -> str:
    """A digest of everything that the fit depends on."""
    collection, claims = dossier.collection, dossier.claims
    lineages = list(map(claims.vocabulary.lineage, claims.words))
    meanings = [list(map(claims.vocabulary.meaning, lineage)) for lineage in lineages]
    texts = (
        FIT_VERSION,
        version("bagwise"),
        collection.shelf.folder.name,
        collection.pictures,
        lineages,
        meanings,
    )
    arrays = (
        claims.image,
        claims.word,
        claims.tagged,
        claims.views,
        *(prior.weights for prior in priors().values()),
    )
    return digest(repr(texts).encode(), *(np.asarray(array).tobytes() for array in arrays))
