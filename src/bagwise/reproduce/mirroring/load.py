"""From a folder of tagged images to a `Study`."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagwise.checking.paper.tag_sets import tag_matrix
from bagwise.core.arrays import Floats
from bagwise.core.sparse import TagMatrix
from bagwise.formats.options import ReadOptions
from bagwise.indexing.histograms import HistogramRecipe, split_histograms
from bagwise.project.texts import meaning_distances
from bagwise.project.workspace import Workspace
from bagwise.reproduce.mirroring.default_method import default_learner
from bagwise.reproduce.mirroring.study import Study, require_enough
from bagwise.words.coals import train_coals
from bagwise.words.wordnet import DEBIAN_FOLDER, word_depths

log = logging.getLogger(__name__)

MAX_IMAGES = 8_000
"""A study's tables of images × images then take 256 MB each. The paper's curves are level from 4,096 on."""


def load_study(
    data: Path,
    project: Path,
    options: ReadOptions,
    *,
    corpus: Path | None = None,
    wordnet: Path | None = None,
    default_method: bool = True,
    trials: int = 10_000,
    seed: int = 0,
) -> Study:
    """`data` holds images/ and tags.csv, or is any folder that `check` reads. Vectors stay in `project`."""
    if (data / "images").is_dir() and (data / "tags.csv").is_file():
        data, options = data / "images", replace(options, tags=options.tags or str(data / "tags.csv"))
    workspace = Workspace(data, project)
    tagging = workspace.read_tags(options)
    require_enough(sum(map(bool, tagging.tag_sets.values())))
    collection = workspace.represented(HistogramRecipe())

    names = [name for name in collection.names if tagging.tag_sets.get(name)]
    if len(names) > MAX_IMAGES:
        log.info("Using a random %d of the %d tagged images.", MAX_IMAGES, len(names))
        names = (
            np.random.default_rng(seed).choice(np.array(names, object), MAX_IMAGES, replace=False).tolist()
        )
    tag_sets = [[tagging.vocabulary.canonical(tag) for tag in tagging.tag_sets[name]] for name in names]
    words = sorted({word for tag_set in tag_sets for word in tag_set})
    meanings = [tagging.vocabulary.meaning(word) or word for word in words]
    tags = tag_matrix(tag_sets, words)

    depths = _depths(meanings, wordnet)
    distances, frequencies = _distances_and_frequencies(meanings, tags, corpus)
    learners = (
        {"default method": default_learner(workspace.collection, names, tags, meanings)}
        if default_method
        else {}
    )
    return Study(
        histograms=split_histograms(collection.vectors[np.array([*map(collection.position, names)])]),
        tags=tags,
        words=words,
        word_distances=distances,
        frequencies=frequencies,
        depths=depths,
        learners=learners,
        trials=trials,
        seed=seed,
    )


def _distances_and_frequencies(
    words: list[str], tags: TagMatrix, corpus: Path | None
) -> tuple[Floats, Floats]:
    if corpus:
        coals = train_coals(corpus, words)
        return coals.distances(), coals.counts.astype(float)
    log.warning(
        "No --corpus: using the default word vectors in place of COALS, and the tags' own frequencies."
    )
    return meaning_distances(words), tags.sum(axis=0)


def _depths(words: list[str], wordnet: Path | None) -> Floats | None:
    if wordnet or DEBIAN_FOLDER.is_dir():
        return word_depths(words, wordnet or DEBIAN_FOLDER)
    log.warning(
        "Leaving out Figure 4, which needs WordNet. Install Debian's wordnet-base, or give --wordnet."
    )
    return None
