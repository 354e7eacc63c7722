"""Peer-group filtering: smoothing that keeps edges, and tells how rough each pixel's surroundings are."""

import numpy as np
from numba import njit

from bagwise.core.arrays import Floats

WINDOW = 5
NOISE_GAP = 12
MOST_NOISE = 3


def peer_group_filter(luv: Floats) -> tuple[Floats, Floats]:
    """Replace each pixel by the mean of the neighbours that are like it. Shape (height, width, 3).

    Also returns the roughness T: the range of those neighbours' distances to it. Shape (height, width).
    """
    margin = (WINDOW // 2, WINDOW // 2)
    planes = np.pad(np.moveaxis(luv, 2, 0).astype(np.float32, order="C"), ((0, 0), margin, margin), "edge")
    smooth, roughness = np.empty(luv.shape, np.float32), np.empty(luv.shape[:2], np.float32)
    for y in range(len(luv)):
        strip = np.ascontiguousarray(planes[:, y : y + WINDOW])
        distances = _distances(strip)
        ordered = np.sort(distances.T)  # NumPy's vectorised sort is several times faster than Numba's.
        _average_peers(strip, distances, np.ascontiguousarray(ordered), smooth[y], roughness[y])
    return smooth, roughness


@njit(cache=True, nogil=True)
def _distances(strip: Floats) -> Floats:
    """From each pixel of the strip's middle row to those of its window. Shape (window², width)."""
    half, width = WINDOW // 2, strip.shape[2] - WINDOW + 1
    squares = np.zeros((WINDOW * WINDOW, width), np.float32)
    for k in range(WINDOW * WINDOW):
        for channel in range(3):
            centres, others = strip[channel, half, half:], strip[channel, k // WINDOW, k % WINDOW :]
            for x in range(width):
                squares[k, x] += (others[x] - centres[x]) ** 2
    return np.sqrt(squares)


@njit(cache=True, nogil=True, error_model="numpy")
def _average_peers(
    strip: Floats, distances: Floats, ordered: Floats, smooth: Floats, roughness: Floats
) -> None:
    width = len(roughness)
    nearest, farthest = np.empty(width, np.float32), np.empty(width, np.float32)
    for x in range(width):
        nearest[x], farthest[x] = peer_range(ordered[x])
    roughness[:] = farthest - nearest
    totals, counts = np.zeros((3, width), np.float32), np.zeros(width, np.float32)
    is_peer = np.empty(width, np.float32)
    for k in range(WINDOW * WINDOW):
        for x in range(width):
            is_peer[x] = (distances[k, x] >= nearest[x]) & (distances[k, x] <= farthest[x])
            counts[x] += is_peer[x]
        for channel in range(3):
            others = strip[channel, k // WINDOW, k % WINDOW :]
            for x in range(width):
                totals[channel, x] += is_peer[x] * others[x]
    smooth[:] = (totals / counts).T


@njit(cache=True, nogil=True, error_model="numpy")
def peer_range(ordered: Floats) -> tuple[float, float]:
    """The least and greatest distance of the peer group, given a window's distances in rising order.

    Entries beyond a wide gap at either end are noise. The rest is cut where Fisher's criterion peaks.
    """
    low, high = 0, len(ordered)
    for k in range(1, MOST_NOISE + 1):
        if ordered[k] - ordered[k - 1] > NOISE_GAP:
            low = k
        if ordered[len(ordered) - k] - ordered[len(ordered) - k - 1] > NOISE_GAP:
            high = len(ordered) - k
    total = squares = 0.0
    for k in range(low, high):
        total += ordered[k]
        squares += float(ordered[k]) ** 2
    best, last, near = -1.0, low, 0.0
    for k in range(low, high - 1):
        near += ordered[k]
        near_mean, far_mean = near / (k + 1 - low), (total - near) / (high - k - 1)
        scatter = squares - near * near_mean - (total - near) * far_mean
        criterion = (near_mean - far_mean) ** 2 / max(scatter, 1e-9)
        if criterion > best:
            best, last = criterion, k
    return ordered[low], ordered[last]
