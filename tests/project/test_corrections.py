"""How answers change the tags. A picture's fingerprint is a letter here."""

from bagwise.core.answers import Answer
from bagwise.core.tags import Tagging
from bagwise.project.corrections import correct


def tag(word, yes, *, claimed):
    return Answer(about="tag", yes=yes, image="a.jpg", picture="A", word=word, claimed=claimed)


def merge(word, into):
    return Answer(about="merge", yes=True, word=word, replacement=into)


def corrected(tags, *answers, hashes=None):
    return correct(Tagging(tag_sets=tags), hashes or {"a.jpg": "A", "b.jpg": "B"}, answers)


def test_answers_remove_and_add_words_in_any_spelling():
    result = corrected(
        {"a.jpg": ("Cat", "dog")}, tag("cat ", False, claimed=True), tag("owl", True, claimed=False)
    )
    assert result.tag_sets == {"a.jpg": ("dog", "owl")} and not result.conflicts


def test_an_edit_that_agrees_with_the_answers_is_no_conflict():
    result = corrected({"a.jpg": ("owl",)}, tag("cat", False, claimed=True), tag("owl", True, claimed=False))
    assert result.tag_sets == {"a.jpg": ("owl",)} and not result.conflicts


def test_an_edit_against_the_answers_stands_as_a_conflict():
    result = corrected({"a.jpg": ("owl",)}, tag("cat", True, claimed=True), tag("owl", False, claimed=False))
    assert result.tag_sets == {"a.jpg": ("owl",)}
    assert set(result.conflicts) == {("a.jpg", "cat"), ("a.jpg", "owl")}


def test_a_source_that_lags_behind_a_new_name_is_no_conflict():
    result = corrected({"b.jpg": ("dog",)}, tag("cat", True, claimed=True), hashes={"new.jpg": "A"})
    assert result.tag_sets["new.jpg"] == ("cat",) and not result.conflicts


def test_identical_twins_share_an_answer():
    tags, twins = {"a.jpg": ("cat", "dog"), "b.jpg": ("cat",)}, {"a.jpg": "A", "b.jpg": "A"}
    assert corrected(tags, tag("cat", False, claimed=True), hashes=twins).tag_sets == {
        "a.jpg": ("dog",),
        "b.jpg": (),
    }


def test_a_mismatch_keeps_confirmed_words_and_lapses_with_a_new_tag_set():
    mismatch = Answer(about="mismatch", yes=True, image="a.jpg", picture="A", tag_set=("cat", "dog"))
    assert corrected({"a.jpg": ("dog", "cat")}, tag("cat", True, claimed=True), mismatch).tag_sets[
        "a.jpg"
    ] == ("cat",)
    assert corrected({"a.jpg": ("owl",)}, mismatch).tag_sets["a.jpg"] == ("owl",)


def test_merges_chain_and_can_be_reversed():
    tags = {"a.jpg": ("kitty", "cats"), "b.jpg": ("cat",)}
    chain = merge("kitty", "cats"), merge("cats", "cat")
    assert corrected(tags, *chain).tag_sets == {"a.jpg": ("cat",), "b.jpg": ("cat",)}
    assert corrected(tags, *chain, merge("cat", "cats")).tag_sets == {"a.jpg": ("cats",), "b.jpg": ("cats",)}


def test_a_copy_that_was_confirmed_before_twins_were_kept_is_asked_about_again_if_it_may_be_a_leak():
    answers = [Answer(about="duplicate", yes=True, image=name, picture=name) for name in "ab"]
    result = correct(Tagging(splits={"a": "train", "b": "test"}), {"a": "a", "b": "b"}, answers)
    assert result.settled == {("a", "duplicate"): True}


def test_an_exclusion_follows_its_copy_and_never_takes_the_twin_that_was_to_stay():
    exclusion = Answer(about="exclude", yes=True, image="test/1.jpg", picture="A", twins=("train/1.jpg",))

    def excluded(*names):
        return corrected({}, exclusion, hashes=dict.fromkeys(names, "A")).excluded

    assert excluded("test/1.jpg", "train/1.jpg") == {"test/1.jpg"}
    assert excluded("renamed.jpg", "train/1.jpg") == {"renamed.jpg"}
    assert excluded("old/test/1.jpg", "old/train/1.jpg") == {"old/test/1.jpg"}
    assert excluded("train/1.jpg") == excluded("train/renamed.jpg") == set()
