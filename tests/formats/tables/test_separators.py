import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagwise.core.errors import InputError
from bagwise.formats.tables.cells import guarded, join_tags, split_tags, unguarded
from bagwise.formats.tables.separators import LIST, find_separator, join_cell, split_cell

awkward = st.text("ab \\;'\"=+-@(,[]\t\né", max_size=8)
word_lists = st.lists(awkward.map(str.strip).filter(bool))
CHESS = ["white pawn", "black pawn", "white king", "black king"]


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["haze primary", "clear primary", "clear primary water", "haze primary water"], "space"),
        (["clear slash_burn", "clear primary", "primary clear road"], "space"),
        (["0 16", "25", "7 1 2"], "space"),
        (["folding knife", "straight knife", "utility knife", "scissor"], "none"),
        (["dog", "hot dog", "teddy bear", "traffic light", "stop sign"], "none"),
        (["A small, white kitchen with a sink.", "A man on a slope"], "none"),
        (["Korea, South;Asia", "Peru;America"], ";"),
        (["big cat, dog", "hen"], ","),
    ],
)
def test_the_whole_file_decides(cells, separator):
    assert find_separator(cells, Path("t.csv")) == separator


def test_long_tag_sets_that_never_nest_are_split_at_spaces():
    rng, words = random.Random(0), [f"w{number}" for number in range(60)]
    cells = [" ".join(rng.sample(words, rng.randint(4, 9))) for _ in range(100)]
    assert find_separator(cells, Path("t.csv")) == "space"


def test_two_plausible_readings_name_the_option():
    with pytest.raises(InputError, match="--separator space or --separator none"):
        find_separator(CHESS, Path("t.csv"))
    assert find_separator(CHESS, Path("t.csv"), expect_one=True) == "none"
    with pytest.raises(InputError, match="--separator ','"):
        find_separator(["tench, Tinca tinca", "goldfish, Carassius"], Path("t.csv"), expect_one=True)


@given(word_lists)
def test_joined_tags_split_back(words):
    assert split_tags(join_tags(words).strip()) == words
    for like in ("['", '["'):
        assert split_cell(join_cell(words, LIST, like=like), LIST) == words


@given(awkward)
def test_a_guarded_cell_reads_back_and_is_no_formula(cell):
    assert unguarded(guarded(cell)) == cell
    assert not guarded(cell).lstrip(" ").startswith(("=", "\t"))


def test_only_what_could_run_is_guarded():
    assert all(guarded(cell) == f"'{cell}" for cell in ("=1", "+cmd|x", "-2+3", "@SUM(A1)", " =1"))
    assert all(guarded(cell) == cell for cell in ("-5", "-1161-_png.jpg", "@home", "'tis", "a=b"))
