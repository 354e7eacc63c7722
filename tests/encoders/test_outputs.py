"""The real models, which are downloaded on first use."""

import numpy as np
import pytest

from bagwise.core.arrays import unit
from bagwise.encoders import loaded, runtime, towers
from bagwise.encoders.graph import Affine, Graph
from bagwise.encoders.models import DINO

# The first numbers of unit vectors, in thousandths: from `transformers` in float32, and for MiniLM from its
# published graph.
PINNED = {
    "dino class": "-16 7 -32 -51 5 -16 15 -25 84 80 -38 42 24 26 -50 -25 -61 -30 -23 34 89 -60",
    "dino mean": "0 20 -51 -83 16 4 7 -61 58 36 -38 47 73 19 15 19 -53 -11 -50 47 27 -62",
    "siglip image": "20 26 23 -6 -6 -1 1 -13 13 7 -37 -20 8 0 30 -39 13 -10 0 -18 15 -29",
    "siglip text": "3 -8 -33 -28 -24 -4 -5 -32 -26 21 -28 -43 -5 -3 17 -43 18 -20 -34 26 19 9",
    "minilm": "40 22 -57 -6 -33 47 146 32 94 23 -26 3 -38 37 79 13 -7 -45 -71 -83 -33 31",
}
WHOLE = np.ones((1, 1, 14, 14), np.float32)


def red_ball():
    y, x = np.indices((224, 224))
    pixels = np.stack([x, y, 255 * ((x // 28 + y // 56) % 2)], axis=-1).astype(np.uint8)
    pixels[np.hypot(x - 130, y - 100) < 50] = (230, 40, 30)
    return pixels[None]


OUTPUTS = {
    "dino class": lambda: loaded.dino(device="cpu")(red_ball())[0][0],
    "dino mean": lambda: loaded.dino(device="cpu")(red_ball())[1].mean(axis=(0, 1, 2)),
    "siglip image": lambda: loaded.siglip(device="cpu")(red_ball(), WHOLE)[0, 0],
    "siglip text": lambda: loaded.siglip_text()("a photo of a Red Ball."),
    "minilm": lambda: loaded.minilm()("a red ball"),
}


@pytest.mark.parametrize("name", PINNED)
def test_an_output_is_the_published_models(name):
    expected = np.array(PINNED[name].split(), float) / 1000
    error = unit(OUTPUTS[name]())[: len(expected)] - expected
    assert np.linalg.norm(error) < 0.25 * np.linalg.norm(expected)  # A cosine of 0.97; chance gives 1.4.


def test_a_mask_moves_the_vector_towards_what_lies_under_it():
    ball = np.hypot(*(np.indices((14, 14)) - np.array([5.75, 7.6])[:, None, None])) < 3
    inside, outside = unit(loaded.siglip(device="cpu")(red_ball(), np.float32([[ball, ~ball]]))[0])
    text = loaded.siglip_text()("a photo of a red ball.")
    assert inside @ text > outside @ text


def test_words_of_a_script_that_minilm_cannot_read_do_not_mean_the_same():
    cat, dog = map(loaded.minilm(), ("แมว", "หมา"))
    assert abs(cat @ dog) < 0.2
    assert np.array_equal(cat, loaded.minilm()("แมว"))


def test_a_text_of_any_length_is_encoded():
    for encoder in (loaded.siglip_text(), loaded.minilm()):
        for text in ("", "word " * 10_000):
            assert np.linalg.norm(encoder(text)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("precision", ["int8-paired", "uint8"])
def test_the_graphs_for_processors_without_vnni_give_the_same_tokens(precision):
    graph = towers.dino(runtime.verified_weights(DINO), precision, grid=16)
    [tokens] = runtime.start(graph).run(None, {"pixels": red_ball()})
    assert unit(tokens[0, 0]) @ unit(OUTPUTS["dino class"]()) > 0.99


def test_paired_weights_cannot_overflow_sixteen_bits():
    weights = np.random.default_rng(0).standard_t(3, (385, 200)).astype(np.float32)
    levels, scales, _ = Graph("int8-paired").rounded(weights)
    assert 255 * np.abs(levels[:-1:2].astype(int) + levels[1::2]).max() < 2**15
    assert (np.abs(levels * scales - weights) <= 0.501 * scales).all()


def test_the_precision_chosen_for_this_processor_does_not_saturate():
    graph = Graph(runtime.precision_for("cpu"))
    layer = Affine(np.ones((384, 64), np.float32), np.zeros(64, np.float32))
    session = runtime.start(graph.finish(graph.dense(graph.input("x", np.float32, [257, 384]), layer)))
    [sums] = session.run(None, {"x": np.ones((257, 384), np.float32)})
    np.testing.assert_allclose(sums, 384, rtol=1e-4)
