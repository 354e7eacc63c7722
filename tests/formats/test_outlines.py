import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from bagwise import InputError
from bagwise.formats.options import ReadOptions
from bagwise.formats.outlines import read_outlines

COW = np.zeros((16, 32), np.uint8)
COW[4:12, 8:16] = 1


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("RGB", (32, 16)).save(tmp_path / "images" / "a.jpg")
    return tmp_path


def with_mask(folder, mask=COW):
    (folder / "masks").mkdir()
    Image.fromarray(mask).save(folder / "masks" / "a.png")
    (folder / "classes.txt").write_text("background\r\ncow\r\n", "utf-8-sig", newline="")


def with_void_border(folder):
    with_mask(folder, np.where(np.arange(32) < 4, np.uint8(255), COW))


def with_box_table(folder):
    (folder / "tags.csv").write_text("image,tags\na.jpg,cow\n")
    (folder / "boxes.csv").write_text("image,tag,x0,y0,x1,y1\na.jpg,cow,8,4,16,12\n")


def with_coco(folder):
    coco = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 32, "height": 16}],
        "categories": [{"id": 1, "name": "cow"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [8, 4, 8, 8]}],
    }
    (folder / "annotations.json").write_text(json.dumps(coco))


def with_yolo(folder):
    (folder / "labels").mkdir()
    (folder / "labels" / "a.txt").write_text("0 0.375 0.5 0.25 0.5\n")
    (folder / "classes.txt").write_text("cow\n")


@pytest.mark.parametrize("add", [with_mask, with_void_border, with_box_table, with_coco, with_yolo])
def test_every_source_gives_the_same_outline(folder, add):
    add(folder)
    (outline,) = read_outlines(folder, ReadOptions())
    assert outline.image == folder / "images" / "a.jpg"
    assert list(outline.masks(8, 16)) == ["cow"]
    assert_array_equal(outline.masks(8, 16)["cow"], COW[::2, ::2])


@pytest.mark.parametrize("add", [with_mask, with_box_table])
def test_an_image_with_no_outline_is_unknown_rather_than_negative(folder, add, caplog):
    add(folder)
    Image.new("RGB", (32, 16)).save(folder / "images" / "b.jpg")
    assert len(read_outlines(folder, ReadOptions())) == 1
    assert "Left out 1 of 2" in caplog.text


def test_tags_alone_are_refused(folder):
    (folder / "tags.csv").write_text("image,tags\na.jpg,cow\n")
    with pytest.raises(InputError, match="none of its images has a mask or a box"):
        read_outlines(folder, ReadOptions())


@pytest.mark.parametrize(
    ("mask", "message"),
    [(COW * 2, "class 2 has no name"), (np.dstack([COW] * 3), "colours"), (COW.T, "turned")],
)
def test_a_bad_mask_is_explained(folder, mask, message):
    with_mask(folder, mask)
    with pytest.raises(InputError, match=message):
        read_outlines(folder, ReadOptions())[0].masks(16, 32)
