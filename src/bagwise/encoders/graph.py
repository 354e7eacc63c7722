"""A small builder of ONNX graphs, with the one transformer that all three towers are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bagwise.core.arrays import Floats, Ints

Precision = Literal["int8", "int8-paired", "uint8", "float16", "float32"]
"""x86 processors without VNNI add each two neighbouring products of a byte and a weight in 16 bits, and clip
the sum. `int8-paired` keeps such pairs of weights small enough. `uint8` holds the numbers of `int8` shifted
by 128, which is exact everywhere, and slower.
"""
GREATEST_PAIR = 127
"""Rounding may add one, and 255 × 128 still fits in 16 bits."""

FUSED = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention"}
"""ONNX Runtime's own operators."""
GELU_FLOOR = -0.2
"""GELU stays above this."""


@dataclass(frozen=True)
class Affine:
    """x → x @ weight + bias, or x * weight + bias where `weight` has one axis."""

    weight: Floats
    bias: Floats

    def then(self, other: "Affine") -> "Affine":
        """This elementwise map followed by a dense one, as one dense map."""
        return Affine(self.weight[:, None] * other.weight, self.bias @ other.weight + other.bias)

    def scaled(self, factors: Floats) -> "Affine":
        return Affine(self.weight * factors, self.bias * factors)


@dataclass(frozen=True, kw_only=True)
class Layer:
    """The weights of one pre-norm transformer layer."""

    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    out: Affine
    mlp_norm: Affine
    up: Affine
    down: Affine


class Graph:
    """Collects nodes. A value is the name of a tensor; an array given in its place becomes a constant."""

    def __init__(self, precision: Precision) -> None:
        self.precision = precision
        self.rounds = not precision.startswith("float")
        self.float = np.dtype(np.float16 if precision == "float16" else np.float32)
        self._names = (f"t{number}" for number in count())
        self._graph = helper.make_graph([], "bagwise", [], [])

    def input(self, name: str, dtype: type[np.generic], shape: Sequence[int | str]) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = "com.microsoft" if kind in FUSED else ""
        output = next(self._names)
        self._graph.node.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def as_float(self, x: str) -> str:
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(self.float))

    def dense(self, x: str, layer: Affine, *, exact: bool = False) -> str:
        """A dense layer. Unless `exact`, weights are rounded per column, and inputs as they arrive."""
        if exact or not self.rounds:
            return self.op("Add", self.op("MatMul", x, layer.weight), layer.bias)
        return self.op("DynamicQuantizeMatMul", x, *self.rounded(layer.weight), layer.bias)

    def dense_per_token(self, x: str, layer: Affine) -> str:
        """A dense layer after a GELU. A few tokens are huge there, so each is rounded on its own scale."""
        if not self.rounds:
            return self.dense(x, layer)
        peaks = self.op("Add", self.op("ReduceMax", x, [-1]), -GELU_FLOOR)
        product = self.op("DynamicQuantizeMatMul", self.op("Div", x, peaks), *self.rounded(layer.weight))
        return self.op("Add", self.op("Mul", product, peaks), layer.bias)

    def norm(self, x: str, layer: Affine) -> str:
        return self.op("LayerNormalization", x, layer.weight, layer.bias, epsilon=1e-6)

    def mlp(self, x: str, norm: Affine, up: Affine, down: Affine, *, exact_up: bool = False) -> str:
        hidden = self.op("FastGelu", self.dense(self.norm(x, norm), up, exact=exact_up))
        return self.op("Add", x, self.dense_per_token(hidden, down))

    def transformer(self, x: str, layers: Iterable[Layer], *, heads: int) -> str:
        """Shape (batch, tokens, width), in and out."""
        for depth, layer in enumerate(layers):
            normed = self.norm(x, layer.attention_norm)
            projections = (self.dense(normed, part) for part in (layer.query, layer.key, layer.value))
            mixed = self.op("MultiHeadAttention", *projections, num_heads=heads)
            x = self.op("Add", x, self.dense(mixed, layer.out))
            # The first MLP's input has channels far above the rest; rounding it causes most of the error.
            x = self.mlp(x, layer.mlp_norm, layer.up, layer.down, exact_up=depth == 0)
        return x

    def finish(self, output: str) -> bytes:
        """The serialised model, with `output` as float32."""
        name = self.op("Cast", output, to=onnx.TensorProto.FLOAT)
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def rounded(self, weight: Floats) -> tuple[Ints, Floats, Ints]:
        """Eight-bit levels, with the scale and the zero point of each column."""
        scales = np.maximum(np.abs(weight).max(axis=0), 1e-12) / 127
        if self.precision == "int8-paired":  # The largest weight seldom has a large neighbour of its sign.
            pairs = np.add.reduceat(weight, np.arange(0, len(weight), 2))
            scales = np.maximum(scales, np.abs(pairs).max(axis=0) / GREATEST_PAIR)
        zeros = (
            np.full(len(scales), 128, np.uint8)
            if self.precision == "uint8"
            else np.zeros(len(scales), np.int8)
        )
        return (np.round(weight / scales) + zeros).astype(zeros.dtype), scales, zeros

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        tensor = array.astype(self.float) if array.dtype.kind == "f" else array
        self._graph.initializer.append(numpy_helper.from_array(tensor, name := next(self._names)))
        return name
