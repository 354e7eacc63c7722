"""A real Dask scheduler and real workers, each a process that listens on loopback only."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from bagwise import InputError, Project
from bagwise.indexing import cluster as module
from bagwise.indexing.recipe import encode_shared_files
from tests.processes import EAGER, bagwise_after, finish, start, wait_until
from tests.tiny import RowsRecipe, contents, draw

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder, card = folder, folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(card.read_text())["address"]

    def worker(self):
        return self._start("worker", self.address, "--no-nanny", "--nthreads", 1)

    def _start(self, role, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        env = {"DASK_TEMPORARY_DIRECTORY": self._folder}
        process = start(role, *arguments, *LOOPBACK, program=(sys.executable, "-m", "dask"), env=env, **quiet)
        self.enter_context(process)
        self.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as started:
        yield started


def test_two_workers_give_a_local_runs_vectors_although_one_is_killed(scans, indexed_scans, cluster):
    shutil.rmtree(scans / ".bagwise")
    workspace, (victim, _) = Project.open(scans).workspace, (cluster.worker(), cluster.worker())
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2)
        process = start("index", scans, "--scheduler", cluster.address, program=EAGER)
        wait_until(lambda: workspace.cache.vector_store(workspace.recipe.key).rows, process)
        assert all(client.processing().values())
    victim.kill()
    assert finish(process)[0] == "Images indexed: 20\n"
    assert contents(workspace.collection) == contents(Project.open(indexed_scans).workspace.collection)


def test_it_says_that_it_waits_for_workers_and_when_one_cannot_see_the_folder(tmp_path, cluster):
    draw(folder := tmp_path / "images", 2)
    process = start("index", folder, "--project", tmp_path / "project", "--scheduler", cluster.address)
    assert "Waiting for workers" in process.stderr.readline()
    folder.rename(tmp_path / "not mounted")
    cluster.worker()
    assert f"cannot see {folder}" in finish(process, status=2)[1]


def test_a_scheduler_that_is_lost_ends_the_run_with_a_message(tmp_path, cluster):
    draw(folder := tmp_path / "images", 2)
    hasty = bagwise_after("import bagwise.indexing.cluster as cluster; cluster.PATIENCE = 2")
    process = start("index", folder, "--scheduler", cluster.address, program=hasty)
    assert "Waiting for workers" in process.stderr.readline()
    cluster.scheduler.kill()
    assert "Run again to resume" in finish(process, status=2)[1]


def test_an_address_with_no_scheduler(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            list(module.map_on_cluster(str, [1], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}"))


def test_a_worker_of_another_version_is_refused(tmp_path):
    with pytest.raises(InputError, match="another version"):
        encode_shared_files(RowsRecipe(), "older rows", str(tmp_path), draw(tmp_path, 1))
