import bz2
import gzip
import lzma
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise import InputError
from bagwise.words import corpus as corpus_module
from bagwise.words.coals import coals_distances, train_coals

WORDS = ["cat", "dog", "ship", "boat", "sea", "fur", "sail", "bone", "port", "paw", "wave", "café"]


@pytest.fixture
def lines():
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, len(WORDS) + 3)
    choices = ["the", "of", *WORDS]
    return [list(rng.choice(choices, rng.integers(0, 15), p=shares / shares.sum())) for _ in range(150)]


@pytest.fixture
def corpus(lines, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(", ".join(line).title() for line in lines), encoding="utf-8")
    return path


def plain_coals(lines, columns):
    lines = [[word for word in line if word in WORDS] for line in lines]
    w = np.zeros((len(WORDS), len(WORDS)))
    for line in lines:
        for i, a in enumerate(line):
            for j, b in enumerate(line):
                if 1 <= abs(i - j) <= 4:
                    w[WORDS.index(a), WORDS.index(b)] += 5 - abs(i - j)
    counts = Counter(word for line in lines for word in line)
    w = w[:, [WORDS.index(word) for word in sorted(counts, key=lambda word: (-counts[word], word))[:columns]]]
    r, c, total = w.sum(1, keepdims=True), w.sum(0), w.sum()
    v = (total * w - r * c) / np.sqrt(r * (total - r) * c * (total - c))
    return (1 - np.corrcoef(np.sqrt(v.clip(0)))) / 2


@pytest.mark.parametrize(("columns", "piece"), [(8, 200), (14_000, 1 << 20)])
def test_distances_match_the_plain_formula(lines, corpus, columns, piece, monkeypatch):
    monkeypatch.setattr(corpus_module, "PIECE", piece)
    coals = train_coals(corpus, WORDS, columns=columns)
    assert_allclose(coals.distances(), plain_coals(lines, columns), atol=1e-6)
    assert list(coals.counts) == [sum(line.count(word) for line in lines) for word in WORDS]


def test_a_distance_does_not_depend_on_the_other_words(corpus):
    many = coals_distances(corpus, ["sea", "cat", "the", "unheard", *WORDS])
    assert_allclose(coals_distances(corpus, ["sea", "cat"]), many[:2, :2], atol=1e-6)


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".xz", lzma), (".bz2", bz2)])
def test_a_folder_of_compressed_text_reads_the_same(corpus, tmp_path, suffix, module):
    folder = tmp_path / "texts"
    folder.mkdir()
    lines = corpus.read_bytes().splitlines()
    (folder / f"a{suffix}").write_bytes(module.compress(b"\r\n".join(lines[:70])))
    (folder / "b.txt").write_bytes(b"\xef\xbb\xbf" + b"\n".join(lines[70:]))
    (folder / "cover.jpg").write_bytes(b"\xff\xd8")
    assert_allclose(coals_distances(folder, WORDS), coals_distances(corpus, WORDS), atol=1e-6)


def test_phrases_stop_words_and_unknown_words(tmp_path, caplog):
    path = tmp_path / "corpus.txt"
    path.write_text("hot fire burns wood\nhot flame burns wood\ncold sea wets sand\ncold lake wets sand\n")
    words = ["flame", "fire", "sea", "Flame_of_the-sea", "zebra", "1999"]
    distances = coals_distances(path, words)
    assert distances[0, 1] < 0.05 < distances[0, 3] < distances[0, 2]
    assert distances[4].tolist() == [0.5, 0.5, 0.5, 0.5, 0, 0.5]
    assert "2 of the 6 words (zebra, 1999)" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "words", "cause"),
    [
        ("empty.txt", b"", ["cat"], "none of the words"),
        ("other.txt", b"ganz andere Worte", ["cat"], "none of the words"),
        ("codes.txt", b"cat dog", ["8471"], "none of the words"),
        ("wide.txt", "cat dog".encode("utf-16"), ["cat"], "not UTF-8"),
        ("cut.xz", lzma.compress(b"cat dog")[:-9], ["cat"], "cannot be read"),
        ("fake.gz", b"cat dog", ["cat"], "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_corpus_is_named(tmp_path, name, content, words, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        coals_distances(tmp_path / name, words)
