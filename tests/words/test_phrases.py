import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagwise.words.phrases import PASSAGE_WORDS, passages, words_of


def visible(*captions):
    found = words_of(captions, lambda word: word != "ohwx")
    return [word.key for word in found[0] if word.is_visible]


@pytest.mark.parametrize(
    ("captions", "expected"),
    [
        (["A photo of Marie and her dog in New York, on Monday 3 May 1987", "a new dog"], ["dog"]),
        (["Dog runs. Marie waves.", "a dog"], ["dog", "runs", "waves"]),
        (["ohwx man in a T-shirt, p3rson, my_style"], ["man", "shirt"]),
        (["Red Cotton Shirt for Men"], ["red", "cotton", "shirt", "men"]),
        (["Marie Curie and her Dog", "a dog", "a cat"], ["dog"]),
        (["zebra style, a cat", *["zebra style, a dog"] * 5, *["zebra style, a hen"] * 5], ["cat"]),
    ],
)
def test_names_dates_and_trigger_words_are_left_alone(captions, expected):
    assert visible(*captions) == expected


def test_a_long_caption_is_cut_between_sentences():
    text = " ".join(f"The dog, which is wet, runs along beach {number}." for number in range(7))
    found = passages(text, words_of([text], bool)[0])
    assert [passage[-1].key for passage in found] == ["2", "5", "6"]


@given(st.lists(st.sampled_from(["dog", "runs,", "far.", "x" * 200, "é", "it's", "!"]), max_size=200))
def test_passages_hold_every_word_once_at_its_place(parts):
    [words] = words_of([text := " ".join(parts)], bool)
    found = passages(text, words)
    assert [word for passage in found for word in passage] == words
    assert all(0 < len(passage) <= PASSAGE_WORDS for passage in found)
    assert all(text[word.start : word.end] == word.key for word in words)
