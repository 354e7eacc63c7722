"""The stated limits, in processes whose memory and processor time are capped."""

import io
import os
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

from bagwise.images.decode import MAX_BYTES
from tests.processes import limited, run
from tests.tiny import draw, noise

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
FEW_THREADS = {"OPENBLAS_NUM_THREADS": 1, "MALLOC_ARENA_MAX": 1}  # Each reserves memory that it never uses.


def test_images_past_the_limits_are_refused_quickly(tmp_path, indexed_scans):
    draw(tmp_path, 1)
    Image.new("1", (13_100, 13_100)).save(tmp_path / "many pixels.png")
    (tmp_path / "header.pbm").write_bytes(b"P4 999999999 999999999 ")
    noise(0).save(tmp_path / "many bytes.jpg")
    os.truncate(tmp_path / "many bytes.jpg", MAX_BYTES + 1)
    out, errors = run("index", tmp_path, program=limited(DATA=800 << 20, CPU=20), env=FEW_THREADS)
    assert out == "Images indexed: 1\n"
    assert errors.count("over 170,000,000 pixels") == 2 and errors.count("over 2,000,000,000 bytes") == 1


def test_images_at_the_limits_are_indexed_in_two_gigabytes(tmp_path, indexed_scans):
    Image.new("L", (13_000, 13_000), 90).save(tmp_path / "a.png", compress_level=1)
    Image.new("L", (1_000_000, 1), 90).save(tmp_path / "long.png")
    out, errors = run("index", tmp_path, program=limited(DATA=2000 << 20, CPU=60), env=FEW_THREADS)
    assert out == "Images indexed: 2\n", errors


def test_vectors_that_claim_to_be_huge_are_refused(tmp_path):
    np.savez(tmp_path / "own.npz", names=["a"])
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(content := io.BytesIO(), header)
    with zipfile.ZipFile(tmp_path / "own.npz", "a") as archive:
        archive.writestr("vectors.npy", content.getvalue())
    capped = {"program": limited(DATA=400 << 20, CPU=10), "env": FEW_THREADS}
    assert (
        "cannot be read" in run("index", tmp_path, "--vectors", tmp_path / "own.npz", status=2, **capped)[1]
    )
