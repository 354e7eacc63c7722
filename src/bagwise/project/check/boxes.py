"""The check of boxes in a project: what it encodes, and what it keeps so that the next check is quick."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from bagwise.checking.boxes.checker import BoxChecker, ImageScores
from bagwise.checking.boxes.geometry import on_image
from bagwise.checking.boxes.inputs import FOLDS, BoxedImage, Detections, joined
from bagwise.core.arrays import Floats, Ints
from bagwise.core.errors import BagwiseError, bad_file
from bagwise.core.findings import Section
from bagwise.findings.boxes import BoxFindings, BoxScores, unjudged_section
from bagwise.findings.claimed_boxes import ClaimedBoxes
from bagwise.formats.detections import Detected
from bagwise.formats.values import some
from bagwise.indexing.boxes import BoxRecipe, on_grid
from bagwise.project.check.result import CheckResult
from bagwise.project.collection import Collection
from bagwise.project.index import index
from bagwise.project.scan import ImageFiles
from bagwise.project.workspace import Workspace
from bagwise.regions.masks import region_masks, regridded
from bagwise.store.snapshot import load_snapshot, save_snapshot

FIT_VERSION = 3
"""Raise this when the same boxes would be scored differently."""
FEWEST_BOXES = 20
"""With fewer there is nothing to learn from."""
STALE_SHARE = 0.1
"""Once this share of the images is not as it was learnt from, all is learnt again."""
MOST_DETECTIONS = 300
"""In an image, which is all that YOLO keeps."""
IMAGES_PER_MAPPING = 1000
"""Tokens that have been read stay in memory until their file is mapped anew."""


@dataclass(frozen=True)
class StoredCheck:
    checker: BoxChecker
    learnt: list[str]
    """The keys of the images as they were when it learnt."""
    groups: dict[str, int]
    """Their groups then, by picture."""
    keys: list[str]
    scores: ImageScores
    """Of the images of `keys`, joined."""
    sizes: Ints
    """Shape (2, images): how many claims and how many proposals each has."""

    def by_key(self) -> dict[str, ImageScores]:
        claims, proposals = (_split(*pair) for pair in zip(self.scores, self.sizes, strict=True))
        return dict(zip(self.keys, map(ImageScores, claims, proposals), strict=True))


def check_boxes(workspace: Workspace, result: CheckResult, *, detected: Detected | None = None) -> Section:
    """`detected` is the user's own detector's results."""
    claimed = ClaimedBoxes.of(result.checked)
    if result.checked.collection.encoder.is_external:
        return unjudged_section(result, claimed, because="your own vectors say nothing of an image's parts")
    images = BoxedImages(
        workspace, result, claimed, _detections(result, claimed, detected) if detected else {}
    )
    folds = np.unique(images.groups[np.diff(claimed.starts) > 0] % FOLDS)
    if len(claimed.objects) < FEWEST_BOXES or len(folds) < FOLDS:
        because = f"that takes {FEWEST_BOXES} boxes or more, in a dozen different images"
        return unjudged_section(result, claimed, because=because)
    stored = _up_to_date(images, workspace.cache.folder / "box-check.npz")
    observer = stored.checker.observer
    scores = BoxScores(*stored.scores, stored.sizes[1], observer.classes.aucs, observer.edges.aucs)
    return BoxFindings(result, claimed, scores).section()


class BoxedImages:
    """The images whose boxes are known. Nothing is encoded until one is loaded."""

    def __init__(
        self,
        workspace: Workspace,
        result: CheckResult,
        claimed: ClaimedBoxes,
        detected: dict[str, Detections],
    ) -> None:
        self._workspace, self._result, self._detected, self.claimed = workspace, result, detected, claimed
        self._collection, self._loads = result.checked.collection, count(1)
        self._recipe = BoxRecipe(detail=workspace.recipe.detail)
        self.names = [self._collection.names[position] for position in claimed.positions]
        self.hashes = [self._collection.hashes[position] for position in claimed.positions]

    @cached_property
    def groups(self) -> Ints:
        """A group is numbered after one of its pictures, so that new images do not renumber it."""
        numbers = np.array([int(content_hash[:12], 16) for content_hash in self.hashes], int)
        groups = self._result.graph.groups
        least = np.full(groups.max() + 1, 16**12)
        np.minimum.at(least, groups[self.claimed.positions], numbers)
        return least[groups[self.claimed.positions]]

    @cached_property
    def keys(self) -> list[str]:
        """Each changes with whatever its image's scores depend on."""
        claimed, keys = self.claimed, []
        for at, (name, content_hash) in enumerate(zip(self.names, self.hashes, strict=True)):
            own = claimed.of_image(at)
            parts = claimed.boxes[own], claimed.classes[own], self.groups[at], *self._detected.get(name, ())
            keys.append(
                hashlib.sha256(content_hash.encode() + b"|".join(p.tobytes() for p in parts)).hexdigest()[:24]
            )
        return keys

    @property
    def key(self) -> str:
        """Changes with whatever all scores depend on."""
        claims = self._result.checked.claims
        classes = [(claims.words[word], claims.phrases[word]) for word in self.claimed.words]
        return repr(
            (FIT_VERSION, self._recipe.key, self._collection.encoder.name, bool(self._detected), classes)
        )

    def prepare(self) -> Floats:
        """Encode the pictures that are new. Returns the text vectors of the classes."""
        workspace = self._workspace
        stamps = {name: workspace.listing.stamps[name] for name in self.names}
        listing = ImageFiles(stamps=stamps, hashes=dict(zip(self.names, self.hashes, strict=True)))
        self._tokens: Collection = index(workspace.folder, listing, workspace.cache, self._recipe)
        if lost := [name for name in self.names if name not in self._tokens]:
            raise BagwiseError(f"{some(lost)} changed while the boxes were being checked. Run again.")
        self._looks = self._result.checked.words().looks[self.claimed.words]
        return self._looks

    def load(self, at: int) -> BoxedImage:
        if next(self._loads) % IMAGES_PER_MAPPING == 0:
            self._tokens = replace(self._tokens, store=self._workspace.cache.vector_store(self._recipe.key))
        stored, collection, position = self._tokens, self._collection, self.claimed.positions[at]
        thumbnail = Image.open(io.BytesIO(stored.thumbnail(at)), formats=["JPEG"])
        tokens = on_grid(stored.bags(slice(at, at + 1)).vectors, thumbnail)
        [(width, height)] = stored.vectors[at : at + 1].tolist()
        regions, labels = collection.bags(slice(position, position + 1)).vectors, collection.labels(position)
        assert labels is not None  # Only the user's own vectors have none.
        return BoxedImage(
            tokens=tokens,
            pixels=np.asarray(thumbnail),
            aspect=width / height,
            boxes=self.claimed.boxes[self.claimed.of_image(at)],
            classes=self.claimed.classes[self.claimed.of_image(at)],
            group=int(self.groups[at]),
            region_masks=regridded(region_masks(labels, len(regions)), tokens.shape[:2]),
            region_words=collection.encoder.text_part(regions) @ self._looks.T,
            detections=self._detected.get(self.names[at], Detections()),
        )


def _up_to_date(images: BoxedImages, path: Path) -> StoredCheck:
    """The stored check, with the images that have changed scored again; or a new one if those are many."""
    keys, groups = images.keys, dict(zip(images.hashes, images.groups.tolist(), strict=True))
    stored = load_snapshot(path, StoredCheck, key=images.key)
    if stored and stored.keys == keys:
        return stored
    names = images.prepare()
    if stored and _still_holds(stored, keys, groups):
        checker, learnt, groups, known = stored.checker, stored.learnt, stored.groups, stored.by_key()
    else:
        claimed = [images.claimed.classes[images.claimed.of_image(at)] for at in range(len(keys))]
        checker, scored = BoxChecker.fit(images.load, claimed, names)
        learnt, known = keys, {keys[at]: scores for at, scores in scored.items()}
    new = [at for at, key in enumerate(keys) if key not in known]
    known |= zip([keys[at] for at in new], checker.score(images.load, new), strict=True)
    claims, proposals = zip(*(known[key] for key in keys), strict=True)
    sizes = np.array([[len(own[0]) for own in tables] for tables in (claims, proposals)])
    stored = StoredCheck(checker, learnt, groups, keys, ImageScores(joined(claims), joined(proposals)), sizes)
    save_snapshot(path, stored, key=images.key)
    return stored


def _still_holds(stored: StoredCheck, keys: list[str], groups: dict[str, int]) -> bool:
    """A picture that has moved to another group would be judged by networks that have learnt from it."""
    then, now = set(stored.learnt), set(keys)
    has_moved = any(stored.groups.get(content_hash, group) != group for content_hash, group in groups.items())
    return not has_moved and len(then & now) >= (1 - STALE_SHARE) * max(len(then), len(now))


def _split(table: Any, sizes: Ints) -> Iterator[Any]:
    """The inverse of `joined`."""
    return map(type(table), *(np.split(column, np.cumsum(sizes)[:-1]) for column in table))


def _detections(result: CheckResult, claimed: ClaimedBoxes, read: Detected) -> dict[str, Detections]:
    """By image. Classes that have no box in the source are left out."""
    merged, claims = result.checked.corrections.merged, result.checked.claims
    numbers = {word: number for number, word in enumerate(claimed.words.tolist())}
    spellings = {each.word for found in read.by_image.values() for each in found}
    classes = {
        word: numbers.get(claims.column(merged.get(claims.vocabulary.canonical(word), word)))
        for word in spellings
    }
    detected = {}
    for image, found in read.by_image.items():
        found = [each for each in found if classes[each.word] is not None and each.box.clipped()]
        if found := sorted(found, key=lambda each: -each.score)[:MOST_DETECTIONS]:
            words, boxes, scores = zip(*found, strict=True)
            detected[image] = Detections(
                on_image(np.array(boxes)),
                np.array([classes[word] for word in words]),
                np.array(scores, np.float32),
            )
    if not detected:
        cause = f"none of its detections is of a class that has boxes ({some(sorted(spellings))})"
        raise bad_file(
            read.path, cause=cause, fix="Check that the detector numbers its classes as the source does"
        )
    return detected
