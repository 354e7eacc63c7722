import numpy as np
import pytest
from PIL import Image

from bagwise.reproduce.figures import figure, mean_and_margin, write_table


def test_the_margin_is_students():
    assert mean_and_margin([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-4)
    assert np.isnan(mean_and_margin([1])[1])


def test_a_table_keeps_words_as_text(tmp_path):
    write_table(tmp_path / "new" / "t.csv", [{"word": "=A1", "gain": -0.5}, {"k": 2, "gain": np.nan}])
    assert (tmp_path / "new" / "t.csv").read_text().splitlines() == ["word,gain,k", "'=A1,-0.5000,", ",,2"]


def test_a_figure_is_saved_with_any_title(tmp_path):
    with figure(tmp_path / "f.png", panel=(2, 1)) as panel:
        panel.set_title(r"$\frac$")
    with Image.open(tmp_path / "f.png") as image:
        assert image.size == (300, 150)
