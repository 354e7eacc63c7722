import itertools
import re
import shutil
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "teach.md"


def test_the_examples_of_the_manual_run(scans, tmp_path, monkeypatch):
    for folder in ("photos", "more-photos"):
        shutil.copytree(scans, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    replies = itertools.cycle("ynn")
    names = {"input": lambda prompt: next(replies)}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert names["cow"].progress().answers == 20
    assert names["heat"].ndim == 2
    assert names["probabilities"].keys() == names["cow"].predict().keys()
    assert names["probabilities"][names["best"].image] > 0.5
