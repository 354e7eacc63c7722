import hashlib
import shutil
import subprocess

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from bagwise.images.fingerprint import fingerprint
from tests.tiny import noise


def saved(path, image=None, **options):
    (image or noise(0)).save(path, **options)
    return fingerprint(path)


def test_an_image_is_known_by_its_size_and_pixels(tmp_path):
    image = noise(0, (3, 700))
    expected = hashlib.sha256(b"3 x 700" + image.tobytes()).hexdigest()[:32]
    (text := PngInfo()).add_text("Keywords", "cat")
    assert saved(tmp_path / "a.png", image, pnginfo=text) == saved(tmp_path / "a.tif", image) == expected


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpegs_metadata_and_trailer_do_not_count_but_its_orientation_does(tmp_path, progressive):
    path, exif = tmp_path / "a.jpg", Image.Exif()
    plain = saved(path, progressive=progressive)
    path.write_bytes(path.read_bytes() + b"a phone's video clip \xff\xd9")
    assert fingerprint(path) == plain
    exif[0x010E] = "a description"
    assert saved(path, progressive=progressive, exif=exif, comment=b"\xff\xda", dpi=(300, 300)) == plain
    exif[0x0112] = 6
    assert saved(path, progressive=progressive, exif=exif) != plain
    assert saved(path, noise(1), progressive=progressive) != plain


@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_keywords_that_exiftool_writes_do_not_count(tmp_path):
    paths = [tmp_path / f"a.{suffix}" for suffix in ("jpg", "png", "tif", "webp")]
    before = [(saved(path), path.stat().st_size) for path in paths]
    subprocess.run(
        ["exiftool", "-q", "-overwrite_original", "-XMP:Subject=cat", "-Keywords=cat", *paths], check=True
    )
    for path, (picture, size) in zip(paths, before, strict=True):
        assert path.stat().st_size > size and fingerprint(path) == picture
