"""The time of every command, as a whole process, and of the same work as a Python call in a warm process.

    python benchmarks/commands.py WORK DATA...

Each DATA is a folder with images/ and tags.csv. Its index is kept in WORK, and copied before it is answered.
"""

import argparse
import csv
import shutil
import tempfile
from pathlib import Path

from common import command, opened, print_table, timed

import bagwise


def measure(data, work, scratch):
    workspace = opened(data, work).workspace
    name = workspace.collection.names[0]
    folder, home = workspace.folder, shutil.copytree(workspace.home, scratch / "project")
    project = bagwise.Project.open(folder, home)
    findings = project.check()
    with (scratch / "verdicts.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [(*bagwise.Finding._fields, "verdict"), *((*row, "no") for row in findings.worst(20))]
        )
    project.search("a dog")
    works = {
        "index, nothing new": (["index"], project.index),
        "check": (["check"], project.check),
        "check, with findings file and report": (
            ["check", "--out", scratch / "f.csv", "--report", scratch / "r.html"],
            lambda: ((found := project.check()).to_csv(scratch / "f.csv"), found.to_html(scratch / "r.html")),
        ),
        "evaluate": (["evaluate"], None),
        "search by phrase": (["search", "a dog"], lambda: project.search("a dog")),
        "search by image": (["search", name], lambda: project.search(name)),
        "answer 20 from a file": (
            ["answer", "--from", scratch / "verdicts.csv"],
            lambda: project.answer_from(scratch / "verdicts.csv"),
        ),
        "export": (["export", "--out", scratch / "t.csv"], lambda: project.export(scratch / "t.csv")),
    }
    times = {
        label: (command(verb, folder, *rest, "--project", home).seconds, timed(call) if call else "")
        for label, ((verb, *rest), call) in works.items()
    }
    concept = project.concept("dog")
    concept.locate(name)
    calls = {
        "answer a finding": lambda: project.answer(findings.worst(1)[0], False),
        "answer a question and ask five more": lambda: (
            concept.answer(concept.ask(1)[0], False),
            concept.ask(5),
        ),
        "predict": concept.predict,
        "locate, in a new image": lambda: concept.locate(workspace.collection.names[1]),
    }
    return times | {label: ("", timed(call)) for label, call in calls.items()}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data", nargs="+")
    args, results = parser.parse_args(), []
    for data in args.data:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(measure(data, args.work, Path(scratch)))
    header = [f"{Path(data).name}, {how}" for data in args.data for how in ("command", "Python")]
    print_table(
        ("seconds", *header),
        [(label, *(time for times in results for time in times[label])) for label in results[0]],
    )


if __name__ == "__main__":
    main()
