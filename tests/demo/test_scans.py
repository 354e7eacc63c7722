import re

import numpy as np

from bagwise import read_image
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import HEIGHT, WIDTH, draw_scans
from bagwise.demo.sketch import ORGANIC, STEEL, Sketch


def test_every_kind_has_its_own_six_digit_code():
    assert len({kind.code for kind in GOODS}) == len(GOODS) >= 20
    assert all(re.fullmatch(r"\d{4}\.\d\d", kind.code) for kind in GOODS)


def test_overlapping_shapes_add_their_depths():
    sketch = Sketch()
    sketch.box(ORGANIC, "0,0 60,10")
    sketch.box(STEEL, "40,0 99,10")
    row = sketch.depth()[:, 15]
    np.testing.assert_allclose(row[:, [30, 150, 270]].T, [ORGANIC, ORGANIC + STEEL, STEEL], rtol=1e-5)


def test_the_seed_alone_fixes_the_scans(tmp_path):
    few, more = draw_scans(tmp_path / "few", 2, seed=5), draw_scans(tmp_path / "more", 4, seed=5)
    for name, items in few.items():
        assert more[name] == items
        assert (tmp_path / "few" / name).read_bytes() == (tmp_path / "more" / name).read_bytes()
    assert list(draw_scans(tmp_path / "other", 2, seed=6).values()) != list(few.values())


def test_a_small_collection_has_every_kind_where_the_truth_says(tmp_path):
    truth = draw_scans(tmp_path, len(GOODS))
    assert {item.code for items in truth.values() for item in items} == {kind.code for kind in GOODS}
    for name, items in truth.items():
        assert 1 <= len(items) <= 3
        dark = read_image(tmp_path / name).min(axis=2) < 120
        for box in (box for item in items for box in item.boxes):
            assert 0 < box.left < box.right < 1 and 0 < box.top < box.bottom < 1
            left, top, right, bottom = np.rint(np.multiply(box, [WIDTH, HEIGHT] * 2)).astype(int)
            assert dark[top:bottom, left:right].mean() > 0.1
