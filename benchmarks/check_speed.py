"""The speed of `check`, of indexing again and of starting, each beside its peer in the same run.

    python benchmarks/check_speed.py WORK DATA

DATA is a folder with images/ and tags.csv; its index is kept in WORK. The peer needs `pip install cleanlab`.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
from common import command, opened, print_table, python, timed
from PIL import Image, ImageOps

import bagwise
from bagwise.core.arrays import unit
from bagwise.indexing.default import DefaultRecipe
from bagwise.indexing.recipe import encode_files

CLEANLAB = """
import sys, numpy as np
from cleanlab.multilabel_classification.filter import find_label_issues
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
saved = np.load(sys.argv[1])
model = OneVsRestClassifier(LogisticRegression(C=30), n_jobs=-1)
probabilities = cross_val_predict(model, saved["vectors"], saved["tags"], cv=KFold(5), method="predict_proba")
find_label_issues([np.flatnonzero(row).tolist() for row in saved["tags"]], probabilities)
"""


def median(run, repeat):
    return sorted(run().seconds for _ in range(repeat))[repeat // 2]


def whole_check(project, scratch):
    tagged, workspace = project.checker.tagged(), project.workspace
    vectors, tags = tagged.collection.vectors[:], tagged.claims.matrix.toarray().astype(int)
    np.savez(scratch / "peer.npz", vectors=unit(vectors - vectors.mean(axis=0)), tags=tags)
    ours = median(
        lambda: command("check", workspace.folder, "--project", workspace.home, "--out", scratch / "f.csv"), 3
    )
    theirs = python("-W", "ignore", "-c", CLEANLAB, scratch / "peer.npz").seconds
    return "`check`, whole process", ours, "cleanlab with 5-fold logistic regression", theirs, theirs / ours


def index_again(project, scratch):
    first, *later = (
        command("index", project.workspace.folder, "--project", scratch / "index") for _ in range(4)
    )
    again = sorted(run.seconds for run in later)[1]
    return "`index` with nothing changed", again, "the first `index`", first.seconds, first.seconds / again


def one_new_image(project, scratch):
    """Mirrored images stand in for new ones. Each is the only image of its folder."""
    workspace, folder = project.workspace, scratch / "new"
    folder.mkdir()
    new, checks, encodings = bagwise.Project.open(folder), [], []
    for name in workspace.names[:22]:
        ImageOps.mirror(Image.open(workspace.folder / name)).save(folder / "new.jpg")
        with (folder / "tags.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [("image", "tags"), ("new.jpg", ";".join(workspace.tagging.tag_sets[name]))]
            )
        checks.append(
            timed(lambda: new.check(reference=workspace.folder, reference_project=workspace.home).worst())
        )
        encodings.append(timed(lambda: encode_files(DefaultRecipe(), folder, ["new.jpg"])))
    ours, theirs = float(np.median(checks[1:])), float(np.median(encodings[1:]))
    return "one new image against the reference", ours, "encoding that image", theirs, theirs / ours


def help_text(project, scratch):
    ours, theirs = median(lambda: command("--help"), 21), median(lambda: python("-c", "import numpy"), 21)
    return "`bagwise --help`", ours, "importing NumPy", theirs, theirs / ours


def main():
    parts = {"check": whole_check, "again": index_again, "new": one_new_image, "help": help_text}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    args = parser.parse_args()
    project = opened(args.data, args.work)
    project.check()
    with tempfile.TemporaryDirectory() as scratch:
        rows = (parts[part](project, Path(scratch)) for part in args.only)
        print_table(("work", "seconds", "against", "its seconds", "its time / ours"), rows)


if __name__ == "__main__":
    main()
