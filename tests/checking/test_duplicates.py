import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from bagwise.checking.alignment import is_copy
from bagwise.checking.duplicates import Copies, originals
from tests.tiny import noise


def compressed(image, quality=30):
    image.save(jpeg := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(jpeg)


def shirt(colour, seed=0):
    """A synthetic product photo: one outline on white, with a print of its own."""
    image = Image.new("RGB", (240, 240), "white")
    outline = [(70, 30), (170, 30), (220, 90), (180, 110), (180, 215), (60, 215), (60, 110), (20, 90)]
    ImageDraw.Draw(image).polygon(outline, fill=colour)
    image.paste(noise(seed, (14, 14)).convert("L").resize((90, 90), Image.Resampling.BICUBIC), (75, 70))
    return image


CHANGES = {
    "mirrored": ImageOps.mirror,
    "shrunk": lambda image: image.resize((100, 100)),
    "cropped": lambda image: image.crop((25, 8, 228, 220)),
    "darker": lambda image: image.point(lambda level: level * 0.8),
    "all at once": lambda image: ImageOps.mirror(image.crop((10, 22, 215, 235))).resize((180, 160)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_is_one_and_another_product_in_its_pose_is_not(change):
    original = shirt("hotpink")
    copy, other_colour, other_print = (
        compressed(CHANGES[change](each)) for each in (original, shirt("purple"), shirt("hotpink", seed=1))
    )
    assert is_copy(original, copy) and is_copy(copy, original)
    assert not is_copy(original, other_colour) and not is_copy(original, other_print)


def test_blank_images_are_copies_only_in_one_colour():
    grey, red = (Image.new("RGB", (40, 3), colour) for colour in ("grey", "red"))
    assert is_copy(grey, grey.resize((64, 64))) and not is_copy(grey, red)


def chain(count):
    return Copies(np.arange(count - 1), np.arange(1, count), np.ones(count - 1))


def test_pairs_do_not_chain_into_groups():
    found = originals(chain(5), lambda a, b: abs(a - b) == 1, splits=np.zeros(5, int))
    assert found.tolist() == [-1, 0, -1, 2, -1]


def test_copies_find_their_original_through_each_other():
    assert originals(chain(4), lambda *_: True, splits=np.array([1, 1, 0, 1])).tolist() == [2, 2, -1, 2]


def test_a_copy_of_a_copy_is_still_a_leak():
    found = originals(chain(3), lambda a, b: abs(a - b) == 1, splits=np.array([0, 0, 1]))
    assert found.tolist() == [-1, 0, 1]
