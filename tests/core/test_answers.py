import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bagwise.core.answers import pack_mask, unpack_mask


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_a_mask_comes_back_as_it_was(mask):
    assert np.array_equal(unpack_mask(pack_mask(mask)), mask)


@pytest.mark.parametrize(
    "text", ["", "2x2", "0x2:", "9999x9999:eJwDAAAAAAE=", "2x2:AAAA", "9x9:eJwDAAAAAAE="]
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError):
        unpack_mask(text)


@given(st.data())
def test_a_damaged_mask_is_refused_or_keeps_its_shape(data):
    text = pack_mask(np.eye(16, dtype=bool))
    place = data.draw(st.integers(len("16x16:"), len(text)))
    try:
        mask = unpack_mask(text[:place] + data.draw(st.text(max_size=2)) + text[place + 1 :])
    except ValueError:
        return
    assert mask.shape == (16, 16)
