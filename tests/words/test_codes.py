import csv

import pytest

from bagwise.words.codes import ancestry, canonical_codes, respellings


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        (
            "847130",
            ["847130", "8471.30", "8471.30.01.00", "8471 30 00", "8471-30", "HS 8471.30", "8471.3", "8471,3"],
        ),
        ("010121", ["10121", "10121.0", "101.21", "1012100", "'010121", "0101.21.0010"]),
        ("8471", ["8471", "84.71", "8471.0"]),
        ("0101", ["101", "1.01"]),
        ("01", ["1", "01"]),
    ],
)
def test_every_spelling_gives_the_code(code, spellings):
    assert canonical_codes(spellings) == dict.fromkeys(spellings, code)


def test_other_text_is_no_code():
    assert canonical_codes(["n/a", "", "8.47E+09", "0", "7701", "1" * 30, "8471.30 laptops"]) == {}


def test_nine_digits_are_settled_by_the_table_or_the_other_codes():
    assert canonical_codes(["901110000"], {"090111", "9011"}) == {"901110000": "090111"}
    assert canonical_codes(["901110000"], {"0901", "901110"}) == {"901110000": "901110"}
    assert canonical_codes(["901110000", "8471300100"])["901110000"] == "090111"
    assert canonical_codes(["901110000", "847130000"])["901110000"] == "901110"


def test_a_codes_ancestors_are_its_heading_and_chapter():
    assert ancestry("010121") == ["010121", "0101", "01"]


def test_every_real_code_survives_a_spreadsheet(public_data):
    with (public_data / "hs" / "hs2022.csv").open(encoding="utf-8") as file:
        known = {row["code"] for row in csv.DictReader(file)}
    expected = {spelling: code for code in known for spelling in respellings(code)}
    assert canonical_codes(expected, known) == expected


def test_codes_that_a_spreadsheet_formatted_as_numbers():
    laptops = ["8,471,300,100", "847130000.0", "847130000.00", "8.471.300.100,00", "847,130", "8 471 300 100"]
    assert canonical_codes([*laptops, "10,121", "8,471"]) == dict.fromkeys(laptops, "847130") | {
        "10,121": "010121",
        "8,471": "8471",
    }
