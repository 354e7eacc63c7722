import csv
import logging

import pytest
from click.testing import CliRunner

from bagwise.cli import main
from bagwise.cli.terminal import table
from bagwise.core import progress
from bagwise.project.check import run as checker
from tests.processes import run
from tests.synthetic import World, write_rows


@pytest.fixture
def world(tmp_path):
    return World(tmp_path / "world")


@pytest.fixture
def bagwise(monkeypatch):
    """Runs a command in this process, and afterwards restores what commands set for a whole process."""
    log = logging.getLogger("bagwise")
    level = log.level
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(progress, "display", progress.display)
    monkeypatch.setenv("HF_HUB_DISABLE_PROGRESS_BARS", "1")

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    yield invoke
    log.setLevel(level)


def test_results_go_to_standard_output_and_notes_to_standard_error(world, bagwise):
    image, wrong, _ = world.spoil(0)
    world.save()
    result = bagwise("check", world.folder)
    header, first, *_, summary = result.stdout.splitlines()
    assert header.startswith("doubt") and first.split()[1:4] == ["wrong", image, wrong]
    assert summary.startswith("About ") and "1 wrong tag" in summary
    assert "\nRead " in result.stderr
    assert bagwise("check", world.folder, "--top", 0).stdout == summary + "\n"


def test_the_gate_counts_unanswered_flagged_findings(world, bagwise, tmp_path):
    world.spoil(0)
    world.save()
    out = tmp_path / "findings.csv"
    assert (
        "over --max-flagged 0"
        in bagwise("check", world.folder, "--max-flagged", 0, "--out", out, status=1).stderr
    )
    header, *rows = csv.reader(out.read_text("utf-8-sig").splitlines())
    doubted = [[*row, "no"] for row in rows if row[4] == "yes"]
    bagwise("check", world.folder, "--max-flagged", len(doubted))
    bagwise("check", world.folder, "--max-flagged", len(doubted) - 1, status=1)
    bagwise("answer", world.folder, "--from", write_rows(out, [[*header, "verdict"], *doubted]))
    bagwise("check", world.folder, "--max-flagged", 0)


def test_a_gate_that_could_judge_almost_nothing_does_not_pass(bagwise, tmp_path):
    world = World(tmp_path, noise=1e6)
    assert "teach these words" in bagwise("check", tmp_path).stdout
    assert "would pass anything" in bagwise("check", tmp_path, "--max-flagged", 999, status=2).stderr
    (world.folder / "tags.csv").unlink()
    assert "no tags to check" in bagwise("check", tmp_path, "--max-flagged", 999, status=2).stdout


def test_a_wrong_output_is_refused_before_the_work(world, bagwise, tmp_path, monkeypatch):
    new = World(tmp_path / "new", 5, seed=1)
    vocabulary = write_rows(tmp_path / "words.csv", [("code", "description"), ("cat", "a cat")])
    (tmp_path / "link.html").symlink_to(new.folder / "tags.csv")
    monkeypatch.setattr(checker, "TaggedCollection", None)
    monkeypatch.setattr(checker.Reference, "fitted", None)
    refused = [
        ("--out", new.folder / "tags.csv", "never changes"),
        ("--out", world.folder / "tags.csv", "never changes"),
        ("--out", vocabulary, "never changes"),
        ("--report", tmp_path / "link.html", "never changes"),
        ("--report", new.folder / "tags.csv", "End the name in .html"),
        ("--out", tmp_path / "findings.xlsx", "End the name in .csv"),
    ]
    for option, path, cause in refused:
        sources = "--reference", world.folder, "--vocabulary", vocabulary
        assert cause in bagwise("check", new.folder, *sources, option, path, status=2).stderr


def test_a_reference_cannot_be_both_given_and_forgotten(world, bagwise, tmp_path):
    assert (
        "not both"
        in bagwise("check", world.folder, "--reference", tmp_path, "--no-reference", status=2).stderr
    )


def test_ignore_is_remembered_and_said(world, bagwise):
    fewer = bagwise("check", world.folder, "--ignore", "c*", "--ignore", "dog").stdout
    again = bagwise("check", world.folder)
    assert again.stdout == fewer and "Remembered: " in again.stderr and "dog" in again.stderr
    assert bagwise("check", world.folder, "--ignore", "").stdout != fewer


def test_evaluate_prints_a_line_for_each_kind_of_fault(world, bagwise):
    lines = bagwise("evaluate", world.folder, "--share", 0.2).stdout.splitlines()
    planted = [int(line.split()[-4]) for line in lines[1:7]]
    assert lines[0].startswith("fault") and planted[:2] == planted[4:] == [40, 40] and min(planted) == 40


def test_two_processes_with_other_threads_write_the_same_files(scans, tmp_path):
    for threads in "14":
        env = {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads, "PYTHONHASHSEED": threads}
        out = "--out", tmp_path / f"{threads}.csv", "--report", tmp_path / f"{threads}.html"
        run("check", scans, *out, env=env)
    for suffix in ("csv", "html"):
        assert (tmp_path / f"1.{suffix}").read_bytes() == (tmp_path / f"4.{suffix}").read_bytes()


def test_columns_line_up_in_any_script_and_cannot_steer_the_terminal():
    rows = [("自転車", "1"), ("e\u0301te\u0301", "2"), ("\x1b[2J", "3")]
    expected = ["word     n", "自転車   1", "e\u0301te\u0301      2", "\\x1b[2J  3"]
    assert table(("word", "n"), rows).splitlines() == expected


def test_a_baseline_lets_the_gate_fail_on_new_findings_alone(world, bagwise, tmp_path):
    world.spoil(0)
    world.check(out=(baseline := tmp_path / "baseline.csv"))
    gate = "check", world.folder, "--baseline", baseline, "--max-flagged", 0, "--only", "wrong"
    assert "since the baseline: 0" in bagwise(*gate).stdout
    image, _, _ = world.spoil(1)
    world.save()
    result = bagwise(*gate, status=1)
    assert "Newly flagged findings: 1," in result.stderr
    assert image in result.stdout and world.names[0] not in result.stdout


def test_with_nothing_flagged_the_most_doubtful_are_listed(world, bagwise):
    lines = bagwise("check", world.folder, "--only", "Wrong").stdout.splitlines()
    assert lines[0] == "The most doubtful, though not flagged:" and len(lines) == 9
    assert lines[-1].endswith("No wrong tag is flagged.")
    assert "Choose from" in bagwise("check", world.folder, "--only", "wrongg", status=2).stderr


def test_shifted_rows_are_named_as_the_files_fault(world, bagwise):
    tags = list(world.tags.values())
    world.tags = dict(zip(world.names, tags[-1:] + tags[:-1], strict=True))
    world.save()
    result = bagwise("check", world.folder, status=2)
    assert "tags.csv: The rows seem shifted by 1 row" in result.stderr
    assert "0-001.jpg has those of 0-000.jpg" in result.stderr and "teach" not in result.stdout
