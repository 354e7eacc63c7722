import pytest

from bagwise.core.answers import Answer
from bagwise.core.errors import InputError
from bagwise.core.tags import Tagging, Vocabulary
from bagwise.formats.vocabulary import add_codes
from bagwise.project.corrections import correct
from bagwise.web.typed_words import TypedWords

TARIFF = {"0303": "fish, frozen", "030342": "tuna, frozen", "030311": "salmon, frozen", "871200": "bicycles"}


def understood(tagging, text, *answers):
    return TypedWords(tagging).words(text, correct(tagging, {}, answers))


@pytest.fixture
def manifest():
    add_codes(vocabulary := Vocabulary(descriptions=dict(TARIFF)), {"8712.00"})
    return Tagging(tag_sets={"a.jpg": ("8712.00",)}, consignments={"a.jpg": "A"}, vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Cow", ["cow"]),
        (" house;  STREET;house", ["House", "STREET"]),
        ("cow, house", ["cow", "House"]),
        ("paris, france", ["Paris, France"]),
        ("Rome, Italy", ["Rome, Italy"]),
    ],
)
def test_words_take_the_sets_own_spelling(text, words):
    assert understood(Tagging(tag_sets={"a.jpg": ("cow", "House", "Paris, France")}), text) == words


def test_a_merged_word_is_what_it_was_merged_into():
    merge = Answer(about="merge", yes=True, word="cows", replacement="cow")
    assert understood(Tagging(tag_sets={"a.jpg": ("cow", "cows")}), "Cows", merge) == ["cow"]


@pytest.mark.parametrize("text", ["frozen tuna", "Tuna", "30342", "HS 0303.42.00"])
def test_on_a_manifest_goods_become_their_code(manifest, text):
    assert understood(manifest, text) == ["0303.42"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("9302.00", "has no code 9302.00"), ("pistols", "No code is described"), ("frozen", "0303.42.*0303.11")],
)
def test_on_a_manifest_what_is_not_one_code_is_refused(manifest, text, message):
    with pytest.raises(InputError, match=message):
        understood(manifest, text)
