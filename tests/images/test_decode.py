import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bagwise import InputError, read_image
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
