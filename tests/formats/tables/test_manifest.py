import pytest

from bagwise.core.tags import Amount
from tests.formats.folders import export, make, read, tags

SCANS = "MSCU1234567_top.png MSCU1234567_side.png 2024_TGHU7654321.png ZZZU0000000.png"
MANIFEST = """Manifest of 15 January
Container No.;HS Code;Description of goods;Qty
MSCU 123456-7;8471.30.0100;Laptops;7
;10121;Horses;2
TGHU7654321;8471,3;Notebooks;1
TGHU7654321;n/a;Used furniture;1
ABCU1111111;0901.11;Coffee;1
Total;;;12
"""
TARIFF = "code,description\n1,Animals\n101,Equines\n10121,Pure-bred horses\n84,Machinery\n8471,Computers\n"


@pytest.fixture
def port(tmp_path):
    return make(tmp_path / "scans", SCANS, {"manifest.csv": MANIFEST, "hs.csv": TARIFF})


def test_every_view_gets_its_consignments_codes_as_spelled(port):
    tagging = read(port)
    assert tagging.tag_sets == {
        "MSCU1234567_side.png": ("8471.30.0100", "10121"),
        "MSCU1234567_top.png": ("8471.30.0100", "10121"),
        "2024_TGHU7654321.png": ("8471,3", "Used furniture"),
    }
    assert tagging.consignments["MSCU1234567_top.png"] == "MSCU 123456-7"
    assert tagging.warnings[0].endswith("manifests with no scan (1): ABCU1111111.")
    assert "n/a (row 6)" in tagging.warnings[1]
    assert tagging.warnings[2].endswith("scans with no manifest (1): ZZZU0000000.png.")


def test_the_vocabulary_gives_code_parents_and_meaning(port):
    vocabulary = read(port, vocabulary=port / "hs.csv").vocabulary
    assert vocabulary.lineage("8471.30.0100") == vocabulary.lineage("8471,3") == ["847130", "8471", "84"]
    assert vocabulary.meaning("10121") == vocabulary.meaning("0101.21") == "Pure-bred horses"
    assert vocabulary.meaning("8471,3") == "Laptops; Notebooks"
    assert vocabulary.meaning("84.71") == "Computers"
    assert vocabulary.canonical("901.11") == "090111"  # As a spreadsheet saves the findings file.
    assert vocabulary.lineage("Used furniture") == ["used furniture"]


@pytest.mark.parametrize(
    ("scans", "text"),
    [
        ("C1_1.png C11_1.png", "container,hs\nC1,0101\nC11,0202"),
        ("1/2.png 2/1.png", "consignment,code,quantity\n1,0101,2\n2,0202,1"),
        ("a.png b.png", "image,code,description\na,0101,Horses\nb,0202,Beef"),
        ("S1_a.png S2_a.png", "id,HS code (4 digits)\nS1,0101\nS2,0202"),
        ("a.png b.png", "container,scan,hs_code\nX,a.png,0101\nY,b,0202"),
        ("s1_top.png s2_top.png", "scan_id,tariff code\nS1,0101\nS2,0202"),
    ],
)
def test_scans_are_found_by_name_folder_or_column(tmp_path, scans, text):
    first, second = scans.split()
    assert tags(make(tmp_path, scans, {"m.csv": text})) == {first: {"0101"}, second: {"0202"}}


def test_a_copy_corrects_the_consignment_from_one_view(port, tmp_path):
    changes = {"MSCU1234567_top.png": ["10121", "8471"]}
    export(port, "table", tmp_path / "out.csv", changes, options={"vocabulary": port / "hs.csv"})
    expected = MANIFEST.replace("8471.30.0100;Laptops;7\n;", "") + "MSCU 123456-7;8471;Computers;\n"
    assert (tmp_path / "out.csv").read_text() == expected


def amounts(folder, header, *cells):
    """What is read from each cell, in a manifest with one item per row."""
    rows = [f"scan\tdescription\t{header}", *(f"a.jpg\titem {at}\t{cell}" for at, cell in enumerate(cells))]
    found = read(make(folder, "a.jpg", {"manifest.tsv": "\n".join(rows)})).amounts
    return [found.get(("a.jpg", f"item {at}")) for at in range(len(cells))]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Qty", ["7", "1,200", "1.000", "12 PCS", "3 ctns.", ""], [7, 1200, 1000, 12, (3, "cartons"), None]),
        (
            "Quantity",
            ["1 200", "1'200", "1,00,000", "4.0", "x2", "1.2E+03"],
            [1200, 1200, 100_000, 4, 2, 1200],
        ),
        ("Menge", ["12,000", "3,000", "40,000"], [12, 3, 40]),
        ("Net weight (kg)", ["1.250", "2,5", "1.234,5"], [(1250, "kg"), (2.5, "kg"), (1234.5, "kg")]),
        ("Quantity\tUnit", ["1.250\tKGS", "0.5\tkg", "2\teach"], [(1.25, "kg"), (0.5, "kg"), 2]),
        ("Quantity", ["1,250 kg", "7 kg"], [None, (7, "kg")]),
        ("Quantity", ["3-4", "2 x 12", "about 5", "-1", "2024-03-04", "1,2,3"], [None] * 6),
        ("No. of cartons", ["5"], [(5, "cartons")]),
        ("Amount", ["5"], [5]),
        ("Amount\tCurrency", ["5\tEUR"], [None]),
    ],
)
def test_quantities_are_read_as_people_type_them(tmp_path, header, cells, expected):
    expected = [(own, "") if isinstance(own, int) else own for own in expected]
    assert amounts(tmp_path, header, *cells) == expected


def test_an_items_rows_are_summed_unless_their_units_differ_or_one_is_unclear(tmp_path):
    rows = ["8471.30.01,2", "8471.30.02,3", "0101,2", "0101,5 kg", "0202,4", "0202,3-4", "0303; 0404,6"]
    text = "container,hs,qty\n" + "".join(f"C1,{row}\n" for row in rows)
    tagging = read(make(tmp_path, "C1_a.png C1_b.png", {"m.csv": text}))
    assert tagging.amounts == {("C1_a.png", "8471.30.01"): (5, ""), ("C1_b.png", "8471.30.01"): (5, "")}
    assert "3-4 (row 7)" in tagging.warnings[0]


def test_a_container_keeps_its_row_without_items_and_without_scans(tmp_path):
    text = "container,hs,description,qty,port\nC1,0101,Horses,2,Kiel\nC2,0202,Beef,3,Cork\n"
    folder = make(tmp_path / "scans", "C1.png C2.png", {"m.csv": text})
    export(folder, "table", tmp_path / "out.csv", {"C1.png": []}, excluded={"C2.png"})
    assert (tmp_path / "out.csv").read_text() == text.replace("0101,Horses,2", ",,")


def test_a_corrected_quantity_keeps_its_unit_and_its_way_of_writing(tmp_path):
    text = "container;hs;qty\nC1;0101;4 pcs\nC1;0202;2,5 t\nC1;0303;10\nC1;03.03;5\nC1;0404;7\n"
    folder = make(tmp_path / "scans", "C1_a.png C1_b.png", {"m.csv": text})
    new = {"0101": Amount(12), "0202": Amount(7.25, "t"), "0303": Amount(8)}
    export(folder, "table", tmp_path / "out.csv", amounts={("C1_b.png", word): new[word] for word in new})
    expected = "container;hs;qty\nC1;0101;12 pcs\nC1;0202;7,25 t\nC1;0303;8\nC1;03.03;0\nC1;0404;7\n"
    assert (tmp_path / "out.csv").read_text() == expected
