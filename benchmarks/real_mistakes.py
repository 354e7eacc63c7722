"""How well `check` finds labels that people really got wrong, beside cleanlab on the same vectors.

    python benchmarks/real_mistakes.py WORK DATA [--only peers|answers]

DATA has images/, the right labels in tags.csv, and people's labels in claimed-*.csv, one per image. cleanlab
gets five-fold probabilities from logistic regression, and for each figure the best of three values of C.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from common import opened, print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, log_loss
from sklearn.model_selection import cross_val_predict

from bagwise.core.arrays import unit
from bagwise.formats.options import ReadOptions

ANSWERS, DRAWS = 20, 3


def labels(project, path):
    return {
        image: label
        for image, [label] in project.workspace.read_tags(ReadOptions(tags=str(path))).tag_sets.items()
    }


def figures(true, given, doubt, is_flagged, better):
    is_wrong, mended = true != given, np.where(is_flagged, better, given)
    return average_precision_score(is_wrong, doubt), f1_score(is_wrong, is_flagged), (mended == true).mean()


def by_cleanlab(vectors, true, given, c):
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    classes, numbers = np.unique(given, return_inverse=True)
    chances = cross_val_predict(
        LogisticRegression(C=c, max_iter=1000), vectors, numbers, method="predict_proba"
    )
    is_flagged = find_label_issues(numbers, chances, n_jobs=1)
    doubt = 1 - get_label_quality_scores(numbers, chances)
    return *figures(true, given, doubt, is_flagged, classes[chances.argmax(axis=1)]), is_flagged.sum()


def peers(project, truth, path):
    rows = list(project.check(tags=path).where(kind="wrong"))
    true, given = np.array([(truth[row.image], row.tag) for row in rows]).T
    doubt, is_flagged = np.array([row.probability for row in rows]), [row.flagged == "yes" for row in rows]
    ours = figures(true, given, doubt, is_flagged, [row.suggestion or row.tag for row in rows])
    collection = project.workspace.collection
    stored = collection.vectors[np.array([collection.position(row.image) for row in rows])]
    tries = np.array([by_cleanlab(unit(stored - stored.mean(axis=0)), true, given, c) for c in (1, 10, 100)])
    faults, counts = (true != given).sum(), tries[:, 3]
    cells = [
        f"{mine:.3f} / {theirs:.3f}" for mine, theirs in zip(ours, tries[:, :3].max(axis=0), strict=True)
    ]
    return [(*cells, f"{faults}: {doubt.sum():.0f} / {counts[abs(counts - faults).argmin()]:.0f}")]


def answers(project, truth, path):
    """The log loss of the unanswered labels' probabilities, before and after right answers to a few."""
    before = list(project.check(tags=path).where(kind="wrong"))
    nearest = sorted(before, key=lambda row: abs(row.probability - 0.5))[: 5 * ANSWERS]
    choices = {
        "the worst": [before[:ANSWERS]],
        "unclear ones": [random.Random(seed).sample(nearest, ANSWERS) for seed in range(DRAWS)],
    }

    def losses(chosen):
        numbers = []
        for row in chosen:
            is_wrong = row.tag != truth[row.image]
            numbers.append(project.answer(row, is_wrong, replacement=truth[row.image] if is_wrong else ""))
        after = {row.image: row.probability for row in project.check().where(kind="wrong")}
        for number in numbers:
            project.undo(number)
        project.check()
        rest = [row for row in before if row not in chosen]
        is_wrong = [row.tag != truth[row.image] for row in rest]
        doubts = [row.probability for row in rest], [after[row.image] for row in rest]
        return [log_loss(is_wrong, doubt) for doubt in doubts]

    return [(name, *np.mean(list(map(losses, draws)), axis=0).tolist()) for name, draws in choices.items()]


PARTS = {
    "peers": (peers, ("average precision", "F1 of the flags", "right once mended", "mistakes: counted")),
    "answers": (answers, ("answered", "log loss before", "after")),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    args = parser.parse_args()
    project = opened(args.data, args.work)
    truth, claimed = labels(project, args.data / "tags.csv"), sorted(args.data.glob("claimed-*.csv"))
    for measure, header in map(PARTS.get, args.only):
        rows = ((path.stem, *row) for path in claimed for row in measure(project, truth, path))
        print_table(("labels", *header), rows)


if __name__ == "__main__":
    main()
