import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from bagwise import Project
from bagwise.cli import main
from bagwise.core.answers import Answer
from bagwise.formats.answers import read_answers
from tests.formats.folders import coco, make, picture
from tests.synthetic import World

BOX = [1, 1, 9, 9]


def export(folder, *arguments):
    return CliRunner().invoke(main, ["export", str(folder), *map(str, arguments)])


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def test_ordinary_files_give_the_expected_tags(public_data, tmp_path):
    cases = sorted((public_data / "ordinary-files" / "tags").iterdir())
    assert cases
    for case in cases:
        ignore = shutil.ignore_patterns("expected*.csv")
        folder = Path(shutil.copytree(case, tmp_path / case.name, ignore=ignore))
        folder.chmod(0o700)
        vocabulary = ["--vocabulary", folder / "dict.csv"] if (folder / "dict.csv").exists() else []
        result = export(folder, "--format", "csv", "--out", tmp_path / "out.csv", "--overwrite", *vocabulary)
        assert result.exit_code == 0, result.output
        assert rows(tmp_path / "out.csv") == rows(case / "expected.csv"), case.name


@pytest.fixture
def answered(tmp_path):
    objects = {"a.jpg": [("cats", BOX), ("dog", BOX), ("hen", BOX)], "b.jpg": [("cat", BOX)]}
    folder = make(tmp_path / "images", "a.jpg", {"x.json": coco(objects)})
    (folder / "b.jpg").write_bytes(picture()[:-20] + b"\x01" + picture()[-19:])
    with Project.open(folder) as project:
        first, second = ({"image": name, "picture": own} for name, own in project.workspace.hashes.items())
        answers = [
            Answer(about="merge", yes=True, word="cats", replacement="cat"),
            Answer(about="tag", yes=False, word="dog", replacement="fox", claimed=True, **first),
            Answer(about="tag", yes=True, word="fox", **first),
            Answer(about="tag", yes=False, word="hen", claimed=True, **first),
            Answer(about="tag", yes=True, word="owl", **first),
            Answer(about="exclude", yes=True, **second),
        ]
        project.workspace.answer_log.add(answers)
    return folder, answers


def test_answers_relabel_boxes_and_the_changes_are_counted(answered, tmp_path):
    arguments = answered[0], "--format", "coco", "--out", tmp_path / "out.json"
    result = export(*arguments)
    assert "(0 added" in result.stdout and "1 image left out" in result.stdout  # Its owl has no box.
    assert rows(tmp_path / "out.to-annotate.csv")[1] == ["a.jpg", "owl"]
    Project.open(answered[0]).tag("a.jpg", "owl", False)
    assert "3 tags changed (0 added, 1 removed, 2 replaced), 1 image excluded" in export(*arguments).stdout
    assert not (tmp_path / "out.to-annotate.csv").exists()
    document = json.loads((tmp_path / "out.json").read_text())
    names = {category["id"]: category["name"] for category in document["categories"]}
    assert [names[own["category_id"]] for own in document["annotations"]] == ["cat", "fox"]


def test_suggestions_above_a_probability_are_exported_as_predictions(tmp_path):
    world = World(tmp_path / "world", 100)
    first, second = world.names[:2]
    dropped = {name: world.tags[name].pop() for name in (first, second)}
    found = world.check().where(kind="missing", image=first).worst(1)[0]
    world.project.tag(second, dropped[second], False)

    def predicted(above):
        result = export(
            world.folder, "--format", "jsonl", "--out", tmp_path / "out.jsonl", "--accept-above", above
        )
        assert result.exit_code == 0, result.output
        records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
        return {own["image"]: own for own in records}

    records = predicted(found.probability / 2)
    assert records[first]["tags"] == world.tags[first] and dropped[first] in str(records[first]["predicted"])
    assert dropped[second] not in str(records[second])
    assert dropped[first] not in str(predicted(1)[first])


def test_the_answers_are_exported_whole(answered, tmp_path):
    folder, answers = answered
    assert "6 answers" in export(folder, "--format", "answers", "--out", tmp_path / "answers.txt").stdout
    assert set(read_answers(tmp_path / "answers.txt")) == set(answers)


def test_an_export_inside_the_folder_does_not_become_a_rival_source(answered):
    for _ in range(2):
        assert export(answered[0], "--out", answered[0] / "fixed.csv").exit_code == 0
    assert rows(answered[0] / "fixed.csv") == [["image", "tags"], ["a.jpg", "cat;fox;owl"]]


def test_neither_the_source_nor_the_projects_state_is_written_over(answered):
    folder, _ = answered
    for path in [folder / "x.json", *filter(Path.is_file, (folder / ".bagwise").glob("*.sqlite*"))]:
        for format in ("csv", "answers"):
            assert export(folder, "--format", format, "--out", path).exit_code == 2
    assert "4 tags changed" in export(folder, "--out", folder / ".bagwise" / "mine.csv").stdout
