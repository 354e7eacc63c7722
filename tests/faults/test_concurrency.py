"""Several processes on one project."""

import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from bagwise import Project
from tests.processes import finish, run, start, wait_until
from tests.tiny import RowsRecipe, contents, draw, noise


@pytest.mark.parametrize("damaged", [False, True])
def test_runs_at_once_encode_each_image_once_between_them(tmp_path, busy, damaged):
    draw(folder := tmp_path / "images", 60)
    expected = contents(Project.open(folder, tmp_path / "other").workspace.represented(RowsRecipe()))
    workspace = Project.open(folder).workspace
    if damaged:
        os.truncate(workspace.represented(RowsRecipe()).store.folder / "vectors.bin", 7)
    with workspace.cache.writing():  # All three find the work undone before any can start on it.
        processes = [busy("index", folder) for _ in range(3)]
        for process in processes:
            assert "Waiting for another bagwise" in process.stderr.readline()
    assert sum(finish(process)[0].count("encoded") for process in processes) == 60
    assert contents(collection := workspace.represented(RowsRecipe())) == expected
    assert len(collection.store.vectors) == 60


def test_two_index_commands_at_once(scans):
    for seed in range(3):
        noise(seed).save(scans / f"{seed}.png")
    processes = [start("index", scans) for _ in range(2)]
    assert [finish(process)[0] for process in processes] == ["Images indexed: 23\n"] * 2
    assert len(Project.open(scans).workspace.collection.store.vectors) == 23


def test_two_imports_of_the_same_vectors_at_once(tmp_path):
    np.savez(tmp_path / "own.npz", names=["a", "b"], vectors=np.eye(2))
    workspace = Project.open(tmp_path).workspace
    with workspace.cache.writing():
        processes = [start("index", tmp_path, "--vectors", tmp_path / "own.npz") for _ in range(2)]
        for process in processes:
            assert "Waiting" in process.stderr.readline()
    assert [finish(process)[0] for process in processes] == ["Images indexed: 2\n"] * 2
    assert np.array_equal(workspace.collection.vectors[:], np.eye(2))


def test_eight_processes_answer_at_once_in_a_project_that_none_has_made_yet(tmp_path, busy):
    draw(tmp_path, 2)
    for process in [busy("answer", tmp_path, f"client {client}", 15) for client in range(8)]:
        finish(process)
    tags = Project.open(tmp_path).workspace.corrections().tag_sets["00.png"]
    assert set(tags[2:]) == {f"client {client} {step}" for client in range(8) for step in range(15)}


def test_answering_and_reading_do_not_wait_for_an_index_run(scans, tmp_path):
    (verdicts := tmp_path / "v.csv").write_text(
        "finding,image,tag,verdict\nmissing,DEMU0000000.jpg,crates,yes\n"
    )
    with Project.open(scans).workspace.cache.writing():
        assert "Took 1 answer" in run("answer", scans, "--from", verdicts)[0]
        assert run("search", scans, "DEMU0000003.jpg", "--top", 1)[0] == "1.000  DEMU0000003.jpg\n"


def test_commands_run_while_the_page_takes_answers_from_eight_clients_until_it_is_killed(scans):
    server = start("open", scans, "--no-browser", "--port", 0)
    api = httpx.Client(base_url=f"{server.stdout.readline().strip()}api/", timeout=600, trust_env=False)

    def answer(client):
        words = [f"word {client} {step}" for step in range(8)]
        for word in words:
            api.post(
                "tag", json={"images": ["DEMU0000000.jpg"], "word": word, "applies": True}
            ).raise_for_status()
        return words

    with server, api:
        try:
            wait_until(lambda: api.get("status").json()["checked"], server)
            noise(0).save(scans / "new.png")
            commands = [start("index", scans), start("check", scans)]
            with ThreadPoolExecutor(8) as clients:
                acknowledged = {word for words in clients.map(answer, range(8)) for word in words}
            assert finish(commands[0])[0] == "Images indexed: 21\n"
            assert " tags " in finish(commands[1])[0]
            api.post("rescan").raise_for_status()
            wait_until(lambda: api.get("status").json()["images"] == 21, server)
        finally:
            server.kill()
    assert {answer.word for answer in Project.open(scans).workspace.answer_log.answers()} == acknowledged
