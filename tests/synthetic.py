"""Seeded synthetic collections whose true tags are known. They need no image files and no model."""

import csv

import numpy as np
from scipy.sparse import csr_array

from bagwise import Project
from bagwise.checking.checker import ArrayImages
from bagwise.core.arrays import unit
from bagwise.core.encoded import Encoder
from tests.tiny import write_tags

WORDS = ["apple", "boat", "cat", "dog", "egg", "fish", "goat", "house", "iron", "jug", "kite", "lamp"]
WIDTH = 64


def vectors_of(shown, *, seed=0, noise=0.5):
    """An image is the sum of the looks of the things that it shows, and noise. A thing is a number."""
    looks = unit(np.random.default_rng(99).normal(size=(100, WIDTH)))
    noises = unit(np.random.default_rng(seed).normal(size=(len(shown), WIDTH)))
    return unit(np.array([looks[list(things)].sum(axis=0) for things in shown]) + noise * noises).astype("f4")


def things_of(count, *, seed=0, kinds=12, each=(2, 3)):
    rng = np.random.default_rng(seed)
    return [sorted(rng.choice(kinds, rng.choice(each), replace=False).tolist()) for _ in range(count)]


def indexed(folder, names, vectors):
    """A project of these vectors, with no tags yet."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "vectors.npz", names=names, vectors=vectors)
    project = Project.open(folder)
    project.index(vectors=folder / "vectors.npz")
    return project


class World:
    """A project of own vectors. Edit `tags`, a list of words by image; `check` writes them to tags.csv."""

    def __init__(self, folder, count=200, *, seed=0, noise=0.5):
        shown = things_of(count, seed=seed, each=(2, 2, 2, 3))
        self.folder, self.names = folder, [f"{seed}-{number:03}.jpg" for number in range(count)]
        self.vectors = vectors_of(shown, seed=seed, noise=noise)
        self.tags = {name: [WORDS[at] for at in own] for name, own in zip(self.names, shown, strict=True)}
        self.project = indexed(folder, self.names, self.vectors)
        self.save()

    def save(self):
        write_tags(self.folder, {name: ";".join(words) for name, words in self.tags.items()})

    def check(self, **options):
        self.save()
        return self.project.check(**options)

    def absent_word(self, name):
        """Of the words that the image lacks, the one that it looks least like."""
        looks = vectors_of([[thing] for thing in range(len(WORDS))], noise=0)
        order = np.argsort(looks @ self.vectors[self.names.index(name)])
        return next(WORDS[at] for at in order if WORDS[at] not in self.tags[name])

    def spoil(self, number):
        """Replace an image's last tag. Returns the image, the wrong word and the right one."""
        name = self.names[number]
        wrong, right = self.absent_word(name), self.tags[name].pop()
        self.tags[name].append(wrong)
        return name, wrong, right

    def drop(self, number):
        return self.names[number], self.tags[self.names[number]].pop()


def write_rows(path, rows, **dialect):
    with path.open("w", newline="", encoding=dialect.pop("encoding", "utf-8")) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def flagged(findings, kind):
    return {(finding.image, finding.tag) for finding in findings.where(kind=kind, flagged="yes")}


def the(findings, kind, image, word=None):
    [finding] = findings.where(kind=kind, image=image, word=word)
    return finding


def images_of(vectors, *, regions=None, text_width=0):
    return ArrayImages.of(vectors, regions, Encoder(name="synthetic", text_width=text_width, logit_scale=100))


def tag_matrix(shown, words=12):
    dense = np.zeros((len(shown), words), np.float32)
    for row, things in zip(dense, shown, strict=True):
        row[list(things)] = 1
    return csr_array(dense)
