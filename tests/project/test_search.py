import pytest
from PIL import Image

from bagwise import InputError, Project
from tests.tiny import read_tags

NAME = "DEMU0000004.jpg"


def test_a_phrase_finds_the_scans_that_show_it(scans):
    tags = read_tags(scans / "tags.csv")
    assert all("bicycles" in tags[match.image] for match in Project.open(scans).search("bicycles", top=3))


def test_an_image_is_found_by_its_name_or_its_path_with_no_model(scans, no_encoding):
    for query in (NAME, str(scans / NAME), scans / NAME):
        assert Project.open(scans).search(query, top=1) == [(NAME, pytest.approx(1))]


def test_any_image_file_finds_its_like(scans, tmp_path):
    with Image.open(scans / NAME) as image:
        image.resize((500, 225)).save(tmp_path / "smaller.png")
    matches = Project.open(scans).search(tmp_path / "smaller.png", top=99)
    assert len(matches) == 20 and matches[0].image == NAME


@pytest.mark.parametrize(
    ("query", "cause"), [(" ", "empty"), ("typo.jpg", "no such file"), ("\udcff", "Unicode")]
)
def test_a_query_that_cannot_be_used_says_why(scans, query, cause):
    with pytest.raises(InputError, match=cause):
        Project.open(scans).search(query)
