import io

import numpy as np
import pytest
from PIL import Image

from bagwise.core.arrays import unit
from bagwise.indexing.default import DefaultRecipe
from bagwise.indexing.packing import pack, unpack
from bagwise.indexing.recipe import encode_files
from bagwise.indexing.tiles import cut, join, tile_layout
from tests.tiny import noise


@pytest.mark.parametrize(
    ("size", "layout"),
    [((640, 480), (1, 1)), ((2900, 1000), (1, 1)), ((5000, 1000), (1, 3)), ((500, 6000), (8, 1))],
)
def test_only_long_images_are_cut(size, layout):
    assert tile_layout(size) == layout
    assert tile_layout(size, detail=True) == (2 * layout[0], 2 * layout[1])


def test_tiles_join_up_to_the_image():
    image = noise(0, (12, 8))
    assert np.array_equal(join(cut(image, (2, 3), 4), (2, 3)), image)


def test_a_very_wide_scan_is_seen_in_parts_that_keep_their_places(indexed_scans, tmp_path):
    parts = [Image.open(path).resize((224, 224)) for path in sorted(indexed_scans.glob("*.jpg"))[:3]]
    Image.fromarray(np.hstack(parts)).resize((2000, 400)).save(tmp_path / "wide.png")
    [wide] = encode_files(DefaultRecipe(), tmp_path, ["wide.png"]).values()
    alone = unit(np.array([unpack(DefaultRecipe().encode([part])[0].regions).mean(axis=0) for part in parts]))
    thirds = [unpack(wide.regions)[np.unique(labels)].mean(axis=0) for labels in np.hsplit(wide.labels, 3)]
    assert wide.labels.shape == (16, 48) and len(wide.regions) == 60
    assert (unit(np.array(thirds)) @ alone.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert Image.open(io.BytesIO(wide.thumbnail)).height >= 100


def test_the_key_changes_with_all_that_changes_the_vectors():
    assert DefaultRecipe().key == DefaultRecipe(device="cuda").key == "ae1e99fc-2c63cb7d-g1-v1-whole"
    assert (
        len({DefaultRecipe(with_siglip=a, detail=b).key for a in (False, True) for b in (False, True)}) == 4
    )


def test_packed_regions_keep_their_direction():
    vectors = unit(np.random.default_rng(0).normal(size=(20, 1152)).astype(np.float32))
    assert pack(vectors).nbytes < 12_500
    assert (unit(unpack(pack(vectors))) * vectors).sum(axis=1).min() > 0.99
    assert np.abs(unpack(pack(0 * vectors))).max() < 1e-4
