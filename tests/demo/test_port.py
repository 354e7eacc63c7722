import csv

import pytest

from bagwise import InputError
from bagwise.demo.goods import GOODS
from bagwise.demo.port import NEW_TODAY, build_port


def rows(folder):
    return list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_scan_has_a_manifest_and_the_archive_lacks_the_new_kinds(tmp_path):
    port = build_port(tmp_path, archived=20, new=10)
    for folder in (port.archive, port.today):
        assert {row["container"] for row in rows(folder)} == {path.stem for path in folder.glob("*.jpg")}
    archived = {row["description"] for row in rows(port.archive)}
    assert {kind.description for kind in GOODS} - archived == set(NEW_TODAY)
    declared = {(f"{row['container']}.jpg", row["hs_code"]): int(row["quantity"]) for row in rows(port.today)}
    assert len(port.faults) == 3
    for fault in port.faults:
        assert declared.get(fault[:2]) == (fault.quantity if fault.is_amount else None)


def test_a_second_run_draws_the_same_files_and_keeps_others(tmp_path):
    build_port(tmp_path / "demo", archived=2, new=2)
    (tmp_path / "demo" / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    build_port(tmp_path / "demo", archived=2, new=2)
    assert contents(tmp_path) == before


def test_a_folder_that_is_not_a_demo_is_left_alone(tmp_path):
    (tmp_path / "vocabulary.csv").write_text("mine")
    with pytest.raises(InputError, match="not a demo"):
        build_port(tmp_path)
    assert contents(tmp_path) == {tmp_path / "vocabulary.csv": b"mine"}


def test_a_folder_that_cannot_be_made_gets_a_message(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="cannot be written"):
        build_port(tmp_path / "file" / "demo")
