"""Finding images by a phrase, or by another image."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from bagwise.core.arrays import Floats, blocks, highest, unit
from bagwise.core.errors import InputError
from bagwise.core.parallel import map_on_threads
from bagwise.images.find import is_image
from bagwise.project.texts import look_vectors
from bagwise.project.workspace import Workspace


class Match(NamedTuple):
    image: str
    similarity: float


def search(workspace: Workspace, query: str | Path, *, top: int) -> list[Match]:
    """`query` is a phrase, the name of one of the images, or the path of any image file."""
    collection = workspace.collection
    if own := [name for name in (str(query), *workspace.memorable(Path(query))) if name in collection]:
        [target] = collection.vectors[np.array([collection.position(own[0])])]
    elif isinstance(query, Path) or is_image(query):
        target = workspace.encode(Path(query)).vector.astype(np.float32)
    elif not query.strip():
        raise InputError("The query is empty. Give a phrase or an image file.")
    elif collection.encoder.reads_text:
        [target] = look_vectors([query])
    else:
        raise InputError("These vectors know no words, as they are not SigLIP's. Search by an image instead.")

    def compare(block: slice) -> Floats:
        return unit(collection.vectors[block][:, -len(target) :]) @ unit(target)

    similarities = np.concatenate(list(map_on_threads(compare, blocks(len(collection), 2048))))
    return [Match(collection.names[i], float(similarities[i])) for i in highest(similarities, top)]
