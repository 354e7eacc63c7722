import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import bagwise

SIDE = 160


def draw(path, rng, *, ball):
    """A synthetic picture of a blue square on grass, and perhaps a red ball. Returns the ball's box."""
    grass = rng.normal((70, 140, 60), 12, (SIDE, SIDE, 3)).clip(0, 255).astype(np.uint8)
    pen = ImageDraw.Draw(image := Image.fromarray(grass))
    (left, other), (top, low) = rng.permutation([10, 95]), rng.integers(10, 95, 2)
    pen.rectangle((other, low, other + 45, low + 45), fill=(40, 60, 200))
    if ball:
        pen.ellipse((left, top, left + 55, top + 55), fill=(220, 30, 30))
    image.save(path)
    return tuple(np.array([left, top, left + 55, top + 55]) / SIDE) if ball else None


@pytest.fixture(scope="session")
def _indexed(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("balls"), np.random.default_rng(0)
    boxes = {f"{n:02}.png": draw(folder / f"{n:02}.png", rng, ball=n % 2) for n in range(14)}
    bagwise.Project.open(folder).index()
    return folder, {name: box for name, box in boxes.items() if box}


@pytest.fixture
def balls(_indexed, tmp_path):
    """An indexed folder whose odd images show a red ball."""
    folder = shutil.copytree(_indexed[0], tmp_path / "balls")
    return SimpleNamespace(folder=folder, project=bagwise.Project.open(folder), boxes=_indexed[1], draw=draw)


@pytest.fixture
def generated(tmp_path):
    """Makes a project of synthetic vectors, in which one region of every fifth image holds the thing."""

    def make(count=120, *, seed=0, width=24, signal=6.0, regions=True):
        rng, folder = np.random.default_rng(seed), tmp_path / f"vectors-{count}-{seed}-{width}"
        folder.mkdir()
        names, bags = [f"{seed}-{n:05}.jpg" for n in range(count)], rng.normal(size=(count, 4, width))
        bags[::5, 0, 0] += signal
        arrays = {"names": names, "vectors": bags.mean(axis=1)} | ({"regions": bags} if regions else {})
        np.savez(folder / "vectors.npz", **arrays)
        project = bagwise.Project.open(folder)
        project.index(vectors=folder / "vectors.npz")
        return SimpleNamespace(folder=folder, project=project, names=names, shown=set(names[::5]))

    return make


@pytest.fixture
def teach():
    def rounds(concept, shown, count, **options):
        asked = []
        for _ in range(count):
            for question in concept.ask(5, **options):
                concept.answer(question, question.image in shown)
                asked.append(question)
        return asked

    return rounds
