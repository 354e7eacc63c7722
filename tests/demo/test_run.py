import re
from types import SimpleNamespace

from click.testing import CliRunner

from bagwise.cli import main
from bagwise.core.findings import Consignment, Finding
from bagwise.demo.faults import Fault, Score
from bagwise.demo.port import Port
from bagwise.demo.run import Demo


def test_the_command_finds_planted_faults_with_the_real_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, again = (CliRunner().invoke(main, ["--quiet", "demo", "--scans", "80"]) for _ in range(2))
    assert first.exit_code == 0, first.output
    found = int(re.search(r"Found (\d) of 6 planted faults", first.stdout)[1])
    assert 0 < found == 6 - first.stdout.count("Missed:")
    assert "bagwise open" in first.stdout
    assert "Marked to open: " in first.stdout
    assert len((tmp_path / "bagwise-demo" / "consignments.csv").read_text("utf-8").splitlines()) == 1 + 20
    assert again.stdout == first.stdout


def test_the_verdict_owns_up_to_misses_false_alarms_and_help(tmp_path):
    faults = [Fault("a.jpg", "8712.00"), Fault("b.jpg", "9302.00", "9503.00"), Fault("c.jpg", "0803.90")]
    alarm = Finding("wrong", "d.jpg", "9202.90", 0.8, "yes")
    lines = [Consignment(name, 0.9, name in "ad", "", (f"{name}.jpg",)) for name in "abcde"]
    demo = Demo(
        port=Port(archive=tmp_path, today=tmp_path, vocabulary=tmp_path, faults=faults),
        findings=SimpleNamespace(consignments=lines),
        report=tmp_path,
        score=Score(found=faults[:1], missed=faults[1:], false_alarms=(alarm,)),
        answered=True,
    )
    assert demo.verdict().splitlines() == [
        "Found 1 of 3 planted faults, with 1 false alarm.",
        "  Missed: b.jpg, pistols declared as teddy bears (the archive has none)",
        "  Missed: c.jpg, bananas not declared",
        "  False alarm: d.jpg, wrong guitars",
        "Marked to open: 1 of 3 faulty containers, and 1 of 2 honest ones.",
        "Your answers were applied, so this count is not bagwise's alone.",
    ]
