import pytest

from bagwise import InputError
from bagwise.words.wordnet import DEBIAN_FOLDER, word_depths

SYNSETS = {
    "entity": [],
    "thing": ["entity"],
    "animal": ["thing"],
    "mouse": ["animal"],
    "fox": ["animal"],
    "pony": ["mouse", "thing"],
    "polar_bear": ["fox"],
}


@pytest.fixture
def wordnet(tmp_path):
    offset = {name: f"{number:08}" for number, name in enumerate(SYNSETS)}
    index, data = ["  1 licence"], ["  1 licence"]
    for name, parents in SYNSETS.items():
        pointers = " ".join(f"@ {offset[parent]} n 0000" for parent in parents)
        index.append(f"{name} n 2 1 @ 2 0 {offset[name]} {offset['entity']}")
        data.append(f"{offset[name]} 03 n 01 {name} 0 {len(parents):03} {pointers} | a gloss @ home")
    (tmp_path / "index.noun").write_text("\n".join(index))
    (tmp_path / "data.noun").write_text("\n".join(data))
    (tmp_path / "noun.exc").write_text("mice mouse\n")
    return tmp_path


def test_depth_follows_the_shortest_path_from_the_first_sense(wordnet):
    assert word_depths(["entity", "animal", "pony", "Polar Bear"], wordnet).tolist() == [1, 3, 3, 5]


def test_plurals_phrases_and_other_words(wordnet):
    words = ["mice", "foxes", "ponies", "polar bears", "wild things", "quickly"]
    assert word_depths(words, wordnet).tolist() == [4, 4, 3, 5, 2, 4]
    assert word_depths(["quickly"], wordnet).tolist() == [1]


def test_a_folder_without_wordnet_is_explained(wordnet):
    with pytest.raises(InputError, match="wordnet-base"):
        word_depths(["fox"], wordnet / "nothing")
    (wordnet / "index.noun").write_text("not an index")
    with pytest.raises(InputError, match="not in WordNet's format"):
        word_depths(["fox"], wordnet)


@pytest.mark.skipif(not DEBIAN_FOLDER.is_dir(), reason="wordnet-base is not installed")
def test_the_papers_examples():
    assert word_depths(["animal", "squirrel", "solid", "tree"]).tolist() == [7, 13, 4, 10]
