import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bagwise.checking.paper.tag_sets import tag_matrix
from bagwise.checking.paper.trials import draw_trials, outcomes
from bagwise.cli import main
from bagwise.formats.options import ReadOptions
from bagwise.indexing.histograms import HistogramRecipe
from bagwise.project.workspace import Workspace
from bagwise.reproduce.mirroring import default_method, load, subsets


@pytest.fixture
def data(tmp_path):
    """Synthetic images that are tagged with their colour, in several spellings, and a corpus."""
    (tmp_path / "images").mkdir()
    rng, lines = np.random.default_rng(0), ["image,tags"]
    for number in range(135):
        pixels = rng.integers(0, 60, (8, 8, 3), np.uint8)
        pixels[..., number % 3] += 180
        Image.fromarray(pixels).save(tmp_path / "images" / f"{number}.png")
        word = ("red", "green", "blue")[number % 3]
        lines.append(f"{number}.png,{'' if number == 0 else word.upper() if number % 2 else word}")
    (tmp_path / "images" / "1.png").write_bytes(b"damaged")
    (tmp_path / "tags.csv").write_text("\n".join(lines))
    (tmp_path / "corpus.txt").write_text("red hot rose\ngreen leaf meadow\nblue cold sea\n")
    return tmp_path


def test_the_command_runs_on_a_folder_with_no_model(data, monkeypatch):
    monkeypatch.setattr(subsets, "HUNTS", 2)
    monkeypatch.setattr(load, "DEBIAN_FOLDER", data / "no wordnet")
    arguments = [data, "--out", data / "out", "--corpus", data / "corpus.txt", "--trials", 100]
    result = CliRunner().invoke(main, ["reproduce", "mirroring", "--no-default-method", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    assert re.search(r"MIRRORING, colour +100.0 ± 0.0", result.stdout)
    assert "Leaving out Figure 4" in result.stderr
    assert sorted(path.stem for path in (data / "out").glob("*.png")) == ["figure2", "figure3", "figure5"]


def test_a_large_folder_is_sampled_and_word_vectors_stand_in_for_a_corpus(data, monkeypatch, caplog):
    monkeypatch.setattr(load, "MAX_IMAGES", 130)
    monkeypatch.setattr(load, "meaning_distances", lambda words: (1 - np.eye(len(words))) / 2)
    study = load.load_study(data, data / "project", ReadOptions(), default_method=False)
    assert (study.size, study.words) == (130, ["blue", "green", "red"])
    assert study.run(study.tag_distances).mean() == 1
    assert "No --corpus" in caplog.text


def test_the_default_method_learns_from_the_references(data, monkeypatch):
    monkeypatch.setattr(default_method, "meaning_vectors", lambda words: np.eye(len(words), dtype=np.float32))
    collection = Workspace(data / "images").represented(HistogramRecipe())
    tags = tag_matrix([[int(Path(name).stem) % 3] for name in collection.names], range(3))
    learner = default_method.default_learner(collection, collection.names, tags, ["red", "green", "blue"])
    trials = draw_trials(tags.indices, 200, np.random.default_rng(0), among=np.arange(64, len(collection)))
    assert outcomes(learner(np.arange(64), trials)).mean() > 0.9
    assert np.isfinite(learner(np.arange(2), trials)).all()
