"""Disks that are full, read-only or unplugged."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from bagwise import InputError, Project
from tests.processes import BAGWISE, limited, python, run
from tests.tiny import contents, draw, noise, read_tags

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these faults are made with POSIX tools")


def usable(*prefix):
    if not shutil.which(prefix[0]) or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip(f"{prefix[0]} cannot be used here")
    return prefix


@contextmanager
def read_only(folder):
    """Yields a program that cannot write there. Root could, so it gives up the right to ignore modes."""
    prefix = usable("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield (*prefix, *BAGWISE)
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def verdicts(path, image, count=1):
    rows = "".join(f"missing,{image},word {number},yes\n" for number in range(count))
    path.write_text(f"finding,image,tag,verdict\n{rows}")
    return path


def test_indexing_onto_a_full_disk_says_so_and_loses_nothing(scans):
    project = Project.open(scans)
    project.tag("DEMU0000000.jpg", "crates")
    before = contents(project.workspace.collection)
    noise(0).save(scans / "new.png")
    [regions] = scans.glob(".bagwise/cache/*/regions.bin")
    _, errors = run("index", scans, program=limited(FSIZE=regions.stat().st_size + 100), status=2)
    assert "cannot be written" in errors and "Free some disk space" in errors
    assert project.index() == 21
    assert before.items() <= contents(project.workspace.collection).items()
    assert [answer.word for answer in project.workspace.answer_log.answers()] == ["crates"]


def test_answers_that_do_not_fit_are_refused_whole(tmp_path):
    draw(folder := tmp_path / "images", 2)
    Project.open(folder).tag("00.png", "first")
    many = verdicts(tmp_path / "many.csv", "01.png", 2000)
    out, errors = run("answer", folder, "--from", many, program=limited(FSIZE=50_000), status=2)
    assert not out and "project.sqlite cannot be written" in errors
    assert [answer.word for answer in Project.open(folder).workspace.answer_log.answers()] == ["first"]
    assert Project.open(folder).answer_from(many) == 2000


def test_an_export_that_does_not_fit_leaves_the_last_one(tmp_path):
    draw(folder := tmp_path / "images", 30)
    run("export", folder, "--out", out := tmp_path / "out.csv")
    last = out.read_text()
    Project.open(folder).tag("00.png", "crates")
    assert "cannot be written" in run("export", folder, "--out", out, program=limited(FSIZE=200), status=2)[1]
    assert out.read_text() == last
    assert sorted(path.name for path in tmp_path.iterdir()) == ["images", "out.csv"]


def test_answers_can_be_saved_from_a_disk_that_is_really_full(tmp_path):
    draw(folder := tmp_path / "images", 2)
    (disk := tmp_path / "disk").mkdir()
    private_mounts = usable("unshare", "--map-root-user", "--mount")
    usable(*private_mounts, "sh", "-c", f"mount -t tmpfs tmpfs '{disk}'")
    code = """
        import contextlib, pathlib, shutil, subprocess, sys, bagwise
        folder, disk, out = map(pathlib.Path, sys.argv[1:])
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], check=True)
        bagwise.Project.open(folder, disk).tag("00.png", "first")
        shutil.rmtree(disk / "cache")
        with contextlib.suppress(OSError):
            (disk / "filler").write_bytes(bytes(2**21))
        project = bagwise.Project.open(folder, disk)
        try:
            project.tag("00.png", "refused")
        except bagwise.BagwiseError as error:
            print(error)
        project.export(out)
        (disk / "filler").unlink()
        project.tag("00.png", "second")
        print(*project.workspace.corrections().tag_sets["00.png"])
    """
    out, _ = run(folder, disk, tmp_path / "out.csv", program=(*private_mounts, *python(code)))
    assert "disk is full" in out and out.endswith("cat dog first second\n")
    assert read_tags(tmp_path / "out.csv")["00.png"] == "cat;dog;first"


def test_a_read_only_folder_needs_a_project_elsewhere(tmp_path):
    draw(folder := tmp_path / "images", 2)
    export = ("export", folder, "--out", tmp_path / "out.csv")
    with read_only(folder) as bagwise:
        assert "--project DIR" in run(*export, program=bagwise, status=2)[1]
        run(*export, "--project", tmp_path / "project", program=bagwise)
    assert len(read_tags(tmp_path / "out.csv")) == 2


def test_a_read_only_project_can_be_checked_but_not_answered(scans, tmp_path):
    with read_only(scans) as bagwise:
        assert " tags " in run("check", scans, program=bagwise)[0]
        answers = verdicts(tmp_path / "verdicts.csv", "DEMU0000000.jpg")
        assert "cannot be written" in run("answer", scans, "--from", answers, program=bagwise, status=2)[1]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_erases_nothing(scans, tmp_path, mount_point_stays, no_encoding):
    home, tags = (shutil.move(scans / name, tmp_path) for name in (".bagwise", "tags.csv"))
    project = Project.open(scans, home)
    project.tag("DEMU0000000.jpg", "crates")
    project.export(out := tmp_path / "out.csv", tags=tags)
    exported = out.read_bytes()

    away = scans.rename(tmp_path / "away")
    if mount_point_stays:
        scans.mkdir()
    for command in (Project.index, Project.check, lambda project: project.export(out)):
        with pytest.raises(InputError, match="plug that in"):
            command(Project.open(scans, home))
    assert out.read_bytes() == exported

    away.replace(scans)
    assert Project.open(scans, home).index() == 20
    assert Project.open(scans, home).export(out).added == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a device that is always full")
def test_a_full_standard_output_gets_a_message(scans):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert "No space left" in run("index", scans, stdout=full, status=2)[1]
