import hashlib
import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from bagwise import BagwiseError, InputError, read_image
from bagwise.images.decode import image_size
from bagwise.images.fingerprint import earlier_fingerprint, fingerprint

LEVELS = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
LEVELS[0, :2] = [[0], [255]]
GREY = LEVELS[..., 0]
TWELVE_BITS = LEVELS * np.uint16(16)
BANDS = np.dstack([TWELVE_BITS, np.full((24, 40, 10), 9000, np.uint16)])
PLANES = {"planarconfig": "separate"}


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"compression": "zlib"},
        {"byteorder": ">"},
        {"byteorder": ">", "compression": "zlib"},
        {"tile": (16, 16)},
    ],
)
@pytest.mark.parametrize(
    ("samples", "photometric", "options", "expected"),
    [
        (TWELVE_BITS, "rgb", {}, LEVELS),
        (LEVELS / np.float32(255), "rgb", {}, LEVELS),
        (LEVELS.astype(np.int16) - 900, "rgb", {}, LEVELS),
        (np.moveaxis(TWELVE_BITS, -1, 0), "rgb", PLANES, LEVELS),
        (np.moveaxis(LEVELS, -1, 0), "minisblack", PLANES, LEVELS),
        (np.moveaxis(BANDS, -1, 0), "minisblack", PLANES, LEVELS),
        (BANDS, "minisblack", {"planarconfig": "contig"}, LEVELS),
        (GREY * 0.25, "minisblack", {}, GREY[..., None]),
        (GREY.astype(np.float16), "minisblack", {}, GREY[..., None]),
        (GREY * np.float32(0.5), "minisblack", {}, GREY[..., None]),
        (GREY.astype(np.int16) - 100, "minisblack", {}, GREY[..., None]),
        (GREY * np.uint32(2**24), "minisblack", {}, GREY[..., None]),
        (TWELVE_BITS[..., 0], "miniswhite", {}, 255 - GREY[..., None]),
        (GREY, "miniswhite", {}, 255 - GREY[..., None]),
    ],
)
def test_every_layout_of_tiff_gives_the_same_picture(tmp_path, samples, photometric, options, expected, more):
    tifffile.imwrite(path := tmp_path / "a.tif", samples, photometric=photometric, **options | more)
    assert (read_image(path) == expected).all()
    assert image_size(path) == (40, 24)


@pytest.mark.parametrize("samples", [TWELVE_BITS, LEVELS.astype(np.float32)])
def test_deep_tiffs_are_set_upright(tmp_path, samples):
    tifffile.imwrite(path := tmp_path / "a.tif", samples, photometric="rgb", extratags=[(274, "H", 1, 6)])
    assert np.array_equal(read_image(path), np.rot90(LEVELS, -1))
    assert image_size(path) == (24, 40)


def deep_png(path, samples):
    """Pillow cannot write one."""
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    chunks = (b"IHDR" + struct.pack(">IIBBxxx", 40, 24, 16, 2), b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(own) - 4) + own + struct.pack(">I", zlib.crc32(own)) for own in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return path


def test_a_sensors_colours_are_stretched_and_a_photographs_are_not(tmp_path):
    assert np.array_equal(read_image(deep_png(tmp_path / "a.png", TWELVE_BITS)), LEVELS)
    assert np.array_equal(
        read_image(deep_png(tmp_path / "b.png", LEVELS * np.uint16(192))), LEVELS * 0.75 // 1
    )


@pytest.mark.parametrize("clean", [TWELVE_BITS[..., 0], TWELVE_BITS, LEVELS.astype(np.float32)])
def test_one_hot_pixel_does_not_blacken_a_scan(tmp_path, clean):
    samples = clean.copy()
    samples[-1, -1] = 65535
    tifffile.imwrite(path := tmp_path / "a.tif", samples, photometric="rgb" if samples.ndim > 2 else None)
    assert np.array_equal(read_image(path)[:-1, :, 0], GREY[:-1])


@pytest.mark.parametrize(("fill", "tags"), [(-9999, [(42113, "s", 0, "-9999")]), (-3.4e38, [])])
def test_what_a_map_did_not_measure_is_black(tmp_path, fill, tags):
    samples = np.vstack([GREY, np.full((24, 40), fill)]).astype(np.float32)
    tifffile.imwrite(tmp_path / "a.tif", samples, extratags=tags)
    assert np.array_equal(read_image(tmp_path / "a.tif")[..., 0], np.vstack([GREY, 0 * GREY]))


def test_scans_that_looked_alike_are_told_apart_and_keep_their_earlier_fingerprint(tmp_path):
    paths = [tmp_path / "a.tif", tmp_path / "b.tif"]
    for path, levels in zip(paths, (GREY, GREY[::-1]), strict=True):
        samples = levels.astype(np.float32)
        samples[0, 0] = 1e9
        tifffile.imwrite(path, samples)
    black = hashlib.sha256(b"40 x 24" + b"\xff" * 3 + bytes(LEVELS.size - 3)).hexdigest()[:32]
    first, second = map(fingerprint, paths)
    assert first != second and earlier_fingerprint(first) == earlier_fingerprint(second) == black


def test_a_compression_that_needs_the_extra_names_it(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", LEVELS.astype(np.float32), photometric="rgb")
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["Compression"].overwrite(5)
    with pytest.raises(BagwiseError, match=r"a\.tif.*(\[tiff\]|cannot be read)"):
        read_image(path)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_not_its_data(tmp_path, progressive):
    Image.fromarray(LEVELS).save(whole := io.BytesIO(), "JPEG", progressive=progressive)
    (tmp_path / "a.jpg").write_bytes(whole.getvalue()[:-2])
    assert np.array_equal(read_image(tmp_path / "a.jpg"), Image.open(whole))
    (tmp_path / "a.jpg").write_bytes(whole.getvalue()[:-200])
    with pytest.raises(InputError, match="cannot be read"):
        read_image(tmp_path / "a.jpg")
