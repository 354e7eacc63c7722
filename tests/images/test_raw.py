import sys

import numpy as np
import pytest
import tifffile

from bagwise import InputError, read_image
from bagwise.images.decode import image_size
from bagwise.images.find import find_images
from bagwise.images.fingerprint import fingerprint
from tests.formats.folders import make, tags, xmp

pytest.importorskip("rawpy")


def dng(path, preview_side=400, packet=""):
    """A grey sensor, a preview that is red above blue, and the turn of a camera that was held upright."""
    preview = np.zeros((preview_side // 2, preview_side, 3), np.uint8)
    preview[: preview_side // 4, :, 0] = preview[preview_side // 4 :, :, 2] = 255
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (50708, "s", 0, "Test"), (274, "H", 1, 6)]
    camera += [(700, "B", len(packet), packet.encode())] if packet else []
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as file:
        file.write(preview, photometric="rgb", subfiletype=1, subifds=1, extratags=camera, metadata=None)
        file.write(np.full((64, 128), 9000, np.uint16), photometric="cfa", extratags=mosaic, metadata=None)
    return path


def test_raw_is_seen_upright_by_its_preview(tmp_path):
    pixels = read_image(path := dng(tmp_path / "a.DNG"))
    assert pixels.shape == (400, 200, 3) and image_size(path) == (200, 400)
    assert (pixels[200, 5].argmax(), pixels[200, -5].argmax()) == (2, 0)


def test_raw_with_only_an_icon_is_developed(tmp_path):
    assert read_image(dng(tmp_path / "a.dng", preview_side=40)).shape == (64, 32, 3)


def test_keywords_inside_a_dng_are_read_and_do_not_change_its_fingerprint(tmp_path):
    paths = dng(tmp_path / "a.dng", packet=xmp("cat")), dng(tmp_path / "b.dng")
    assert tags(tmp_path) == {"a.dng": {"cat"}}
    assert fingerprint(paths[0]) == fingerprint(paths[1])


def test_raw_and_jpeg_are_one_photo(tmp_path, monkeypatch, caplog):
    make(tmp_path, "a.jpg", dict.fromkeys(["A.CR2", "b.CR2", "c.nef"], "no camera's"))
    assert find_images(tmp_path) == ["a.jpg", "b.CR2", "c.nef"]
    with pytest.raises(InputError, match=r"b\.CR2.*LibRaw"):
        read_image(tmp_path / "b.CR2")
    monkeypatch.setitem(sys.modules, "rawpy", None)
    assert find_images(tmp_path) == ["a.jpg"]
    assert "RAW files (2), such as b.CR2" in caplog.text and "[raw]" in caplog.text
