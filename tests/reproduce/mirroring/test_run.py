import csv
from dataclasses import replace

import numpy as np
import pytest

from bagwise import InputError
from bagwise.checking.paper.tag_sets import tag_matrix
from bagwise.reproduce.mirroring import appearance_hypothesis, subsets, variants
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
