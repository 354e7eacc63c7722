"""Whatever can be recomputed is rebuilt when it is damaged. The answers are never touched."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from bagwise import BagwiseError, Project
from bagwise.encoders import runtime, text
from bagwise.encoders.graph import Graph
from bagwise.encoders.models import MINILM
from bagwise.project.texts import meaning_vectors
from bagwise.store.column import Column
from bagwise.store.vector_store import COLUMNS
from tests.processes import run
from tests.tiny import RowsRecipe, contents, draw


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[100 if path.suffix == ".sqlite" else len(content) // 2] ^= 0xFF
    path.write_bytes(content)


DAMAGES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: os.truncate(path, 0),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 3),
    "overwritten": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
    "one byte": flip_a_byte,
}


def indexed(folder):
    return contents(Project.open(folder).workspace.represented(RowsRecipe()))


@pytest.mark.parametrize("damage", DAMAGES)
def test_each_file_of_the_cache_is_rebuilt(tmp_path, damage):
    draw(tmp_path, 5)
    Project.open(tmp_path).tag("00.png", "bird")
    expected = indexed(tmp_path)
    for name in ("files.sqlite", "rows/shelf.sqlite", *(f"rows/{column}.bin" for column in COLUMNS)):
        DAMAGES[damage](tmp_path / ".bagwise" / "cache" / name)
        assert indexed(tmp_path) == expected, name
    assert "bird" in Project.open(tmp_path).workspace.corrections().tag_sets["00.png"]


@pytest.mark.parametrize("change", ["size = -8", "size = 0", "dtype = 'q?'", "width = 7", "name = 'other'"])
def test_a_catalogue_that_does_not_fit_its_files_is_rebuilt(tmp_path, change):
    draw(tmp_path, 3)
    expected = indexed(tmp_path)
    with (
        closing(sqlite3.connect(tmp_path / ".bagwise" / "cache" / "rows" / "shelf.sqlite")) as catalogue,
        catalogue,
    ):
        catalogue.execute(f"UPDATE columns SET {change} WHERE name = 'vectors'")
    assert indexed(tmp_path) == expected


def test_the_cache_may_be_deleted_under_a_process_that_has_it_open(tmp_path):
    draw(tmp_path, 5)
    collection = Project.open(tmp_path).workspace.represented(RowsRecipe())
    expected = contents(collection)
    (tmp_path / "04.png").unlink()
    (collection.store.folder / "shelf.sqlite").unlink()
    assert indexed(tmp_path).items() < expected.items()
    shutil.rmtree(tmp_path / ".bagwise" / "cache")
    assert contents(collection) == expected


def test_a_copied_store_is_read_through_only_once(tmp_path, monkeypatch):
    draw(tmp_path / "a", 3)
    expected = indexed(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    assert indexed(tmp_path / "b") == expected
    monkeypatch.setattr(Column, "_checksum", lambda _: pytest.fail("it was read through again"))
    assert indexed(tmp_path / "b") == expected


@pytest.mark.parametrize("damage", ["cut short", "overwritten", "one byte"])
def test_damaged_answers_are_reported_and_left_for_repair(tmp_path, damage):
    draw(tmp_path, 2)
    Project.open(tmp_path).tag("00.png", "bird")
    DAMAGES[damage](database := tmp_path / ".bagwise" / "project.sqlite")
    before = database.read_bytes()
    _, errors = run("export", tmp_path, "--out", tmp_path / "out.csv", status=2)
    assert "project.sqlite is damaged" in errors and "Restore it" in errors
    assert database.read_bytes() == before


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_graph_is_built_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("BAGWISE_CACHE", str(tmp_path))
    monkeypatch.setattr(runtime, "verified_weights", lambda _: None)
    weights = np.arange(1000, dtype=np.float32)

    def build(_, precision):
        graph = Graph(precision)
        return graph.finish(graph.op("Add", graph.input("x", np.float32, [1]), weights))

    runtime.open_session("tiny", MINILM, build)
    for suffix in ("onnx", "sha256"):
        DAMAGES[damage](*tmp_path.glob(f"graphs/*.{suffix}"))
        [sums] = runtime.open_session("tiny", MINILM, build).run(None, {"x": np.zeros(1, np.float32)})
        assert np.array_equal(sums, weights)


def test_damaged_model_files_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("BAGWISE_MODELS", str(tmp_path))
    (folder := tmp_path / MINILM.name / "onnx").mkdir(parents=True)
    (folder / "model.onnx").write_text("half")
    (folder.parent / "tokenizer.json").write_text('{"vers')
    with pytest.raises(BagwiseError, match=r"model\.onnx: it is damaged.*Delete it"):
        text.MiniLM()
    with pytest.raises(BagwiseError, match=r"tokenizer\.json: it is damaged.*Delete it"):
        text._tokenizer(MINILM)


def test_words_are_encoded_although_their_cache_is_damaged_or_cannot_be_made(tmp_path, monkeypatch):
    monkeypatch.setenv("BAGWISE_CACHE", str(tmp_path))
    expected = meaning_vectors(["cow", "grass", "cow"])
    for damage in DAMAGES.values():
        damage(*tmp_path.glob("texts/*.sqlite"))
        assert np.array_equal(meaning_vectors(["cow", "grass", "cow"]), expected)
    (tmp_path / "a file").touch()
    monkeypatch.setenv("BAGWISE_CACHE", str(tmp_path / "a file"))
    assert np.array_equal(meaning_vectors(["cow", "grass", "cow"]), expected)
