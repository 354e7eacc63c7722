"""The caption check: its quality and its speed beside SigLIP's cosine, and the fitting of its weights.

    python benchmarks/captions.py quality WORK DATA [--images 500]
    python benchmarks/captions.py speed WORK DATA [--images 500]
    python benchmarks/captions.py fit WORK DATA --source "what DATA is" [--without FOLDER]

DATA is a folder with images/ and a captions.csv of `image,caption`, with several captions for each image. Its
index is kept in WORK. Faults are planted: a word becomes one that none of the image's captions uses, and that
is near it in meaning and in use, but no paraphrase. `quality` also reads a grades.csv
of `image,caption` and a column for each grader, if DATA has one. `fit` leaves out the images that FOLDER also
holds, and rewrites checking/captions/priors.json.
"""

import argparse
import csv
import json
import os
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import numpy as np
from common import command, print_table
from scipy.optimize import minimize
from scipy.special import logit
from scipy.stats import kendalltau
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.preprocessing import normalize

import bagwise
from bagwise.checking.captions.inputs import FILE, weighed
from bagwise.checking.captions.phrases import try_edits
from bagwise.checking.captions.rivals import Rivalry
from bagwise.checking.captions.whole import Feedback, draw_decoys
from bagwise.checking.duplicates import NeighbourGraph
from bagwise.core.sparse import TagMatrix
from bagwise.encoders import loaded
from bagwise.encoders.models import user_cache
from bagwise.project.check.captions import as_arrays, parse
from bagwise.project.texts import meaning_vectors, prompt_vectors

SIZES = (800, 400, 120, 40, 40, *[15] * 4, *[5] * 12)
"""Of the collections that the weights are fitted on, since they must serve small ones too."""
FITTING_SHARE = 0.5
SYNONYM = 0.72
"""A word this near in meaning to one of the image's own would be no fault."""
PARAPHRASE = 0.15
"""Nor would one that other writers use in its stead for this share of its photos, as "child" for "girl"."""
LEAST_MEANING, LEAST_USE = 0.35, 0.35
"""A slip is near the right word in meaning, and stands among the same words."""
RAREST = 1 / 800
"""Words in a smaller share of the captions have too few uses to tell that."""


class Planter:
    def __init__(self, data):
        with Path(data, "captions.csv").open(encoding="utf-8-sig") as file:
            pairs = [(row["image"], row["caption"]) for row in csv.DictReader(file)]
        self.captions, uses = defaultdict(list), Counter()
        for caption in parse(pairs):
            words = [word for passage in caption.passages for word in passage]
            self.captions[caption.image].append([word.key for word in words])
            uses.update(word.key for word in words if word.is_visible)
        self.common = [word for word, count in uses.items() if count > RAREST * len(pairs)]
        self.numbers = {word: number for number, word in enumerate(self.common)}
        meanings = meaning_vectors(self.common)
        self.likeness, use = meanings @ meanings.T, self._likeness_in_use()
        is_slip = (self.likeness > LEAST_MEANING) & (use > LEAST_USE) & (self._paraphrases() < PARAPHRASE)
        # The nearer and the commoner a word, the likelier it is to slip in.
        self.slips = is_slip * (self.likeness * use) ** 2 * np.sqrt([uses[word] for word in self.common])

    def plant(self, images, share, seed):
        """One caption for each image, and the place of its planted word or -1."""
        rng, pairs, places = random.Random(seed), [], []
        for image in images:
            words = list(random.Random(image).choice(self.captions[image]))
            places.append(self._spoil(words, image, rng) if rng.random() < share else -1)
            pairs.append((image, " ".join(words)))
        return pairs, np.array(places)

    def _spoil(self, words, image, rng):
        used = [number for caption in self.captions[image] for number in self._numbered(caption)]
        is_false = self.likeness[used].max(axis=0, initial=0) < SYNONYM
        for at in rng.sample(range(len(words)), len(words)):
            if (
                words[at] in self.numbers
                and (chances := self.slips[self.numbers[words[at]]] * is_false).any()
            ):
                [words[at]] = rng.choices(self.common, chances)
                return at
        return -1

    def _numbered(self, words):
        return {self.numbers[word] for word in words if word in self.numbers}

    def _likeness_in_use(self):
        """The Bhattacharyya overlap of the words on their left and on their right."""
        beside = [Counter() for _ in self.common]
        for words in chain.from_iterable(self.captions.values()):
            for left, word, right in zip(["", *words], words, [*words[1:], ""], strict=False):
                if word in self.numbers:
                    beside[self.numbers[word]].update([f"{left} _", f"_ {right}"])
        roots = normalize(DictVectorizer().fit_transform(beside), "l1").sqrt()
        return (roots @ roots.T).toarray()

    def _paraphrases(self):
        """The share of a word's photos of which a caption without it has the other word."""
        together, photos = np.zeros((len(self.common),) * 2), np.zeros(len(self.common))
        for captions in self.captions.values():
            sets = list(map(self._numbered, captions))
            for word in set().union(*sets):
                photos[word] += 1
                together[word, list(set().union(*(own for own in sets if word not in own)))] += 1
        return together / photos[:, None]


def fit(project, planter, images, source):
    whole, collections, start = project.workspace.collection, [], 0
    for size in SIZES:
        names = sorted(images[start : (start := start + size)])
        collection = whole.without(set(whole.names) - set(names))
        collections.append((collection, NeighbourGraph.of(collection, TagMatrix((len(names), 0)))))

    def planted(share, seed):
        for collection, graph in collections:
            pairs, places = planter.plant(collection.names, share, f"{seed} {collection.names[0]}")
            yield as_arrays(parse(pairs), collection, graph), places

    weights = {"whole": fit_wholes(captions for captions, _ in planted(0, 0))}
    rivalries = [
        (Rivalry.of(own), places) for seed in range(3) for own, places in planted(FITTING_SHARE, seed)
    ]
    proposed = [(rivalry.evidence(rivalry.slots), rivalry, places) for rivalry, places in rivalries]
    weights["proposed"] = fit_edits(proposed)
    weights["tried"] = fit_edits(
        (tried(rivalry, weighed(features, weights["proposed"])), rivalry, places)
        for features, rivalry, places in proposed[: len(SIZES)]
    )
    rounded = {part: {name: float(f"{own[name]:.4g}") for name in own} for part, own in weights.items()}
    fitted_on = f"{source}: {sum(SIZES):,} images, with faults planted by benchmarks/captions.py"
    Path(str(FILE)).write_text(json.dumps({"fitted on": fitted_on, "weights": rounded}, indent=1) + "\n")


def tried(rivalry, proposed):
    """Every caption is known to be about its own image."""
    return try_edits(rivalry, rivalry.slots, proposed, np.full(len(rivalry.captions), -np.inf))


def fit_wholes(collections):
    """The log likelihood ratio of a caption with its own image against one with another."""
    rows, is_own = [], []
    for captions in collections:
        feedback = Feedback.of(captions)
        for own, pairs in enumerate([draw_decoys(captions), (np.arange(len(captions)), captions.image)]):
            features = feedback.compare(*pairs).features
            rows.append(np.column_stack(list(features.values())))
            is_own += [own] * len(rows[-1])
    spreads = np.vstack(rows).std(axis=0)
    model = LogisticRegression(C=0.3, class_weight="balanced", max_iter=1000).fit(
        np.vstack(rows) / spreads, is_own
    )
    return dict(zip(features, model.coef_[0] / spreads, strict=True)) | {"bias": model.intercept_[0]}


def fit_edits(cases):
    """Weights under which the edits sum to the likelihood ratio, and those of the planted word lead."""
    rows, owners, hits, count = [], [], [], 0
    for features, rivalry, places in cases:
        slots, rivals = rivalry.slots, rivalry.rivals.shape[1]
        caption = rivalry.captions.owners[slots.passage]
        rows.append(np.stack([values.ravel() for values in features.values()], axis=1))
        owners.append((count + caption).repeat(rivals))
        hits.append((slots.place == places[caption]).repeat(rivals))
        count += len(places)
    table, owner, hit = map(np.concatenate, (rows, owners, hits))
    centre, spreads = table.mean(axis=0, dtype=np.float64), table.std(axis=0, dtype=np.float64)
    table = np.column_stack([(table - centre) / spreads, np.ones(len(table))]).astype(np.float32)
    is_planted = np.bincount(owner, hit, count) > 0

    def loss(weights):
        odds = np.exp((table @ weights.astype(np.float32)).astype(np.float64) - 5)
        total, right = np.bincount(owner, odds, count), np.bincount(owner, odds * hit, count) + ~is_planted
        slopes = odds / (1 + total[owner]) - odds * hit / right[owner]
        value = np.log1p(total).sum() - np.log(right).sum() + weights @ weights / 2
        return value, slopes.astype(np.float32) @ table + weights

    *weights, bias = minimize(
        loss, np.zeros(table.shape[1]), jac=True, options={"maxiter": 150}, method="L-BFGS-B"
    ).x
    bias -= 5 + logit(is_planted.mean()) + centre @ (weights / spreads)
    return dict(zip(features, weights / spreads, strict=True)) | {"bias": bias}


def write_captions(path, pairs):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("image", "caption"), *pairs])


def check(project, pairs, scratch):
    """Each pair's `wrong` row, its worst phrase, and how far SigLIP's cosine alone doubts it."""
    write_captions(scratch / "captions.csv", pairs)
    findings, collection = project.check(tags=scratch / "captions.csv"), project.workspace.collection
    wrong = {(row.image, row.tag): row for row in findings.where(kind="wrong")}
    worst_last = sorted(findings.where(kind="wrong phrase"), key=lambda row: row.probability)
    phrases = {(row.image, row.tag): row.phrase for row in worst_last}
    vectors = collection.vectors[np.array([collection.position(image) for image, _ in pairs])]
    cosines = np.vecdot(collection.encoder.text_part(vectors), prompt_vectors([text for _, text in pairs]))
    return [wrong[pair] for pair in pairs], [phrases.get(pair, "") for pair in pairs], -cosines


def ranking(is_fault, rows, peer):
    ours = [row.probability for row in rows]
    return average_precision_score(is_fault, ours), average_precision_score(is_fault, peer)


def quality(project, planter, images, scratch):
    pairs, places = planter.plant(images, 0.2, 0)
    rows, phrases, peer = check(project, pairs, scratch)
    planted = np.flatnonzero(places >= 0)
    named = [pairs[at][1].split()[places[at]] in phrases[at].split() for at in planted]
    yield "One word changed: average precision", *ranking(places >= 0, rows, peer)
    yield "That word is in the phrase that is named", np.mean(named), ""

    sound, _ = planter.plant(images, 0, 0)
    count = len(images) // 20 * 2
    swapped = [(sound[at][0], sound[at ^ 1][1]) for at in range(count)]
    rows, _, peer = check(project, swapped + sound[count:], scratch)
    yield "Swapped captions: average precision", *ranking(np.arange(len(images)) < count, rows, peer)
    yield "The other image is named", np.mean([images[at ^ 1] in rows[at].reason for at in range(count)]), ""
    rows, _, _ = check(project, sound, scratch)
    yield "People's own captions that are flagged", np.mean([row.flagged == "yes" for row in rows]), ""


def agreement(project, path, scratch):
    """With people's grades, as Kendall's tau-c over every single grade."""
    with path.open(encoding="utf-8-sig") as file:
        _, *records = csv.reader(file)
    rows, _, peer = check(project, [(image, caption.strip()) for image, caption, *_ in records], scratch)
    grades = np.array([own for _, _, *own in records], int)
    doubts = np.array([row.probability for row in rows]), peer
    taus = (kendalltau(-own.repeat(grades.shape[1]), grades.ravel(), variant="c").statistic for own in doubts)
    return "Agreement with people's grades: Kendall's τ", *taus


def speed(data, planter, images, scratch):
    """Both as whole processes, with the models' graphs ready and no text encoded yet."""
    (folder := scratch / "images").mkdir()
    for image in images:
        shutil.copyfile(Path(data, "images", image), folder / image)
    write_captions(folder / "captions.csv", planter.plant(images, 0, 0)[0])
    loaded.siglip_text()
    (scratch / "cache").mkdir()
    for shared in set(user_cache().iterdir()) - {user_cache() / "texts"}:
        (scratch / "cache" / shared.name).symlink_to(shared)
    os.environ["BAGWISE_CACHE"] = str(scratch / "cache")
    for name in ("index", "check", "check again"):
        before, seconds = os.times(), command(name.split()[0], folder).seconds
        after = os.times()
        busy = after.children_user + after.children_system - before.children_user - before.children_system
        yield f"{name}, {len(images)} images", seconds, busy


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=("quality", "speed", "fit"))
    parser.add_argument("work", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=500)
    parser.add_argument("--source")
    parser.add_argument("--without", type=Path)
    options = parser.parse_args()
    planter = Planter(options.data)
    left_out = {path.name for path in options.without.iterdir()} if options.without else set()
    images = sorted(planter.captions.keys() - left_out)
    random.Random(0).shuffle(images)
    measured = images[-options.images :]  # The weights are fitted on the first ones.
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.job == "speed":
            return print_table(
                ("Command", "Seconds", "CPU seconds"), speed(options.data, planter, measured, scratch)
            )
        with bagwise.Project.open(options.data / "images", options.work / options.data.name) as project:
            if options.job == "fit":
                return fit(project, planter, images, options.source)
            rows = list(quality(project, planter, measured, scratch))
            if (grades := options.data / "grades.csv").exists():
                rows.append(agreement(project, grades, scratch))
            return print_table(("Figure", "bagwise", "SigLIP's cosine"), rows)


if __name__ == "__main__":
    main()
