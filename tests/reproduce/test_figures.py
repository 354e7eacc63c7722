import numpy as np
from PIL import Image

from bagwise.reproduce.figures import figure, write_table


def test_a_table_keeps_words_as_text(tmp_path):
    write_table(tmp_path / "new" / "t.csv", [{"word": "=A1", "gain": -0.5}, {"k": 2, "gain": np.nan}])
    assert (tmp_path / "new" / "t.csv").read_text().splitlines() == ["word,gain,k", "'=A1,-0.5000,", ",,2"]


def test_a_figure_is_saved_with_any_title(tmp_path):
    with figure(tmp_path / "f.png", panel=(2, 1)) as panel:
        panel.set_title(r"$\frac$")
    with Image.open(tmp_path / "f.png") as image:
        assert image.size == (300, 150)
