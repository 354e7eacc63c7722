"""What every workflow starts from: a folder, its project's store, and what is known of both."""

import logging
import os
import threading
from dataclasses import asdict, replace
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.core.tags import Tagging
from bagwise.encoders.models import SIGLIP, Device, ModelUnavailableError
from bagwise.formats.options import ReadOptions
from bagwise.images.fingerprint import digest, stamp
from bagwise.indexing.default import DefaultRecipe
from bagwise.indexing.recipe import Recipe
from bagwise.project.collection import Collection
from bagwise.project.corrections import Corrections, correct
from bagwise.project.index import index
from bagwise.project.own_vectors import own_collection
from bagwise.project.scan import Listing, scan
from bagwise.store.cache import Cache
from bagwise.store.records import Records

log = logging.getLogger(__name__)

PATH_OPTIONS = ("tags", "vocabulary")


class Workspace:
    """The folder is scanned, indexed and read on first need, and again after `refresh`."""

    def __init__(self, folder: Path, home: Path | None = None) -> None:
        if not folder.is_dir():
            fix = "Name the folder that holds the images; if it is on a drive, plug that in"
            raise bad_file(folder, cause="there is no such folder", fix=fix)
        self.folder = folder.absolute()
        self.home = (home or folder / ".bagwise").absolute()
        if self.home.resolve() == self.folder.resolve():
            raise bad_file(
                folder, cause="it cannot hold the project itself", fix="Give --project its own folder"
            )
        self.records = Records(self.home)
        self.cache = Cache(self.home)
        self._indexing = threading.RLock()
        self._listing: Listing | None = None
        self._collection: Collection | None = None
        self._tagging: Tagging | None = None

    def refresh(self) -> None:
        self._listing = self._collection = self._tagging = None

    @property
    def listing(self) -> Listing:
        if (listing := self._listing) is None:
            listing = self._listing = scan(self.folder, self.cache, home=self.home)
        return listing

    @property
    def collection(self) -> Collection:
        """The images under the project's own representation. Whatever is new is indexed first."""
        return self._collection or self.index()

    @property
    def pictures(self) -> dict[str, str]:
        """The fingerprint of each image, by name. It needs no model."""
        if self.records.setting("vectors"):
            return dict(zip(self.collection.names, self.collection.pictures, strict=True))
        return self.listing.pictures

    @property
    def names(self) -> list[str]:
        """Every image that a tag may be about, readable or not."""
        return self.collection.names if self.records.setting("vectors") else list(self.listing.stamps)

    @property
    def tagging(self) -> Tagging:
        return self._tagging or self.read_tags(ReadOptions())

    def corrections(self) -> Corrections:
        """The tags with the answers so far applied."""
        answers = self.records.answers()
        return correct(self.tagging, self.pictures if answers else {}, answers)

    def index(
        self, *, workers: int | None = None, scheduler: str | None = None, device: Device = "cpu"
    ) -> Collection:
        def under(recipe: Recipe) -> Collection:
            return index(self.folder, self.listing, self.cache, recipe, workers=workers, scheduler=scheduler)

        with self._indexing:
            recipe = replace(self.recipe, device=device)
            if own := self.records.setting("vectors"):
                collection = self.own_vectors(self.recalled(own["path"]), last_key=own["key"])
            else:
                try:
                    collection = under(recipe)
                except ModelUnavailableError as error:
                    if SIGLIP.repository not in str(error):
                        raise
                    log.warning("%s\nCarrying on with DINOv2 and MiniLM; `bagwise index` tries again.", error)
                    collection = under(replace(recipe, with_siglip=False))
                    # Only where SigLIP has served before does the next run ask for it again.
                    if not self.cache.shelf(recipe.key).rows:
                        self.records.remember("siglip", False)
            self._collection = collection
        return collection

    @property
    def recipe(self) -> DefaultRecipe:
        setting = self.records.setting
        return DefaultRecipe(with_siglip=setting("siglip") is not False, detail=setting("detail", False))

    def adopt(self, recipe: DefaultRecipe) -> None:
        if recipe != self.recipe:
            self.records.remember("siglip", recipe.with_siglip)
            self.records.remember("detail", recipe.detail)
            self._collection = None

    def represented(self, recipe: Recipe) -> Collection:
        """The images under another representation, such as a paper's."""
        return index(self.folder, self.listing, self.cache, recipe)

    def own_vectors(self, source: Path, *, last_key: str | None = None) -> Collection:
        """Use the vectors in `source` from now on. If it is gone, those imported under `last_key` serve."""
        key = last_key or "own"
        if source.is_file():
            key = f"own-{digest(stamp(source.stat()).encode())[:16]}"
        collection = self._collection = own_collection(self.folder, source, self.listing, self.cache, key=key)
        previous = self.records.setting("vectors")
        self.records.remember("vectors", {"path": self.memorable(source), "key": key})
        if previous and previous["key"] != key:
            self.cache.discard(previous["key"])
        return collection

    def read_tags(self, options: ReadOptions) -> Tagging:
        """Read the source afresh. Options that are left out are those last given, and are remembered."""
        from bagwise.formats.read import read_tags

        given = {name: value for name, value in asdict(options).items() if value is not None}
        given |= {name: self.memorable(Path(given[name])) for name in PATH_OPTIONS if name in given}
        last = self.records.setting("source", {})
        if given.get("tags", last.get("tags")) != last.get("tags"):  # How to read the old source is no guide.
            last = {name: value for name, value in last.items() if name == "vocabulary"}
        chosen = last | given
        paths = {name: str(self.recalled(chosen[name])) for name in PATH_OPTIONS if name in chosen}
        tagging = read_tags(self.folder, self.names, ReadOptions(**chosen | paths), skip=self.home)
        self.records.remember("source", chosen)
        if tagging.summary:
            log.info("%s", tagging.summary)
        for warning in tagging.warnings:
            log.warning("%s", warning)
        self._tagging = tagging
        return tagging

    def memorable(self, path: Path) -> list[str]:
        """Places to look for `path` later, so that it is found after the folder has moved with it."""
        path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(self.folder))  # noqa: PTH100
        if path.is_relative_to(folder):
            return [path.relative_to(folder).as_posix()]
        return [str(path), os.path.relpath(path, folder)] if path.anchor == folder.anchor else [str(path)]

    def recalled(self, places: list[str]) -> Path:
        paths = [Path(os.path.normpath(self.folder / place)) for place in places]
        return next(filter(Path.exists, paths), paths[0])
