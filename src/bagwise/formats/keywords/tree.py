"""Keywords as a tree: `Nature|Animals|cat` says cat, and implies the other two."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from bagwise.core.words import word_key
from bagwise.formats.limits import MAX_NESTING

Branch = tuple[str, ...]
"""A keyword with its ancestors, the root first."""

PREDICTIONS = "bagwise predictions"
TOOLS_OWN = ("darktable", PREDICTIONS)
"""The roots of branches that no person gave."""


class Keywords(NamedTuple):
    """What one file says."""

    branches: tuple[Branch, ...] = ()
    """One for each keyword that was given."""
    parents: tuple[str, ...] = ()
    """The ancestors that the flat list names too, as Lightroom's and darktable's do."""
    notes: tuple[Branch, ...] = ()
    """The branches under `TOOLS_OWN`."""
    stale: tuple[str, ...] = ()
    """Words that linger in a field which the last tool to edit the file did not update."""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(branch[-1] for branch in self.branches), *self.parents]))


def reconciled(flat: Iterable[str], branches: Iterable[Branch], *, trust: str = "both") -> Keywords:
    """Join a flat list and a hierarchy. Where they differ, `trust` is "flat", "hierarchy" or "both"."""
    flat, branches = list(flat), list(branches)
    parts = {part for branch in branches for part in branch}
    paths = {word: branch_of(word) for word in flat if "|" in word and word not in parts}
    branches = list(dict.fromkeys(filter(None, [*branches, *paths.values()])))
    notes = [branch for branch in branches if len(branch) > 1 and branch[0] in TOOLS_OWN]
    given = [branch for branch in branches if branch not in notes]
    listed = {word_key(word): word for word in flat if word not in paths}
    stale = [branch[-1] for branch in given if trust == "flat" and word_key(branch[-1]) not in listed]
    given = [branch for branch in given if branch[-1] not in stale]
    above = {word_key(part) for branch in given for part in branch[:-1]}
    above -= (leaves := {word_key(branch[-1]) for branch in given})
    # darktable copies the parts of its own notes into the flat list.
    known = above | leaves | {word_key(part) for note in notes if note[0] == "darktable" for part in note}
    alone = [word for key, word in listed.items() if key not in known]
    return Keywords(
        branches=(*given, *((word,) for word in alone if trust != "hierarchy")),
        parents=tuple(word for key, word in listed.items() if key in above),
        notes=tuple(notes),
        stale=tuple(alone if trust == "hierarchy" else stale),
    )


def branch_of(path: str, joint: str = "|") -> Branch:
    return tuple(filter(None, map(str.strip, path.split(joint))))[-MAX_NESTING:]


def usual_branches(files: Iterable[Keywords]) -> dict[str, Branch]:
    """For the key of each word that has a parent somewhere, the branch on which it stands most often."""
    seen: dict[str, Counter[Branch]] = defaultdict(Counter)
    for branch, count in Counter(branch for file in files for branch in file.branches).items():
        for end in range(2, len(branch) + 1):
            seen[word_key(branch[end - 1])][branch[:end]] += count
    return {key: counts.most_common(1)[0][0] for key, counts in seen.items()}


def add_parents(parents: dict[str, str], branches: dict[str, Branch]) -> None:
    """Enter each word's parent, unless it has one, or would become its own ancestor."""
    for key, branch in branches.items():
        above = parent = word_key(branch[-2])
        while above != key and above in parents:
            above = parents[above]
        if above != key:
            parents.setdefault(key, parent)
