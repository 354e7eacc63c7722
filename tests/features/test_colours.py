import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import ImageColor

from bagwise.features.colours import COLOURS, colour_histogram, colour_labels

SHADES = {"navy": "blue", "skyblue": "blue", "saddlebrown": "brown", "silver": "grey"}


@pytest.mark.parametrize("css", [*(name for name in COLOURS if name != "brown"), *SHADES])
def test_web_colours_get_their_names(css):
    assert COLOURS[colour_labels(ImageColor.getrgb(css))] == SHADES.get(css, css)


def test_the_table_agrees_with_naming_each_pixel():
    pixels = np.random.default_rng(0).integers(0, 256, (150, 150, 3), np.uint8)
    expected = np.bincount(colour_labels(pixels).ravel(), minlength=11) / 150**2
    assert_allclose(colour_histogram(pixels), expected, atol=0.003)
    assert expected[COLOURS.index("green")] == pytest.approx(0.284, abs=0.01)
