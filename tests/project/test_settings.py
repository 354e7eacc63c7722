"""Remembered options are named on each run, and each can be forgotten."""

import pytest
from click.testing import CliRunner

from bagwise import InputError, Project
from bagwise.cli import main
from tests.synthetic import World
from tests.tiny import draw, read_tags


def export(folder, *options):
    arguments = ["export", folder, "--out", folder.parent / "out.csv", *options]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.output, read_tags(folder.parent / "out.csv")["00.png"]


def test_a_format_that_hides_the_source_is_named_until_it_is_forgotten(tmp_path):
    draw(folder := tmp_path / "photos", 1)
    assert "Remembered" not in export(folder, "--tags-format", "none")[0]
    output, tags = export(folder)
    assert "Remembered: --tags-format none. --forget NAME" in output and not tags
    output, tags = export(folder, "--forget", "tags-format")
    assert "Remembered" not in output and tags == "cat;dog"


def test_a_vocabulary_that_is_gone_is_named_and_stops_nothing(tmp_path):
    draw(folder := tmp_path / "photos", 1)
    (words := tmp_path / "words.csv").write_text("code,description\ncat,a small cat\n")
    export(folder, "--vocabulary", words)
    words.unlink()
    output, tags = export(folder)
    assert f"{words} is gone" in output and tags == "cat;dog"
    with pytest.raises(InputError, match="no such file"):
        Project.open(folder).export(tmp_path / "out.csv", vocabulary=words)


def test_each_option_is_listed_and_forgotten_by_its_name(tmp_path):
    archive, new = World(tmp_path / "archive", 60), World(tmp_path / "new", 3, seed=1)
    other = archive.folder.parent / "other.csv"
    other.write_text((archive.folder / "tags.csv").read_text())
    findings = new.check(
        ignore=["boat", "a *"], separator=";", reference=archive.folder, reference_tags=other
    )
    project = new.project

    def names():
        return [option.name for option in project.remembered()]

    assert names() == ["separator", "reference", "reference-tags", "ignore", "ignore", "vectors"]
    assert str(project.remembered()[4]) == "--ignore 'a *'"
    assert [option.name for option in archive.project.remembered()] == ["vectors"]
    findings.to_html(tmp_path / "report.html")
    assert "--ignore boat" in (tmp_path / "report.html").read_text()
    project.forget("--ignore", "reference")
    assert names() == ["separator", "vectors"]
    project.forget("all")
    assert names() == []
    with pytest.raises(InputError, match="Choose from: tags, vocabulary"):
        project.forget("colour")


def test_untagged_images_lend_the_reference_their_vocabulary(tmp_path):
    archive, new = World(tmp_path / "archive", 60), World(tmp_path / "new", 3, seed=1)
    (new.folder / "tags.csv").unlink()
    (words := tmp_path / "words.csv").write_text("code,description\nboat,a small ship\n")
    findings = new.project.check(reference=archive.folder, vocabulary=words)
    assert findings.describe("boat") == "a small ship"
