import json

import pyarrow
import pytest
from pyarrow import parquet

from bagwise.core.errors import InputError
from tests.formats.folders import export, make, read, tags

CARD = """---
dataset_info:
  features:
  - name: light
    dtype: {class_label: {names: [day, night]}}
  - name: objects
    sequence:
    - name: category
      dtype:
        class_label:
          names: {'0': cat, '1': no, '2': dog}
---
# Pets
"""
OBJECTS = '{"file_name": "a.jpg", "objects": {"bbox": [[0, 0, 9, 9], [5, 5, 9, 9]], "category": [0, 1]}}\n'
LABEL = {"features": {"label": {"names": ["cat", "dog"], "_type": "ClassLabel"}}}


@pytest.fixture
def pets(tmp_path):
    return make(tmp_path / "pets", "train/a.jpg", {"README.md": CARD, "train/metadata.jsonl": OBJECTS})


def test_the_card_names_the_classes(pets):
    tagging = read(pets)
    assert (tagging.tag_sets, tagging.classes) == ({"train/a.jpg": ("cat", "no")}, ("cat", "no", "dog"))


def test_a_copy_keeps_the_numbers_and_refuses_a_class_without_one(pets, tmp_path):
    out, place = tmp_path / "out.jsonl", ("train/a.jpg", "cat")
    export(pets, "table", out, {"train/a.jpg": ["dog", "no"]}, replaced={place: "dog"})
    assert json.loads(out.read_text())["objects"]["category"] == [2, 1]
    with pytest.raises(InputError, match="'hen' has no number"):
        export(pets, "table", tmp_path / "new.jsonl", {"train/a.jpg": ["hen", "no"]}, replaced={place: "hen"})


def test_an_info_file_or_parquets_own_metadata_names_them_too(tmp_path):
    files = {"metadata.csv": "file_name,label\na.jpg,1\nb.jpg,-1", "dataset_info.json": LABEL}
    assert tags(make(tmp_path / "csv", files=files)) == {"a.jpg": {"dog"}}
    table = pyarrow.table(
        {"file_name": ["a.jpg"], "label": [0]}, metadata={"huggingface": json.dumps({"info": LABEL})}
    )
    parquet.write_table(table, make(tmp_path / "parquet") / "metadata.parquet")
    assert tags(tmp_path / "parquet") == {"a.jpg": {"cat"}}
