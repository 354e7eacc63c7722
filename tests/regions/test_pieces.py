import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from bagwise.core.arrays import unit
from bagwise.regions.pieces import connected_pieces, contours, outlined


def disc(side, x, y, radius):
    rows, columns = (np.indices((side, side)) + 0.5) / side
    return np.hypot(columns - x, rows - y) < radius


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_like_things_in_two_places_are_two_clear_pieces():
    things = disc(32, 0.25, 0.3, 0.15), disc(32, 0.75, 0.7, 0.15)
    tokens = np.eye(8)[1 * (things[0] | things[1])] + np.random.default_rng(0).normal(0, 0.1, (32, 32, 8))
    masks, clarity = connected_pieces(unit(tokens))
    assert all(ndimage.label(mask)[1] == 1 for mask in masks)
    clearest = masks[np.argsort(-clarity)[:4]]
    assert all(max(overlap(mask, thing) for mask in clearest) > 0.7 for thing in things)


def test_a_blank_image_has_pieces_too():
    masks, clarity = connected_pieces(unit(np.ones((32, 64, 4), np.float32)))
    assert len(masks) and np.isfinite(clarity).all()


def test_an_outline_moves_to_the_edge_of_the_picture():
    thing, rough = disc(160, 0.5, 0.5, 0.2), disc(32, 0.51, 0.5, 0.22)
    pixels = np.where(thing[..., None], (200, 30, 30), (60, 140, 60)).astype(np.uint8)
    assert (
        overlap(outlined(rough, pixels), thing) > 0.9 > overlap(np.kron(rough, np.ones((5, 5), bool)), thing)
    )


@pytest.mark.parametrize("seed", range(10))
def test_an_outline_is_one_piece_whatever_the_picture(seed):
    rng = np.random.default_rng(seed)
    parts, _ = ndimage.label(rng.random((32, 32)) < 0.4)
    pixels = rng.integers(0, 256, (32 + 12 * seed, 160, 3), np.uint8)
    assert ndimage.label(outlined(parts == 1 + seed, pixels))[1] == 1


@pytest.mark.parametrize("side", [16, 160])
def test_contours_enclose_the_mask_and_leave_its_holes(side):
    mask = disc(side, 0.4, 0.4, 0.3) & ~disc(side, 0.4, 0.4, 0.12) | disc(side, 1, 1, 0.2)
    filled = np.zeros((640, 640), bool)
    for loop in (loops := contours(mask)):
        ImageDraw.Draw(image := Image.new("1", (640, 640))).polygon((640 * loop).ravel().tolist(), fill=1)
        filled ^= np.asarray(image)
    assert len(loops) == 3
    assert overlap(filled, np.kron(mask, np.ones((640 // side,) * 2, bool))) > 0.95
