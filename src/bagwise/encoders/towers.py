"""The graphs of DINOv2 and of SigLIP's two towers, built from their published weights."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from bagwise.core.arrays import Floats
from bagwise.encoders.graph import Affine, Graph, Layer, Precision

LAYERS = 12
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])


class Weights:
    """The tensors of a safetensors file whose names start with `prefix`."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self._file, self._prefix = safe_open(path, "np"), prefix

    def __getitem__(self, name: str) -> Floats:
        return self._file.get_tensor(self._prefix + name)

    def affine(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"].T, self[f"{name}.bias"])


def dino(path: Path, precision: Precision, *, grid: int) -> bytes:
    """`pixels` uint8 (batch, 14 grid, 14 grid, 3) → the class token and the patch tokens, (batch, n, 384)."""
    weights, graph = Weights(path), Graph(precision)
    positions = weights["embeddings.position_embeddings"][0]
    projection = weights.affine("embeddings.patch_embeddings.projection")
    patches = _patches(graph, projection, IMAGENET_MEAN, IMAGENET_DEVIATION, grid=grid)
    first = positions[:1] + weights["embeddings.cls_token"][0]
    padded = graph.op("Pad", patches, [0, 1, 0, 0, 0, 0])  # Room for the class token.
    tokens = graph.op("Add", padded, np.concatenate([first, _resampled(positions[1:], grid)]))
    tokens = graph.transformer(tokens, _dino_layers(weights), heads=6)
    return graph.finish(graph.norm(tokens, weights.affine("layernorm")))


def siglip_image(path: Path, precision: Precision) -> bytes:
    """`pixels` uint8 (batch, 224, 224, 3) and `masks` (batch, m, 196) → a vector per mask, (batch, m, 768).

    A mask weighs the tokens that the pooling head attends to. A mask of ones gives the model's own output.
    """
    weights, graph = Weights(path, "vision_model."), Graph(precision)
    half = np.full(3, 0.5)
    patches = _patches(graph, weights.affine("embeddings.patch_embedding"), half, half, grid=14)
    tokens = graph.op("Add", patches, weights["embeddings.position_embedding.weight"])
    tokens = graph.transformer(tokens, _siglip_layers(weights), heads=12)
    pooled = _masked_pooling(graph, graph.norm(tokens, weights.affine("post_layernorm")), weights)
    mlp = (weights.affine(f"head.{name}") for name in ("layernorm", "mlp.fc1", "mlp.fc2"))
    return graph.finish(graph.mlp(pooled, *mlp))


def siglip_text(path: Path, precision: Precision) -> bytes:
    """`ids` int64 (batch, 64) → (batch, 768), read at the last position."""
    weights, graph = Weights(path, "text_model."), Graph(precision)
    ids = graph.input("ids", np.int64, ["batch", 64])
    embedded = graph.op("Gather", weights["embeddings.token_embedding.weight"], ids)
    tokens = graph.op("Add", embedded, weights["embeddings.position_embedding.weight"])
    tokens = graph.transformer(tokens, _siglip_layers(weights), heads=12)
    last = graph.norm(graph.op("Gather", tokens, -1, axis=1), weights.affine("final_layer_norm"))
    return graph.finish(graph.dense(last, weights.affine("head"), exact=True))


def _patches(graph: Graph, convolution: Affine, mean: Floats, deviation: Floats, *, grid: int) -> str:
    """The patch convolution as one dense layer on raw pixels, with their normalisation folded in."""
    kernel = convolution.weight.transpose(1, 0, 2, 3)  # (row, column, colour, width)
    size = len(kernel)
    pixels = graph.input("pixels", np.uint8, ["batch", grid * size, grid * size, 3])
    rows = graph.op("Reshape", pixels, [0, grid, size, grid, size * 3])
    flat = graph.op("Reshape", graph.op("Transpose", rows, perm=[0, 1, 3, 2, 4]), [0, grid * grid, -1])
    normalise = Affine(np.tile(1 / (255 * deviation), size * size), np.tile(-mean / deviation, size * size))
    layer = normalise.then(Affine(kernel.reshape(size * size * 3, -1), convolution.bias))
    return graph.dense(graph.as_float(flat), layer, exact=True)


def _resampled(positions: Floats, grid: int) -> Floats:
    """Position vectors for another grid, by cubic convolution with a = −0.75 as in the model's training."""
    stored = round(len(positions) ** 0.5)
    centres = (np.arange(grid) + 0.5) * stored / grid - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    t = np.abs(centres[:, None] - taps)
    cubic = np.where(t <= 1, (1.25 * t - 2.25) * t * t + 1, ((-0.75 * t + 3.75) * t - 6) * t + 3)
    mix = np.einsum("gk,gks->gs", cubic, np.eye(stored)[taps.clip(0, stored - 1).astype(int)])
    return np.kron(mix, mix) @ positions


def _masked_pooling(graph: Graph, tokens: str, weights: Weights, heads: int = 12) -> str:
    """SigLIP's attention pooling, once per mask. Its one query is constant, so it folds into the keys."""
    masks = graph.as_float(graph.input("masks", np.float32, ["batch", "masks", 196]))
    matrices, biases = (np.split(weights[f"head.attention.in_proj_{p}"], 3) for p in ("weight", "bias"))
    query = (matrices[0] @ weights["head.probe"].ravel() + biases[0]).reshape(heads, -1)
    keys = np.einsum("hd,hdw->wh", query, matrices[1].reshape(*query.shape, -1)) / query.shape[1] ** 0.5
    logits = graph.op("Transpose", graph.op("MatMul", tokens, keys), perm=[0, 2, 1])
    masked = graph.op(
        "Add", graph.op("Unsqueeze", logits, [2]), graph.op("Unsqueeze", graph.op("Log", masks), [1])
    )
    values = graph.op("Reshape", graph.dense(tokens, Affine(matrices[2].T, biases[2])), [0, 0, heads, -1])
    by_head = graph.op(
        "MatMul", graph.op("Softmax", masked), graph.op("Transpose", values, perm=[0, 2, 1, 3])
    )
    pooled = graph.op("Reshape", graph.op("Transpose", by_head, perm=[0, 2, 1, 3]), [0, 0, -1])
    return graph.dense(pooled, weights.affine("head.attention.out_proj"))


def _dino_layers(weights: Weights) -> Iterator[Layer]:
    for at in (f"encoder.layer.{number}" for number in range(LAYERS)):
        yield Layer(
            attention_norm=weights.affine(f"{at}.norm1"),
            query=weights.affine(f"{at}.attention.attention.query"),
            key=weights.affine(f"{at}.attention.attention.key"),
            value=weights.affine(f"{at}.attention.attention.value"),
            out=weights.affine(f"{at}.attention.output.dense").scaled(weights[f"{at}.layer_scale1.lambda1"]),
            mlp_norm=weights.affine(f"{at}.norm2"),
            up=weights.affine(f"{at}.mlp.fc1"),
            down=weights.affine(f"{at}.mlp.fc2").scaled(weights[f"{at}.layer_scale2.lambda1"]),
        )


def _siglip_layers(weights: Weights) -> Iterator[Layer]:
    for at in (f"encoder.layers.{number}" for number in range(LAYERS)):
        yield Layer(
            attention_norm=weights.affine(f"{at}.layer_norm1"),
            query=weights.affine(f"{at}.self_attn.q_proj"),
            key=weights.affine(f"{at}.self_attn.k_proj"),
            value=weights.affine(f"{at}.self_attn.v_proj"),
            out=weights.affine(f"{at}.self_attn.out_proj"),
            mlp_norm=weights.affine(f"{at}.layer_norm2"),
            up=weights.affine(f"{at}.mlp.fc1"),
            down=weights.affine(f"{at}.mlp.fc2"),
        )
