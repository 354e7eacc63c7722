"""How specific a word is: its depth among WordNet's nouns (Boyd and Griffin, section 5.4)."""

from collections.abc import Iterator, Sequence
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.errors import bad_file
from bagwise.core.words import word_key

DEBIAN_FOLDER = Path("/usr/share/wordnet")
FIX = "Install Debian's wordnet-base, or name a folder with WordNet's index.noun, data.noun and noun.exc"
PLURALS = {"s": "", "ses": "s", "xes": "x", "zes": "z", "ches": "ch", "shes": "sh", "men": "man", "ies": "y"}


def word_depths(words: Sequence[str], folder: PathLike[str] | str = DEBIAN_FOLDER) -> Floats:
    """One more than the fewest links from each word's commonest sense up to "entity". Shape (words,).

    The root counts as 1 so that depth ** alpha exists for a negative alpha. A plural that WordNet does not
    list is looked up as its singular, and such a phrase by its last word. What is still not a noun gets
    the median depth of the others.
    """
    folder = Path(folder)
    try:
        senses = {fields[0]: fields[-int(fields[2])] for fields in _records(folder / "index.noun")}
        irregular = {fields[0]: fields[1] for fields in _records(folder / "noun.exc")}
        parents = {fields[0]: _parents(fields) for fields in _records(folder / "data.noun")}
    except OSError as error:
        raise bad_file(folder, cause=f"WordNet cannot be read ({error.strerror})", fix=FIX) from error
    except (ValueError, IndexError) as error:
        raise bad_file(folder, cause="its files are not in WordNet's format", fix=FIX) from error

    @cache
    def depth(synset: str) -> int:
        return 1 + min(map(depth, parents[synset]), default=0)

    def look_up(word: str) -> float:
        known = (senses[form] for form in _forms(word, irregular) if senses.get(form) in parents)
        return next(map(depth, known), np.nan)

    depths = np.array([look_up(word) for word in words], float)
    nouns = ~np.isnan(depths)
    return np.where(nouns, depths, np.median(depths[nouns]) if nouns.any() else 1)


def _records(path: Path) -> Iterator[list[str]]:
    """The fields of each line, without the licence at the top and the gloss at the end."""
    with path.open(encoding="utf-8") as file:
        yield from (line.partition("|")[0].split() for line in file if not line[0].isspace())


def _parents(fields: list[str]) -> list[str]:
    return [fields[at + 1] for at, symbol in enumerate(fields) if symbol in ("@", "@i")]


def _forms(word: str, irregular: dict[str, str]) -> Iterator[str]:
    phrase = word_key(word).replace(" ", "_")
    for form in (phrase, phrase.rpartition("_")[2]):
        yield form
        yield irregular.get(form, form)
        yield from (form.removesuffix(end) + stem for end, stem in PLURALS.items() if form.endswith(end))
