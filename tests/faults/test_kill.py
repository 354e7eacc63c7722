"""kill -9 at 50 seeded moments, in processes that spend most of their time writing; and Ctrl-C."""

import os
import random
import shutil
import signal
import time

import pytest

from bagwise import Project
from tests.processes import EAGER, finish, run, start, wait_until
from tests.tiny import RowsRecipe, contents, draw


def kill_at(seed, process, *, steps):
    """Some milliseconds after one of its first `steps`. Returns how many steps it had announced."""
    chance = random.Random(seed)
    for _ in range(awaited := chance.randint(1, steps)):
        assert process.stdout.readline(), process.stderr.read()
    time.sleep(chance.uniform(0, 0.01))
    assert process.poll() is None
    process.kill()
    return awaited + len(process.stdout.readlines())


@pytest.mark.parametrize("seed", range(20))
def test_killed_indexing_resumes_to_an_undisturbed_runs_result(tmp_path, busy, seed, caplog):
    draw(folder := tmp_path / "images", 40)
    kill_at(seed, busy("index", folder), steps=30)
    resumed = Project.open(folder).workspace.represented(RowsRecipe())
    undisturbed = Project.open(folder, tmp_path / "other").workspace.represented(RowsRecipe())
    assert contents(resumed) == contents(undisturbed)
    assert len(resumed.store.vectors) == 40
    assert "damaged" not in caplog.text


@pytest.mark.parametrize("seed", range(20, 40))
def test_killed_answering_keeps_each_acknowledged_action_and_no_half_of_one(tmp_path, busy, seed):
    draw(tmp_path, 2)
    acknowledged = kill_at(seed, busy("answer", tmp_path), steps=20)
    project = Project.open(tmp_path)
    words = [answer.word for answer in project.workspace.answer_log.answers()]
    assert len(words) in (2 * acknowledged, 2 * acknowledged + 2)
    assert words == [f"{old}word {step}" for step in range(len(words) // 2) for old in ("old ", "")]
    project.tag("01.png", "later")
    assert "later" in project.workspace.corrections().tag_sets["01.png"]


@pytest.mark.parametrize("seed", range(40, 50))
def test_a_killed_export_leaves_whole_files(tmp_path, busy, seed):
    names = draw(folder := tmp_path / "images", 40)
    (project := Project.open(folder)).tag(names[3], "dog", False)
    kill_at(seed, busy("export", folder, tmp_path / "out"), steps=5)
    for name, format in (("tags.csv", "csv"), ("answers.jsonl", "answers")):
        project.export(tmp_path / name, format=format)
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_the_real_index_survives_a_kill_and_ctrl_c(scans, indexed_scans):
    shutil.rmtree(scans / ".bagwise")
    for path in sorted(scans.glob("*.jpg"))[14:]:
        path.unlink()
    workspace = Project.open(scans).workspace

    def stored():
        return len(workspace.cache.vector_store(workspace.recipe.key).rows)

    with start("index", scans, "--workers", 1, program=EAGER) as process:
        wait_until(stored, process)
        process.kill()
    if os.name == "posix":
        before, process = stored(), start("index", scans, "--workers", 1, program=EAGER)
        wait_until(lambda: stored() > before, process)
        process.send_signal(signal.SIGINT)
        assert "Stopped" in finish(process, status=130)[1]
    assert stored() < 14
    assert run("index", scans)[0] == "Images indexed: 14\n"
    assert stored() == len(workspace.collection.store.vectors) == 14
    # That index was made in other company and by other threads, on which no vector may depend.
    undisturbed = contents(Project.open(indexed_scans).workspace.collection)
    assert contents(workspace.collection).items() <= undisturbed.items()
