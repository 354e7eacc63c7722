import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from bagwise.features.obifs import obif_histogram, obif_labels

Y, X = np.mgrid[-30:31, -30:31].astype(float)


def ridge(across):
    return np.exp(-(across**2) / 18)


PATTERNS = {
    "constant": (0 * X + 0.5, 0),
    "black": (0 * X, 0),
    "dark spot": (1 - ridge(X) * ridge(Y), 9),
    "light spot": (ridge(X) * ridge(Y), 10),
    "dark vertical line": (1 - ridge(X), 11),
    "dark rising line": (1 - ridge((X + Y) / 2**0.5), 12),
    "dark horizontal line": (1 - ridge(Y), 13),
    "dark falling line": (1 - ridge((X - Y) / 2**0.5), 14),
    "light horizontal line": (ridge(Y), 15),
    "light vertical line": (ridge(X), 17),
    "saddle": (0.5 + (ridge(Y) - ridge(X)) / 2, 19),
    "turned saddle": (0.5 + (ridge(X) - ridge(Y)) / 2, 21),
    **{
        f"brighter towards {45 * turn} degrees": (
            0.5 + np.tanh((X * np.cos(turn * np.pi / 4) + Y * np.sin(turn * np.pi / 4)) / 5) / 2,
            1 + turn,
        )
        for turn in range(8)
    },
}


@pytest.mark.parametrize("name", PATTERNS)
def test_drawn_patterns_get_their_label_at_every_scale(name):
    image, label = PATTERNS[name]
    assert [obif_labels(image, sigma=sigma)[30, 30] for sigma in (1, 2, 4)] == [label] * 3


def plain_label(s00, s10, s01, s20, s11, s02):
    trace, gamma = s20 + s02, np.hypot(s20 - s02, 2 * s11)
    q8 = round(np.degrees(np.arctan2(s01, s10)) / 45) % 8
    q4 = round(np.degrees(np.arctan2(2 * s11, s20 - s02)) / 90) % 4
    scores = {
        0: 0.03 * s00,
        1 + q8: 2 * np.hypot(s10, s01),
        9: trace,
        10: -trace,
        11 + q4: (gamma + trace) / 2**0.5,
        15 + q4: (gamma - trace) / 2**0.5,
        19 + q4: gamma,
    }
    return max(scores, key=scores.get)


def test_labels_match_the_plain_rule():
    image, sigma = np.random.default_rng(0).random((50, 60)), 2
    image[:15, :15] = 0.5
    responses = [
        sigma ** (i + j) * gaussian_filter(image, sigma, order=(j, i), mode="nearest", truncate=5)
        for i, j in [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]
    ]
    expected = np.vectorize(plain_label)(*responses)
    assert set(expected.ravel()) == set(range(23))
    assert (obif_labels(image, sigma=sigma) == expected).mean() > 0.999


def test_histogram_tallies_pairs_of_labels():
    image = np.random.default_rng(1).random((30, 40))
    expected = np.zeros((23, 23))
    np.add.at(expected, (obif_labels(image, sigma=1), obif_labels(image, sigma=4)), 1 / image.size)
    assert_allclose(obif_histogram(image), expected.ravel())
