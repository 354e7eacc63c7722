"""ONNX Runtime sessions, over graphs that are built once and cached per user."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from filelock import FileLock
from onnxruntime import InferenceSession

from bagwise.core.errors import BagwiseError, bad_file
from bagwise.encoders.graph import Affine, Graph, Precision
from bagwise.encoders.models import GRAPH_VERSION, Device, Model, damaged, fetch, user_cache

log = logging.getLogger(__name__)

SIGNED: tuple[Precision, ...] = ("int8", "int8-paired")
"""The faster precisions, the finer first."""

Builder = Callable[[Path, Precision], bytes]

onnxruntime.disable_telemetry_events()  # For Windows builds, which do not read ORT_DISABLE_TELEMETRY.


def open_session(name: str, model: Model, build: Builder, *, device: Device = "cpu") -> InferenceSession:
    """A session of the graph `name`, which is built from the model's weights if it is absent or damaged."""
    precision = precision_for(device)
    path = user_cache() / "graphs" / f"{name}-{model.sha256[:8]}-{GRAPH_VERSION}-{precision}.onnx"
    try:
        with suppress(FileNotFoundError):
            return start(_intact(path), device=device)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            with suppress(FileNotFoundError):  # Another process may have built it meanwhile.
                return start(_intact(path), device=device)
            weights = verified_weights(model)
            log.info("Preparing %s for this machine, once.", name)
            path.write_bytes(graph := build(weights, precision))
            path.with_suffix(".sha256").write_text(hashlib.sha256(graph).hexdigest())
    except OSError as error:
        fix = "Free some space, or set BAGWISE_CACHE to a folder that you can write to"
        raise bad_file(path, cause=f"the model cannot be stored ({error.strerror})", fix=fix) from error
    return start(path, device=device)


def verified_weights(model: Model) -> Path:
    path = fetch(model, model.files[0])
    if _sha256(path) != model.sha256:
        raise damaged(model, path)
    return path


def start(graph: Path | bytes, *, device: Device = "cpu") -> InferenceSession:
    """A session that runs on its caller's thread. Many threads may call it at once, one input each."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    provider = "CUDAExecutionProvider" if device == "cuda" else "CPUExecutionProvider"
    session = InferenceSession(graph, options, providers=[provider])
    if provider not in session.get_providers():  # ONNX Runtime falls back on the CPU without an error.
        raise BagwiseError("CUDA did not start: there is no usable NVIDIA GPU. Run without --device cuda.")
    return session


@cache
def precision_for(device: Device) -> Precision:
    if device == "cpu":
        return next(filter(_is_exact, SIGNED), "uint8")
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise BagwiseError(
            "--device cuda needs an NVIDIA GPU and ONNX Runtime's GPU build. "
            'Run: pip uninstall onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]"'
        )
    onnxruntime.preload_dlls()
    return "float16"


def _is_exact(precision: Precision) -> bool:
    """Whether this processor adds up the largest inputs without clipping any sum."""
    graph, weights = Graph(precision), np.random.default_rng(0).random((256, 64), np.float32) ** 4
    layer = Affine(weights, np.zeros(64, np.float32))
    session = start(graph.finish(graph.dense(graph.input("x", np.float32, [16, 256]), layer)))
    [sums] = session.run(None, {"x": np.ones((16, 256), np.float32)})
    levels, scales, _ = graph.rounded(weights)
    return np.allclose(sums, levels.sum(axis=0) * scales, rtol=1e-5)


def _intact(path: Path) -> Path:
    """Damaged weights would load and give wrong vectors, so a graph counts only with its checksum."""
    if path.with_suffix(".sha256").read_bytes() != _sha256(path).encode():
        raise FileNotFoundError(path)
    return path


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
