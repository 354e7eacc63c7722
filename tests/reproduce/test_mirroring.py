import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bagwise import InputError
from bagwise.checking.paper.tag_sets import tag_matrix
from bagwise.checking.paper.trials import draw_trials, outcomes
from bagwise.cli import main
from bagwise.formats.options import ReadOptions
from bagwise.indexing.histograms import HistogramRecipe
from bagwise.project.workspace import Workspace
from bagwise.reproduce.mirroring import appearance_hypothesis, default_method, load, subsets, variants
from bagwise.reproduce.mirroring.run import reproduce
from bagwise.reproduce.mirroring.study import Study


@pytest.fixture(scope="module")
def study():
    """A synthetic world in which the hypothesis holds: words lie on a line, and so do their looks."""
    rng, places = np.random.default_rng(0), np.linspace(0, 1, 12)
    tag_sets = [[word, min(word + rng.integers(3), 11)] for word in rng.integers(12, size=130)]
    tags = tag_matrix(tag_sets, range(12))
    looks = tags @ np.exp(-((places[:, None] - places) ** 2) / 0.1)
    return Study(
        histograms={"colour": looks + rng.random(looks.shape) / 5, "obifs": rng.random(looks.shape)},
        tags=tags,
        words=list("abcdefghijkl"),
        word_distances=np.abs(places[:, None] - places),
        frequencies=tags.sum(axis=0),
        depths=np.arange(1.0, 13),
        learners={"oracle": lambda references, trials: 1.0 * (np.stack(trials) == trials.images)},
        trials=300,
    )


@pytest.fixture(scope="module")
def results(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subsets, "HUNTS", 2)
        return reproduce(study, out), out


def test_every_table_and_figure_is_written(results):
    tables, out = results
    assert {path.stem for path in out.glob("*.png")} == {"hypothesis", *(f"figure{n}" for n in (2, 3, 4, 5))}
    assert {path.stem for path in out.glob("*.csv")} == set(tables)
    with (out / "table1.csv").open() as file:
        assert len({(row["inner"], row["outer"]) for row in csv.DictReader(file)}) == 16


def test_methods_succeed_just_where_there_is_something_to_learn(results):
    correct = {row["method"]: row["correct"] for row in results[0]["figure3"] if row["k"] == 64}
    assert correct.pop("MIRRORING, obifs") == pytest.approx(50, abs=10)
    assert set(correct) == {"MIRRORING, colour", "MIRRORING, hybrid", "binary relevance", "ML-kNN", "oracle"}
    assert min(correct.values()) > 75
    p = {row["appearance"]: row["p"] for row in results[0]["hypothesis"]}
    assert p["colour"] < 0.01 < p["obifs"]


def test_variants_share_their_trials(results):
    tables, _ = results
    usual = [
        next(row for row in tables["figure3"] if row["k"] == 32),
        next(row for row in tables["table1"] if (row["outer"], row["inner"]) == ("mean", "min")),
        next(row for row in tables["frequency"] if row["word"] == "all"),
        next(row for row in tables["figure4b"] if row["alpha"] == 0),
    ]
    assert len({row["correct"] for row in usual}) == 1


def test_unseen_words_are_judged_only_through_similar_ones(study):
    def unseen(study):
        rows = appearance_hypothesis.evidence(study)
        return next(row["correct"] for row in rows if row["evidence"] == "similar words")

    assert unseen(study) > 75
    assert unseen(replace(study, word_distances=1 - np.eye(12))) == 50


def test_the_seed_fixes_an_experiment_whatever_ran_before(study, results):
    assert list(variants.by_frequency(replace(study))) == results[0]["frequency"]
    assert list(variants.by_frequency(replace(study, seed=1))) != results[0]["frequency"]


def test_too_few_images_are_refused(study):
    with pytest.raises(InputError, match="need 128 tagged images, but there are 20"):
        replace(study, tags=study.tags[:20])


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
    monkeypatch.setattr(load, "meaning_vectors", lambda words: np.eye(len(words)))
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


def test_the_manuals_examples_run(data, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "paper-mirroring.md").read_text(encoding="utf-8")
    monkeypatch.chdir(data)
    Image.new("RGB", (20, 20), "teal").save("photo.jpg")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
