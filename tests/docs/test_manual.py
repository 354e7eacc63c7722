"""The manual's examples run, and its links lead somewhere."""

import itertools
import logging
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from bagwise.cli import main
from bagwise.demo.port import build_port
from tests.docs.command_reference import contexts

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NOT_RUN = re.compile(r"^(demo|open|serve|reproduce)\b|--scheduler|--device|\b(FOLDER|DIR|DATA|FILE|PATH)\b")
"""Commands that are slow, never end, need other machines or hold a placeholder. Their options are checked."""


def examples(page):
    """("python", code) and ("command", the words after `bagwise`), in the page's order."""
    for language, text in FENCE.findall(page.read_text("utf-8")):
        if language == "python":
            yield "python", text
        elif language in ("sh", "console"):
            prompt = r"\$ " if language == "console" else ""
            lines = re.findall(
                rf"^{prompt}(?:\.venv/bin/)?bagwise (.*)", text.replace("\\\n", ""), re.MULTILINE
            )
            yield from (("command", shlex.split(line, comments=True)) for line in lines)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def readers_folder(scans, tmp_path, monkeypatch):
    """The working folder, with every file that the examples name."""
    build_port(tmp_path / "bagwise-demo", archived=16, new=6)
    for name in ("photos", "more-photos", "incoming", "archive"):
        shutil.copytree(scans, tmp_path / name)
    shutil.copy(scans / "tags.csv", tmp_path)
    for name in ("photo.jpg", "example.jpg"):
        Image.new("RGB", (20, 20), "teal").save(tmp_path / name)
    (tmp_path / "corpus.txt").write_text("sea lake pond\nmeadow forest jungle\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("bagwise"), "handlers", [])  # A command puts its own there.


@each([page for page in PAGES if any(examples(page))])
def test_the_examples_run(page, readers_folder):
    replies = itertools.cycle("ynn")
    names = {"input": lambda prompt: next(replies), "display": repr}
    for kind, example in examples(page):
        if kind == "python":
            exec(example, names)
        elif NOT_RUN.search(" ".join(example)):
            assert_options_exist(example)
        else:
            if (
                example[0] == "answer"
                and (file := Path(example[example.index("--from") + 1])).suffix == ".csv"
            ):
                fill_in_a_verdict(file)
            result = CliRunner().invoke(main, example, catch_exceptions=False)
            assert result.exit_code in ((0, 1) if "--max-flagged" in example else (0,)), result.output
    if page.name == "teach.md":  # The saved concept came back.
        with names["bagwise"].Project.open("photos") as project:
            taught = project.concept("cow").predict()
        unanswered = {image: p for image, p in taught.items() if 0 < p < 1}
        loaded = {image: names["probabilities"][image] for image in unanswered}
        assert unanswered and loaded == pytest.approx(unanswered, abs=0.005)
    if page.name == "paper-active.md":
        assert names["curves"].questions["mine"].tolist() == [[10] * 6] * 3
        assert names["mean"][0] == 0  # Both strategies start from the same bags.
        assert (names["region_scores"].shape, names["features"].shape) == ((6,), (2, 29))


def fill_in_a_verdict(path):
    """As the reader does in a spreadsheet, between two commands."""
    header, worst, *_ = path.read_text("utf-8").splitlines()
    path.write_text(f"{header},verdict\n{worst},no\n", "utf-8")


def assert_options_exist(words):
    typed = f"bagwise {' '.join(words)} "
    *_, context = (own for own in contexts() if typed.startswith(f"{own.command_path} "))
    known = {name for own in context.command.get_params(context) for name in own.opts + own.secondary_opts}
    assert context.parent and {word.split("=")[0] for word in words if word.startswith("--")} <= known


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield Path(os.path.normpath(page.parent / path)) if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), path


def test_the_readme_links_to_every_page():
    assert not set(ROOT.glob("docs/*.md")) - {path for path, _ in links(ROOT / "README.md")}
