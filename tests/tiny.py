"""Tiny images and a cheap recipe, for tests in which the models are not the point."""

import csv
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bagwise.core.encoded import Encoded, Encoder
from bagwise.images.fingerprint import digest
from bagwise.indexing.recipe import sketch, thumbnail


def noise(seed, size=(16, 12)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8))


def draw(folder, count):
    """00.png, 01.png and so on, all tagged cat and dog. Returns their names."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"{number:02}.png" for number in range(count)]
    for number, name in enumerate(names):
        noise(number).save(folder / name)
    write_tags(folder, dict.fromkeys(names, "cat;dog"))
    return names


def write_tags(folder, tags):
    with (folder / "tags.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("image", "tags"), *tags.items()])


def read_tags(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {row["image"]: row["tags"] for row in csv.DictReader(file)}


@dataclass(frozen=True)
class RowsRecipe:
    """The first few rows of pixels are the regions, so it fills every column of a store."""

    key: str = "rows"
    encoder = Encoder(name="rows")
    resolution: int = 16
    batch: int = 1

    def encode(self, images):
        return list(map(self._encoded, images))

    def _encoded(self, image):
        rows = np.asarray(image, np.float32).reshape(image.height, -1)
        count = 1 + int(rows[0, 0]) % 5
        labels = np.arange(image.height)[:, None] % count
        pictures = {"thumbnail": thumbnail(image), "sketch": sketch(image)}
        return Encoded(vector=rows.mean(axis=0), regions=rows[:count], labels=labels, **pictures)


def contents(collection):
    """All that a collection holds, by name, in a form that can be compared and is short when it differs."""
    parts = {
        name: (
            collection.vectors[np.array([at])].tobytes(),
            collection.bags(np.array([at])).vectors.tobytes(),
            collection.sketches[np.array([at])].tobytes(),
            collection.labels(at).tobytes(),
            collection.thumbnail(at),
        )
        for at, name in enumerate(collection.names)
    }
    return {name: tuple(map(digest, own)) for name, own in parts.items()}
