"""A program that does little but write to a project. It prints a line for each step that has been done."""

import logging
import sys
from itertools import count
from pathlib import Path

import bagwise.project.index
from bagwise import Finding, Project
from tests.tiny import RowsRecipe


class Announcing(RowsRecipe):
    def encode(self, images):
        sys.stdout.write("encoded\n")
        return super().encode(images)


def index(project):
    bagwise.project.index.SECONDS_PER_COMMIT = 0
    project.workspace.represented(Announcing())
    sys.stdin.read()


def answer(project, prefix="word", steps=None):
    """Each action is two answers: the replacement of a tag."""
    for step in range(int(steps)) if steps else count():
        finding = Finding("wrong", "00.png", f"old {prefix} {step}", 1, "yes")
        project.answer(finding, True, replacement=f"{prefix} {step}")
        print(step)


def export(project, out):
    for step in count():
        project.export(Path(out, "tags.csv"))
        project.export(Path(out, "answers.jsonl"), format="answers")
        print(step)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    logging.basicConfig(level=logging.INFO)
    work, folder, *arguments = sys.argv[1:]
    globals()[work](Project.open(folder), *arguments)
