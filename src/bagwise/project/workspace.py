"""What every workflow starts from: a folder, its project's store, and what is known of both."""

import logging
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bagwise.core.encoded import Encoded
from bagwise.core.errors import BagwiseError, bad_file
from bagwise.core.tags import Tagging
from bagwise.encoders.loaded import dino
from bagwise.encoders.models import SIGLIP, Device, ModelUnavailableError
from bagwise.formats.options import ReadOptions
from bagwise.indexing.default import DefaultRecipe
from bagwise.indexing.recipe import Recipe, encode_files
from bagwise.project.collection import Collection
from bagwise.project.corrections import Corrections, correct
from bagwise.project.index import index
from bagwise.project.own_vectors import own_collection
from bagwise.project.scan import ImageFiles, no_images, scan
from bagwise.project.source import chosen_source, memorable, read_options, recalled
from bagwise.store.answer_log import AnswerLog
from bagwise.store.cache import Cache

log = logging.getLogger(__name__)

FIRST_ROUND = 32
"""Images that fill a screen, and take a second or so."""
GROWTH = 3
"""From one round to the next. All provisional checks together then cost half as much as the last."""


class Workspace:
    """The folder is scanned, indexed and read on first need, and again after `refresh`."""

    def __init__(self, folder: Path, home: Path | None = None) -> None:
        if not folder.is_dir():
            fix = "Name the folder that holds the images; if it is on a drive, plug that in"
            raise bad_file(folder, cause="there is no such folder", fix=fix)
        self.folder = folder.absolute()
        self.home = (home or folder / ".bagwise").absolute()
        if self.home.resolve() == self.folder.resolve():
            fix = "Give --project its own folder"
            raise bad_file(folder, cause="it cannot hold the project itself", fix=fix)
        self.answer_log = AnswerLog(self.home)
        self.cache = Cache(self.home)
        self._indexing = threading.RLock()
        self._listing: ImageFiles | None = None
        self._collection: Collection | None = None
        self._tagging: Tagging | None = None
        self._corrections: tuple[int, Corrections] | None = None

    def refresh(self) -> None:
        self._listing = self._collection = self._tagging = self._corrections = None

    @property
    def listing(self) -> ImageFiles:
        if (listing := self._listing) is None:
            listing = self._listing = scan(self.folder, self.cache, home=self.home)
        return listing

    @property
    def collection(self) -> Collection:
        """The images under the project's own representation. Whatever is new is indexed first."""
        if collection := self._collection:
            return collection
        with self._indexing:  # Threads that ask at once get the same one.
            return self._collection or self.index()

    @property
    def vectors_file(self) -> Path | None:
        """The user's own vectors. Their names are the images, whether or not such files exist."""
        own = self.answer_log.setting("vectors")
        return self.recalled(own["path"]) if own else None

    @property
    def hashes(self) -> dict[str, str]:
        """The fingerprint of each image, by name. It needs no model."""
        return self._contents.hashes

    @property
    def names(self) -> list[str]:
        """Every image that a tag may be about, readable or not."""
        if not (names := list(self._contents.stamps)):  # An export would put nothing in the last one's place.
            raise no_images(self.folder)
        return names

    @property
    def _contents(self) -> ImageFiles:
        if not self.vectors_file:
            return self.listing
        hashes = self.collection.hash_by_name
        return ImageFiles(stamps=hashes, hashes=hashes)

    @property
    def tagging(self) -> Tagging:
        return self._tagging or self.read_tags(ReadOptions())

    @property
    def recipe(self) -> DefaultRecipe:
        """What `collection` is encoded with, unless the user brought vectors."""
        setting = self.answer_log.setting
        return DefaultRecipe(with_siglip=setting("siglip") is not False, detail=setting("detail", False))

    def corrections(self) -> Corrections:
        """The tags with the answers so far applied. It is shared until they change, so do not edit it."""
        tagging, revision = self.tagging, self.answer_log.revision(without=("concept", "description"))
        last = self._corrections
        if last is None or last[0] != revision or last[1].tagging is not tagging:
            answers = self.answer_log.answers()
            last = self._corrections = revision, correct(tagging, self.hashes if answers else {}, answers)
        return last[1]

    def index(
        self,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        device: Device = "cpu",
        part: slice = slice(None),
    ) -> Collection:
        def encoded() -> Collection:
            recipe = replace(self.recipe, device=device)
            if device != "cpu" and not scheduler:
                dino(device=device)  # Without a GPU this fails, even if no image is new.
            if not recipe.with_siglip:
                log.warning("Carrying on without SigLIP, which finds less. `bagwise index` tries it again.")
            return index(
                self.folder, self.listing, self.cache, recipe, workers=workers, scheduler=scheduler, part=part
            )

        with self._indexing:
            if source := self.vectors_file:
                return self._imported(source)
            try:
                collection = encoded()
            except ModelUnavailableError as error:
                # Once SigLIP has served, doing without it would encode every image again, for worse results.
                if error.model != SIGLIP or self.cache.vector_store(self.recipe.key).rows:
                    raise
                log.warning("%s", error)
                self.answer_log.remember("siglip", False)
                collection = encoded()
            self._collection = collection
        return collection

    def index_gradually(self) -> Iterator[Collection]:
        """Index in rounds, and after each make `collection` what is done so far. The last is whole."""
        start, stop = 0, FIRST_ROUND
        while (collection := self.index(part=slice(start, stop))).pending:
            if len(collection):
                yield collection
            start, stop = stop, max(GROWTH * stop, len(collection) + FIRST_ROUND)
        yield collection

    def adopt(self, recipe: DefaultRecipe) -> None:
        """Encode with `recipe` from now on."""
        if recipe != self.recipe:
            self.answer_log.remember("siglip", recipe.with_siglip)
            self.answer_log.remember("detail", recipe.detail)
            self._collection = None

    def represented(self, recipe: Recipe) -> Collection:
        """The images under another representation, such as a paper's."""
        return index(self.folder, self.listing, self.cache, recipe)

    def encode(self, path: Path) -> Encoded:
        """Any image file, as if it were in `collection`. Nothing is stored."""
        if self.vectors_file:
            raise bad_file(path, cause="it is not among your own vectors", fix="Give one of their names")
        [encoded] = encode_files(self.recipe, path.parent, [path.name]).values()
        if isinstance(encoded, BagwiseError):
            raise encoded
        return encoded

    def own_vectors(self, source: Path) -> Collection:
        """Use the vectors in `source` from now on."""
        if not source.is_file():
            raise bad_file(source, cause="there is no such file", fix="Name an .npz file of vectors")
        collection = self._imported(source)
        self.answer_log.remember("vectors", {"path": self.memorable(source)})
        return collection

    def read_tags(self, options: ReadOptions, *, remember: bool = True) -> Tagging:
        """Read the source afresh. Options that are left out are those last given, and are remembered."""
        from bagwise.formats.read import read_tags

        chosen = chosen_source(self.folder, options, last := self.answer_log.setting("source", {}))
        tagging = read_tags(self.folder, self.names, read_options(self.folder, chosen), skip=self.home)
        if remember and chosen != last:
            self.answer_log.remember("source", chosen)
        if tagging.summary:
            log.info("%s", tagging.summary)
        for warning in tagging.warnings:
            log.warning("%s", warning)
        self._tagging = tagging
        return tagging

    def memorable(self, path: Path) -> list[str]:
        """`path` as a setting, from which `recalled` finds it after the folder has moved with it."""
        return memorable(self.folder, path)

    def recalled(self, places: list[str]) -> Path:
        return recalled(self.folder, places)

    def _imported(self, source: Path) -> Collection:
        answers = self.answer_log.answers()
        collection = self._collection = own_collection(self.folder, source, self.listing, self.cache, answers)
        return collection
