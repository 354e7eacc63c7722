"""How well COALS agrees with people's ratings of word pairs.

    python benchmarks/coals.py CORPUS RATINGS

RATINGS is a folder of tab-separated files, such as WordSim-353, with the columns word1, word2 and score.
"""

import csv
import sys
from pathlib import Path

from common import print_table
from scipy.stats import spearmanr

from bagwise.words.coals import coals_distances


def main(corpus: Path, folder: Path) -> None:
    ratings = {
        path.stem: list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))
        for path in sorted(folder.glob("*.tsv"))
    }
    words = sorted(
        {pair[side] for pairs in ratings.values() for pair in pairs for side in ("word1", "word2")}
    )
    row = {word: position for position, word in enumerate(words)}
    distances = coals_distances(corpus, words)
    rows = []
    for name, pairs in ratings.items():
        likeness = [-distances[row[pair["word1"]], row[pair["word2"]]] for pair in pairs]
        rows.append(
            (name, len(pairs), spearmanr(likeness, [float(pair["score"]) for pair in pairs]).statistic)
        )
    print_table(("Ratings", "Pairs", "Spearman's ρ"), rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
