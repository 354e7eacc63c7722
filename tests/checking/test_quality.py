import numpy as np
from PIL import Image, ImageFilter

from bagwise.checking.quality import find_defects
from bagwise.indexing.recipe import sketch, thumbnail
from tests.tiny import noise


def defects(images):
    sketches = np.array([list(sketch(image)) for image in images], np.float32)
    jpegs = list(map(thumbnail, images))
    found = find_defects(sketches, jpegs.__getitem__, np.array(list(map(len, jpegs))))
    return {defect: positions.tolist() for defect, positions in found.items() if len(positions)}


def crisp(count):
    return [noise(seed).resize((160, 120), Image.Resampling.NEAREST) for seed in range(count)]


def test_blank_dark_and_blurred_images_are_found():
    images = crisp(20)
    assert defects(images) == {}
    images[3] = Image.new("RGB", (160, 120), "white")
    images[5] = images[5].point(lambda level: level // 8)
    images[8] = images[8].filter(ImageFilter.GaussianBlur(3))
    assert defects(images) == {"blank": [3], "dark": [5], "blurred": [8]}


def test_what_is_the_rule_in_a_collection_is_no_defect():
    assert defects([image.point(lambda level: level // 8) for image in crisp(20)]) == {}
    assert defects([image.filter(ImageFilter.GaussianBlur(3)) for image in crisp(20)]) == {}
