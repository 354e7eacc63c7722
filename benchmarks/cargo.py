"""Whether the list of consignments keeps its promise on false alarms, and how many faults it catches.

    python benchmarks/cargo.py WORK DATA... [--splits 20] [--only promise|unseen]

Each DATA is a folder with images/ and tags.csv, or the word `demo` for 600 synthetic scans; indexes are kept
in WORK. An image is a consignment, and its tags are its manifest. Where the folder has a boxes.csv, the
number of boxes is the declared amount. Of each group of near-copies one is used. Half are the reference.

promise: the share of new consignments that is marked at each budget, with honest manifests and with each kind
of fault, beside MIRRORING's score of the whole manifest with a cut that is set in the same way.
unseen: each word in turn is left out of the reference, and hidden in the new scans that show it.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from common import opened, print_table

import bagwise
from bagwise.checking.cargo.risk import conformal_cut
from bagwise.checking.paper.findings import REFERENCES
from bagwise.checking.paper.mirroring import Mirroring
from bagwise.core.tags import Amount, Tagging
from bagwise.demo.faults import Fault, declarations, misstated
from bagwise.demo.scans import draw_scans
from bagwise.findings.claims import Claims
from bagwise.indexing.histograms import HistogramRecipe, split_histograms
from bagwise.project.check import reference
from bagwise.project.check.cargo import check_cargo
from bagwise.project.check.findings import Findings
from bagwise.project.check.result import against
from bagwise.project.check.tagged import TaggedCollection
from bagwise.project.corrections import correct
from bagwise.project.texts import meaning_distances

BUDGETS = (0.01, 0.02, 0.05)
FAULTY = 30
"""Consignments with each kind of fault, in each split."""
LEAST_SCANS = 10
"""A word that fewer scans show is not left out."""


class Port:
    """A data set, as consignments with true loads."""

    def __init__(self, data, work):
        self.name = Path(data).name
        project, loads = _demo(Path(work, "demo")) if data == "demo" else _public(Path(data), work)
        self.workspace = project.workspace
        self.has_amounts = any(count > 1 for load in loads.values() for count in load.values())
        everything = self.tagged(loads)
        distinct = np.unique(everything.graph().groups, return_index=True)[1]
        self.loads = {name: loads[name] for name in np.array(everything.collection.names)[distinct].tolist()}
        self.words = sorted({word for load in self.loads.values() for word in load})

    def tagged(self, loads):
        collection = self.workspace.collection
        collection = collection.without(set(collection.names) - set(loads))
        amounts = {(name, word): Amount(count) for name in loads for word, count in loads[name].items()}
        tagging = Tagging(
            tag_sets={name: tuple(load) for name, load in loads.items()},
            amounts=amounts if self.has_amounts else {},
            consignments={name: name for name in loads},
        )
        corrections = correct(tagging, {}, [])
        claims = Claims.of(collection.names, tagging, corrections)
        return TaggedCollection(
            collection=collection, tagging=tagging, corrections=corrections, claims=claims
        )

    def halves(self, rng):
        names = rng.permutation(list(self.loads)).tolist()
        return ({name: self.loads[name] for name in half} for half in (names[::2], names[1::2]))

    def inspector(self, archive):
        """From manifests to the share of their consignments that is marked at each budget."""
        trusted = self.tagged(archive)
        fit = reference._fit(trusted, key="")
        trusted = trusted.judged_as(fit.levels)

        def marked(loads, watch_for=()):
            result = against(self.tagged(loads), trusted, fit)
            cargo = check_cargo(self.workspace, result, None, watch_for=watch_for)
            findings = list(Findings(result, [cargo.section]))
            lists = (cargo.consignments(findings, false_alarms=budget) for budget in BUDGETS)
            return [np.mean([line.open for line in lines]) for lines in lists]

        return marked

    def mirroring(self, archive):
        collection = self.workspace.represented(HistogramRecipe())

        def histograms(loads):
            return split_histograms(collection.vectors[np.array(list(map(collection.position, loads)))])

        model = Mirroring(self.words, meaning_distances(self.words), k=REFERENCES)
        model.fit(histograms(archive), list(map(list, archive.values())))
        honest = -model.score_sets()

        def marked(loads):
            risks = -model.score_sets(list(map(list, loads.values())), histograms(loads))
            return [np.mean(risks > conformal_cut(honest, budget)) for budget in BUDGETS]

        return marked

    def spoiled(self, loads, rng, *, hidden=None):
        """By kind of fault, manifests that all have it. `hidden` is the word to hide, or else any is."""
        faults = defaultdict(list)
        for name in rng.permutation(list(loads)).tolist():
            word = hidden or str(rng.choice(list(loads[name])))
            count, covers = loads[name][word], [other for other in self.words if other not in loads[name]]
            if len(loads[name]) > 1:
                faults["undeclared"].append(Fault(name, word))
            faults["false item"].append(Fault(name, word, str(rng.choice(covers)), count))
            if self.has_amounts and not hidden:
                faults["false amount"].append(Fault(name, word, word, misstated(count, rng)))
        return {
            kind: declarations({fault.image: loads[fault.image] for fault in some[:FAULTY]}, some[:FAULTY])
            for kind, some in faults.items()
        }


def _demo(folder):
    if not (truth := folder / "loads.json").exists():
        scans = draw_scans(folder / "images", 600, seed=7)
        loads = {name: {item.description: len(item.boxes) for item in items} for name, items in scans.items()}
        truth.write_text(json.dumps(loads))
    return bagwise.Project.open(folder / "images", folder / "project"), json.loads(truth.read_text())


def _public(data, work):
    project, boxes = opened(data, work), data / "boxes.csv"
    rows = csv.DictReader(boxes.read_text().splitlines()) if boxes.exists() else ()
    counts = Counter((row["image"], row["tag"]) for row in rows)
    tag_sets = project.workspace.tagging.tag_sets
    return project, {
        name: {tag: counts[name, tag] or 1 for tag in tags} for name, tags in tag_sets.items() if tags
    }


def _shares(shares):
    return " / ".join(f"{100 * share:.0f}" for share in np.mean(shares, axis=0))


def promise(port, splits, first):
    shares = defaultdict(list)
    for split in range(first, first + splits):
        rng = np.random.default_rng(split)
        archive, new = port.halves(rng)
        cases = {"honest": new} | port.spoiled(new, rng)
        for method, marked in (("bagwise", port.inspector(archive)), ("MIRRORING", port.mirroring(archive))):
            for kind, loads in cases.items():
                shares[method, kind].append(marked(loads))
    for method in ("bagwise", "MIRRORING"):
        honest = 100 * np.array(shares[method, "honest"])
        errors = honest.std(axis=0, ddof=splits > 1) / splits**0.5
        alarms = " / ".join(
            f"{mean:.1f} ± {error:.1f}" for mean, error in zip(honest.mean(axis=0), errors, strict=True)
        )
        kinds = ("false item", "undeclared", "false amount")
        caught = (_shares(shares[method, kind]) if shares[method, kind] else "" for kind in kinds)
        yield f"{port.name} ({len(port.loads)})", method, alarms, *caught


def unseen(port, first):
    shares, counts = defaultdict(list), Counter(word for load in port.loads.values() for word in load)
    for number, word in enumerate(word for word in port.words if counts[word] >= LEAST_SCANS):
        rng = np.random.default_rng(first + number)
        archive, _ = port.halves(rng)
        marked = port.inspector({name: load for name, load in archive.items() if word not in load})
        showing = {name: load for name, load in port.loads.items() if word in load}
        for kind, loads in port.spoiled(showing, rng, hidden=word).items():
            shares[kind].append(marked(loads))
            if kind == "undeclared":
                shares["watched"].append(marked(loads, [word]))
        shares["declared"].append(marked(dict(list(showing.items())[:FAULTY])))
    kinds = ("undeclared", "watched", "false item", "declared")
    return (
        port.name,
        f"{len(shares['undeclared'])} of {len(shares['declared'])}",
        *(_shares(shares[kind]) for kind in kinds),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work")
    parser.add_argument("data", nargs="+")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["promise", "unseen"])
    args = parser.parse_args()
    ports = [Port(data, args.work) for data in args.data]
    print(f"Per cent marked to open, at budgets of {' / '.join(f'{budget:.0%}' for budget in BUDGETS)}\n")
    if args.only != "unseen":
        header = ["Set", "Method", "Honest", "False item", "Undeclared item", "False amount"]
        print_table(header, (row for port in ports for row in promise(port, args.splits, args.seed)))
    if args.only != "promise":
        header = [
            "Set",
            "Kinds beside others",
            "Undeclared",
            "With --watch-for",
            "As another kind",
            "Honestly declared",
        ]
        print_table(header, (unseen(port, args.seed) for port in ports if len(port.words) > 3))


if __name__ == "__main__":
    main()
