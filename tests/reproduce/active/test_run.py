import csv

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bagwise.cli.reproduce_active import command
from bagwise.reproduce.active.segmenting import region_answers

SMALL = ["--start", "3", "--rounds", "2", "--batch-size", "2", "--runs", "2"]


def run(*arguments):
    return CliRunner().invoke(command, [*SMALL, *map(str, arguments)], standalone_mode=False)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Synthetic two-colour images. In half of them the right side is a red brick; one file is damaged."""
    folder, rng = tmp_path_factory.mktemp("bricks"), np.random.default_rng(0)
    (folder / "images").mkdir()
    (folder / "masks").mkdir()
    (folder / "classes.txt").write_text("background\nbrick\nmoss\n")
    for number in range(21):
        mask = np.zeros((48, 64), np.uint8)
        mask[:, 32:] = 1 if number % 2 else 2 * (number == 0)
        pixels = np.full((48, 64, 3), rng.integers(20, 60), np.uint8)
        pixels[:, 32:, 0 if number % 2 else 1] = rng.integers(180, 250)
        Image.fromarray(pixels).save(folder / "images" / f"{number}.png")
        Image.fromarray(mask).save(folder / "masks" / f"{number}.png")
    (folder / "images" / "20.png").write_bytes(b"not an image")
    return folder


@pytest.fixture(scope="module")
def out(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    result = run(folder, "--out", out)
    assert result.exception is None
    assert "fixed test set" in result.output
    return out


def test_a_folder_gives_the_tables_and_figures(out):
    assert [list(row.values()) for row in rows(out / "table1.csv")] == [
        ["brick", "10", "10", "yes"],
        ["moss", "1", "1", "no"],
        ["ALL", "20", "40", ""],
    ]
    assert [(row["test_set"], row["round"]) for row in rows(out / "table2.csv")] == [
        (test_set, number) for test_set in ("remaining", "fixed") for number in "12"
    ]
    curves = {(row["test_set"], row["strategy"], row["round"]): row for row in rows(out / "figure2.csv")}
    assert float(curves["fixed", "bags", "2"]["auroc"]) > 0.9
    assert [float(curves["fixed", name, "1"]["region_share"]) for name in ("bags", "regions", "MIU")] == [
        0,
        1,
        1,
    ]
    for name in ("figure2.png", "region_share.png"):
        with Image.open(out / name) as image:
            assert np.asarray(image).std() > 0


def test_the_saved_regions_give_the_same_results(out, tmp_path):
    assert run(out / "regions.csv.gz", "--out", tmp_path, "--concept", "Brick").exception is None
    for name in ("table2.csv", "differences.csv", "concepts.csv"):
        assert rows(tmp_path / name) == rows(out / name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--concept", "cow"], "no concept 'cow'"),
        (["--concept", "moss"], "'moss' needs over 3"),
        (["--start", "6"], "brick 10, moss 1. Lower --start"),
    ],
)
def test_a_concept_that_cannot_be_run_is_explained(out, tmp_path, options, message):
    assert message in str(run(out / "regions.csv.gz", "--out", tmp_path, *options).exception)


def test_a_table_needs_region_labels(tmp_path):
    (tmp_path / "t.csv").write_text("bag,label,f0\n1,1,0.5\n")
    assert "instance_label" in str(run(tmp_path / "t.csv", "--out", tmp_path).exception)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ([], [0, 0, 0]),
        ([0, 1, 2, 3, 4], [1, 1, 0]),  # Half or more of two regions.
        ([0, 6, 7, 8], [1, 0, 1]),  # Part of it, and holding it.
        ([2, 6, 7], [0, 1, 1]),  # No region is half inside, so the one that is most inside counts.
    ],
)
def test_a_region_is_positive_if_it_is_part_of_the_thing_or_holds_it(marked, expected):
    regions = np.repeat([0, 1, 2], [2, 4, 10])
    assert region_answers(regions[None], np.isin(range(16), marked)[None]).tolist() == expected
