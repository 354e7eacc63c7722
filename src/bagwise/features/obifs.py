"""Oriented Basic Image Features (Griffin et al. 2009): the local symmetry at each pixel, and its direction.

| flat | slope | dark blob | light blob | dark line | light line | saddle |
| --- | --- | --- | --- | --- | --- | --- |
| 0 | 1 to 8 | 9 | 10 | 11 to 14 | 15 to 18 | 19 to 22 |
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bagwise.core.arrays import Floats, Ints

LABELS = 23
FIRST_LABEL = np.array([0, 1, 9, 10, 11, 15, 19], np.uint8)
DIRECTIONS = np.array([1, 8, 1, 1, 4, 4, 4], np.uint8)
SLOPE = 1


def obif_labels(grey: Floats, *, sigma: float = 1.0, epsilon: float = 0.03) -> Ints:
    """Label each pixel of a grey image, of shape (height, width) and with values from 0 to 1.

    From the responses s_ij to derivatives of a Gaussian, λ = s20 + s02 and γ = √((s20 − s02)² + 4 s11²).
    The class is the greatest of ε s00, 2 √(s10² + s01²), λ, −λ, (γ + λ)/√2, (γ − λ)/√2 and γ, so a larger
    `epsilon` calls more of the image flat. A slope has eight directions; a line or a saddle has four.
    """
    s00, s10, s20, s01, s11, s02 = _responses(np.asarray(grey, np.float32), sigma)
    trace, stretch, shear = s20 + s02, s20 - s02, 2 * s11
    gamma = np.sqrt(stretch**2 + shear**2)
    slope = 2 * np.sqrt(s10**2 + s01**2)
    lines = (gamma + trace) * 0.5**0.5, (gamma - trace) * 0.5**0.5
    kind = np.stack([epsilon * s00, slope, trace, -trace, *lines, gamma], axis=-1).argmax(axis=-1)

    sloped, directions = kind == SLOPE, DIRECTIONS[kind]
    angle = np.arctan2(np.where(sloped, s01, shear), np.where(sloped, s10, stretch))
    return FIRST_LABEL[kind] + np.rint(angle / (2 * np.pi) * directions).astype(np.int8) % directions


def obif_histogram(
    grey: Floats, *, sigmas: tuple[float, float] = (1.0, 4.0), epsilon: float = 0.03
) -> Floats:
    """The share of pixels with each code, 23 × fine label + coarse label. Shape (529,)."""
    fine, coarse = (obif_labels(grey, sigma=sigma, epsilon=epsilon) for sigma in sigmas)
    return np.bincount((LABELS * fine + coarse).ravel(), minlength=LABELS**2) / fine.size


def _responses(grey: Floats, sigma: float) -> list[Floats]:
    """s00, s10, s20, s01, s11, s02, where s_ij = σ^(i+j) ∂^(i+j)/∂x^i∂y^j of the blurred image."""

    def derivative(image: Floats, axis: int, order: int) -> Floats:
        return sigma**order * gaussian_filter1d(image, sigma, axis, order, mode="nearest", truncate=5)

    down = [derivative(grey, 0, j) for j in range(3)]
    return [derivative(down[j], 1, i) for j in range(3) for i in range(3 - j)]
