import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from bagwise import InputError
from bagwise.core.bags import Bags
from bagwise.formats.bag_tables import BagTable, read_bag_table, write_bag_table

CLEAN = "bag,label,instance_label,f0,f1\na,1,0,1.5,2\na,1,1,3,4\nb,0,0,5,6\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.csv", CLEAN.encode()),
        ("t.csv.gz", gzip.compress(CLEAN.encode())),
        ("t.tsv", CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")),
        ("t.csv", CLEAN.replace(",", ";").replace(".", ",").encode("utf-8-sig")),
        ("t.csv", b",Bag,Label,Instance label,x,y\n0,a,1,-1,1.5,2\n1,b,-1,-1,5,6\n\n2,a,1,1,3,4\n,,,,,\n"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    table = read_bag_table(tmp_path / name)
    assert table.names == ["a", "b"]
    assert [bag.tolist() for bag in table.bags] == [[[1.5, 2], [3, 4]], [[5, 6]]]
    assert table.concepts["positive"].tolist() == [False, True, False]
    assert table.labels.tolist() == table.positive("positive").tolist() == [True, False]


def test_classes_come_from_a_second_table(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    (classes := tmp_path / "classes.csv").write_text("bag,instance_class\na,Wren\na,\nb,wren;jay\n")
    concepts = read_bag_table(tmp_path / "t.csv", classes=classes).concepts
    assert {word: rows.tolist() for word, rows in concepts.items()} == {"jay": [0, 0, 1], "Wren": [1, 0, 1]}
    classes.write_text("bag,instance_class\na,wren\nb,jay\n")
    with pytest.raises(InputError, match="row by row"):
        read_bag_table(tmp_path / "t.csv", classes=classes)


WORDS = st.lists(st.text("aé=;,\"'1", min_size=1, max_size=4), max_size=2)
REGIONS = st.lists(st.tuples(WORDS, st.floats(-(2.0**100), 2.0**100, width=32)), min_size=1, max_size=3)


@given(st.lists(REGIONS, min_size=1, max_size=4))
def test_round_trip(tmp_path_factory, bags):
    path = tmp_path_factory.getbasetemp() / "round trip.csv.gz"
    vectors = Bags.of([np.float32([[value] for _, value in bag]) for bag in bags])
    names = [f"=é {number}" for number in range(len(bags))]
    table = BagTable.of_classes(names, vectors, [words for bag in bags for words, _ in bag])
    write_bag_table(path, table)
    again = read_bag_table(path)
    assert_array_equal(again.bags.vectors, vectors.vectors)
    np.testing.assert_equal(
        (again.names, again.bags.sizes, again.concepts), (names, vectors.sizes, table.concepts)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named bag"),
        ("bag,f0\n", "no features"),
        ("bag,label\n1,1\n", "no features"),
        ("bag,f0\n1,2\n\n1,nan\n", "row 4: the feature f0 is 'nan'"),
        ("bag,f0,f1\n1,2\n", "row 2: the feature f1 is ''"),
        ("bag,f0\n1,2,5\n", "row 2: it is longer"),
        ("bag,f0\n1,2\n,3\n", "row 3: the bag cell is empty"),
        ("bag,instance_label,f0\n1,cow,2\n", "row 2: the label is 'cow'"),
        ("bag,label,f0\n1,0,2\n1,1,2\n", "row 3: bag 1 has another label"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_bag_table(tmp_path / "t.csv")


def test_a_cut_off_archive_is_explained(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:30])
    with pytest.raises(InputError, match="gzipped CSV"):
        read_bag_table(tmp_path / "t.csv.gz")
