"""bagwise's default check as one more method in Figure 3."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bagwise.checking.checker import TagChecker
from bagwise.checking.paper.trials import Trials
from bagwise.checking.words import Hierarchy, Words
from bagwise.core.arrays import Floats, Ints
from bagwise.core.sparse import TagMatrix
from bagwise.project.collection import Collection
from bagwise.project.texts import look_vectors, meaning_vectors
from bagwise.reproduce.mirroring.study import Learner


def default_learner(
    collection: Collection, names: Sequence[str], tags: TagMatrix, texts: Sequence[str]
) -> Learner:
    """It judges as `check --reference` does, and prefers the tag set that is less likely a mismatch.

    `names` are the images of the rows of `tags`, and `texts` say what its columns mean.
    """
    rows = collection.rows[[collection.position(name) for name in names]]
    tags = tags.astype(np.float32)
    looks = look_vectors(texts) if collection.encoder.reads_text else np.empty((len(texts), 0), np.float32)
    words = Words(looks=looks, meanings=meaning_vectors(texts), hierarchy=Hierarchy.flat(len(texts)))

    def learner(references: Ints, trials: Trials) -> Floats:
        trusted, known = replace(collection, rows=rows[references]), np.ones(len(references), bool)
        checker = TagChecker().fit(trusted, tags[references], word_vectors=words, tagged=known)

        # Trials repeat images, so each pair of an image and a tag set is judged only once.
        pairs = np.stack([np.tile(trials.images, 2), np.concatenate(trials)])
        (images, owners), places = np.unique(pairs, axis=1, return_inverse=True)
        shown = replace(collection, rows=rows[images])
        mismatch = checker.score_tags(shown, tags[owners], word_vectors=words).mismatch
        return -np.log(mismatch + 1e-300)[places].reshape(2, -1)  # Tiny probabilities must not tie.

    return learner
