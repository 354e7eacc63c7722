import csv
import io
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from bagwise import BagwiseError, InputError, read_image
from bagwise.images.decode import image_size

NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)


def test_files_from_real_tools_look_as_a_person_sees_them(public_data):
    folder = public_data / "ordinary-files" / "images"
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        pixels = read_image(folder / row["file"])
        width, height = int(row["width"]), int(row["height"])
        assert pixels.shape == (height, width, 3), row["file"]
        assert image_size(folder / row["file"]) == (width, height), row["file"]
        if row["file"] == "tiff_16bit_RGB.tiff":  # Shown over the full 16-bit range, as viewers do.
            assert pixels.mean((0, 1)) == pytest.approx([42.1, 29.2, 22.1], abs=2)
            continue
        corners = [part for half in np.array_split(pixels, 2) for part in np.array_split(half, 2, axis=1)]
        columns = ("mean_r", "mean_g", "mean_b", "top_left", "top_right", "bottom_left", "bottom_right")
        measured = [*pixels.mean((0, 1)), *map(np.mean, corners)]
        assert measured == pytest.approx([float(row[c]) for c in columns], abs=2), row["file"]


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(NOISE).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), np.rot90(NOISE, -1))
    assert image_size(tmp_path / "a.png") == (24, 40)


def test_sixteen_bit_grey_is_stretched(tmp_path):
    Image.fromarray(np.array([[1000, 1200, 2000]], np.uint16)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png")[0, :, 0].tolist() == [0, 51, 255]


def test_transparency_lies_over_white(tmp_path):
    Image.new("RGBA", (2, 2), (9, 9, 9, 0)).save(tmp_path / "a.png")
    assert (read_image(tmp_path / "a.png") == 255).all()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.pbm").write_bytes(b"P4 13100 13100 ")
    with pytest.raises(InputError, match="over 170,000,000 pixels"):
        read_image(tmp_path / "a.pbm")


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP"]), st.data())
def test_a_damaged_file_gives_pixels_or_an_error_that_names_it(tmp_path_factory, kind, data):
    Image.fromarray(NOISE).save(buffer := io.BytesIO(), kind)
    content = bytearray(buffer.getvalue())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.mktemp("damaged") / "a.jpg"
    path.write_bytes(content[: data.draw(st.integers(0, len(content)))])
    try:
        assert read_image(path).shape[2] == 3
    except InputError as error:
        assert "a.jpg" in str(error)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "JPEG"])
@pytest.mark.parametrize("turn", range(1, 9))
def test_every_orientation_is_as_pillow_has_it(tmp_path, kind, turn):
    exif = Image.Exif()
    exif[0x0112] = turn
    Image.fromarray(NOISE).save(tmp_path / "a", kind, exif=exif)
    with Image.open(tmp_path / "a") as image:
        expected = ImageOps.exif_transpose(image)
    assert np.array_equal(read_image(tmp_path / "a"), expected)
    assert image_size(tmp_path / "a") == expected.size


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_garbled_exif_does_not_keep_an_image_from_being_read(tmp_path, kind):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Maker", 0x0128: 2})
    whole = exif.tobytes()
    for place in range(6, len(whole)):
        for byte in (b"\2", b"\7", b"\xff"):
            Image.new("RGB", (8, 4)).save(
                tmp_path / "a", kind, exif=whole[:place] + byte + whole[place + 1 :]
            )
            assert read_image(tmp_path / "a").size == 8 * 4 * 3


def test_floats_that_are_no_numbers_take_the_ends_of_the_range(tmp_path):
    Image.fromarray(np.float32([[np.nan, -np.inf, 1, 2, 6, np.inf]])).save(tmp_path / "a.tif")
    assert read_image(tmp_path / "a.tif")[0, :, 0].tolist() == [0, 0, 0, 51, 255, 255]
    Image.fromarray(np.float32([[np.nan, np.nan]])).save(tmp_path / "a.tif")
    assert not read_image(tmp_path / "a.tif").any()


@pytest.fixture
def heic(tmp_path):
    """Red above blue as stored, with the quarter turn of a phone that was held upright."""
    pillow_heif = pytest.importorskip("pillow_heif")
    image = Image.new("RGB", (128, 64), "blue")
    image.paste("red", (0, 0, 128, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.from_pillow(image).save(tmp_path / "a.heic", exif=exif.tobytes())
    return tmp_path / "a.heic"


@pytest.mark.parametrize("name", ["a.heic", "mailed.jpg"])
def test_heic_is_read_upright_under_any_name(heic, name):
    pixels = read_image(path := heic.rename(heic.with_name(name)))
    assert pixels.shape == (128, 64, 3) and image_size(path) == (64, 128)
    assert (pixels[64, 5].argmax(), pixels[64, -5].argmax()) == (2, 0)


def test_heic_without_its_extra_names_the_extra(heic, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(BagwiseError, match=r"a\.heic.*pip install.*\[heic\]"):
        read_image(heic)
    Image.fromarray(NOISE).save(heic, "PNG")  # Converted, but not renamed.
    assert np.array_equal(read_image(heic), NOISE)
