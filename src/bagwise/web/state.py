"""What the server keeps between requests, and the slow work that it does beside them."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from bagwise.core.errors import BagwiseError, InputError
from bagwise.core.words import word_key
from bagwise.findings.kinds import Domain, domain_of
from bagwise.formats.options import ReadOptions
from bagwise.formats.tagging_builder import Source
from bagwise.images.fingerprint import digest
from bagwise.project.collection import Collection
from bagwise.project.corrections import Corrections
from bagwise.project.project import Project
from bagwise.project.settings import forget
from bagwise.project.teach import Concept, concept_names
from bagwise.project.workspace import Workspace
from bagwise.web.review_queue import ReviewQueue
from bagwise.web.typed_words import TypedWords

log = logging.getLogger(__name__)

REST = 3
"""After a check, the next waits this many times as long as it took, which leaves the cores to the person."""


class NotReadyError(BagwiseError):
    """The first indexing or check has not ended."""


class AppState:
    """No request waits for indexing or a check: they run on one thread, and their results are swapped in."""

    def __init__(self, project: Project, options: ReadOptions) -> None:
        self.project, self.workspace = project, project.workspace
        self.identity = digest(bytes(self.workspace.home.resolve()))[:16]
        self.edition = ""
        """New whenever the folder has been read, so that a browser may keep the pictures until then."""
        self.exports = self.workspace.home / "exports"
        self.activity = self.error = ""
        self.checks = 0
        self.last_check: ReviewQueue | None = None
        self.unreadable: list[str] = []
        self.search = lru_cache(maxsize=8)(project.search)
        self._options = options
        """Those that are not remembered yet, since the source has not been read with them."""
        self._collection: Collection | None = None
        self._typed: TypedWords | None = None
        self._concepts: dict[str, Concept] = {}
        self._working = threading.Lock()
        self._checked: tuple[int, int] | None = None
        self._rested_at, self._closed = 0.0, False

    def load(self, options: ReadOptions | None = None, *, without: Iterable[str] = ()) -> None:
        """Start to read the folder and the tags afresh, to index what is new, and to check.

        `without` names remembered options to forget first.
        """
        if not self._start("Reading the folder", partial(self._load, options or self._options, without)):
            raise NotReadyError("bagwise is still at work on the folder. Try again when that has ended.")

    def catch_up(self, afresh: Workspace) -> None:
        """Load again if `afresh` has found other images or tags, unless work is under way."""
        if (afresh.hashes, afresh.tagging) != (self.workspace.hashes, self.workspace.tagging):
            with suppress(NotReadyError):
                self.load()

    def keep_up(self) -> None:
        """Start a check if there are answers or tags that the last one did not know."""
        if self.is_behind and time.monotonic() > self._rested_at:
            self._start("Re-ranking", self._check)

    def cut_rest_short(self) -> None:
        self._rested_at = 0.0

    def close(self) -> None:
        self._closed = True

    @property
    def is_indexed(self) -> bool:
        return self._collection is not None

    @property
    def is_behind(self) -> bool:
        return self.is_indexed and self._checked != self._inputs()

    @property
    def collection(self) -> Collection:
        return self.need_index()

    @property
    def now(self) -> Corrections:
        """The tags as they stand after the latest answer of any tab or process."""
        self.need_index()
        return self.workspace.corrections()

    @property
    def domain(self) -> Domain:
        return domain_of(self.workspace.tagging)

    @property
    def typed(self) -> TypedWords:
        self.need_index()
        if self._typed is None or self._typed.tagging is not self.workspace.tagging:
            self._typed = TypedWords(self.workspace.tagging)
        return self._typed

    @property
    def named_source(self) -> Source | None:
        """The source in use; or, if it could not be read, the table that was named."""
        if self.is_indexed:
            tagging = self.workspace.tagging
            return Source(tagging.format, tagging.source) if tagging.source else None
        path = Path(self._options.tags or "").absolute()
        return Source(self._options.tags_format or "table", path) if path.is_file() else None

    @property
    def queue(self) -> ReviewQueue:
        if self.last_check is None:
            raise NotReadyError(self.error or "The tags are still being checked.")
        return self.last_check

    def concept(self, name: str) -> Concept:
        """One that has been started. It is kept, because it holds its fitted learner."""
        self.need_index()
        if (key := word_key(name)) not in self._concepts:
            if key not in map(word_key, concept_names(self.workspace)):
                raise InputError(f"There is no concept {name!r}. Start it under Teach.")
            self._concepts[key] = self.project.concept(name)
        return self._concepts[key]

    def put_away(self, name: str) -> None:
        self._concepts.pop(word_key(name), None)

    def term(self, word: str) -> dict[str, str]:
        """A word with what it means, if it is a code."""
        check = self.last_check
        describe = check.findings.describe if check else self.workspace.tagging.vocabulary.meaning
        return {"word": word, "meaning": describe(word)}

    def need_index(self) -> Collection:
        if self._collection is None:
            raise NotReadyError(self.error or "The images are still being indexed.")
        return self._collection

    def _inputs(self) -> tuple[int, int]:
        return self.workspace.answer_log.revision(), id(self.workspace.tagging)

    def _load(self, options: ReadOptions, without: Iterable[str]) -> None:
        self._collection = self.last_check = None
        self._options = options
        forget(self.workspace, *without)
        self.workspace.refresh()
        self.workspace.read_tags(options)  # First, so that a fault in it shows before a long wait.
        self._options, self.unreadable = ReadOptions(), []
        for collection in self.workspace.index_gradually():
            self._take_up(collection)
            if collection.pending > len(collection):  # Later, the whole is done too soon to be worth a check.
                with suppress(InputError):  # A sample may be too small for it.
                    self._check()
        self.unreadable = [name for name in self.workspace.names if name not in collection]
        self.activity = "Checking the tags"
        self._check()

    def _take_up(self, collection: Collection) -> None:
        if self._collection is None:
            self.edition = secrets.token_hex(4)
        self._collection = collection
        self._concepts.clear()
        self.search.cache_clear()

    def _check(self) -> None:
        started = time.monotonic()
        self._checked = revision, _ = self._inputs()
        self.last_check = ReviewQueue(self.workspace, self.project.checker.run(), revision)
        self.checks += 1
        self._rested_at = time.monotonic() + REST * (time.monotonic() - started)

    def _start(self, activity: str, work: Callable[[], None]) -> bool:
        def run() -> None:
            try:
                work()
            except BagwiseError as error:
                self.error = str(error)
                log.error("%s", error)
            except Exception as error:
                if not self._closed:  # Thread pools refuse work while the interpreter shuts down.
                    self.error = f"bagwise failed ({error!r}). The terminal has the details."
                    raise
            finally:
                self.activity = ""
                self._working.release()

        if started := self._working.acquire(blocking=False):
            self.activity, self.error = activity, ""
            threading.Thread(target=run, daemon=True).start()
        return started
