import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "paper-active.md"


def test_the_examples_of_the_manual_run(capsys):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert (names["bag_scores"].shape, names["region_scores"].shape) == ((140,), (6,))
    assert names["curves"].questions["mine"].tolist() == [[10] * 6] * 3
    assert names["mean"][0] == 0  # Both strategies start from the same bags.
    assert "mine" in capsys.readouterr().out
    assert names["features"].shape == (2, 29)
