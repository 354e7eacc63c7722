"""Indexing beside `transformers`, with the same two encoders on the same cores or GPU.

    python benchmarks/indexing.py IMAGES [--count 300] [--device cuda] [--only rate|large|profile]

The peer needs `pip install torch transformers`. Its time covers decoding, resizing and both encoders.
bagwise's also covers fingerprints, regions, thumbnails and the store. Neither covers loading the models.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import command, print_table, timed
from PIL import Image

import bagwise
from bagwise.core.arrays import blocks, unit
from bagwise.core.parallel import cores
from bagwise.encoders import towers
from bagwise.encoders.models import DINO, SIGLIP, fetch
from bagwise.images.find import find_images

INT8_PRODUCTS = 12 * 12 * (257 * 384**2 + 196 * 768**2)
"""Multiply-adds of the dense layers per image: twelve layers of 12 width² per token."""


def peer_models():
    from transformers import AutoModel

    return AutoModel.from_pretrained(DINO.repository), AutoModel.from_pretrained(
        SIGLIP.repository
    ).vision_model


def peer_vectors(models, paths, dtype, device, batch):
    import torch

    dino, siglip = (model.to(device, dtype).eval() for model in models)
    mean, deviation = (
        torch.tensor(v, device=device)[:, None, None].float()
        for v in (towers.IMAGENET_MEAN, towers.IMAGENET_DEVIATION)
    )

    def square(path):
        return np.asarray(Image.open(path).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC))

    vectors = []
    with torch.inference_mode(), ThreadPoolExecutor(cores()) as pool:
        squares = pool.map(square, paths)
        for block in blocks(len(paths), batch):
            pixels = (
                torch.from_numpy(np.stack([next(squares) for _ in paths[block]]))
                .to(device)
                .permute(0, 3, 1, 2)
                / 255
            )
            tokens = dino(((pixels - mean) / deviation).to(dtype)).last_hidden_state
            parts = tokens[:, 0], tokens[:, 1:].mean(1), siglip((2 * pixels - 1).to(dtype)).pooler_output
            vectors.append(torch.cat(parts, 1).float())
        return torch.cat(vectors).cpu().numpy()


def our_rate(folder, device):
    """Images a second, and their vectors."""
    with tempfile.TemporaryDirectory() as home:
        project = bagwise.Project.open(folder, home)
        seconds = timed(lambda: project.index(device=device))
        return len(vectors := project.workspace.collection.vectors[:]) / seconds, vectors


def rate(folder, scratch, device):
    import torch

    paths, models = [folder / name for name in find_images(folder)], peer_models()
    our_rate(folder if device == "cuda" else copied(paths[:4], scratch / "warm"), device)
    ours, vectors = our_rate(folder, device)
    rows, batch = [("bagwise", f"{ours:.1f}", "")], 64 if device == "cuda" else 8
    is_avx2 = (
        device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"
    )  # bfloat16 is slower there.
    half = [] if is_avx2 else [torch.float16 if device == "cuda" else torch.bfloat16]
    for dtype in (torch.float32, *half):
        found = []
        peer_vectors(models, paths[:batch], dtype, device, batch)
        theirs = len(paths) / timed(lambda: found.append(peer_vectors(models, paths, dtype, device, batch)))  # noqa: B023
        rows.append(
            (f"transformers, {str(dtype).removeprefix('torch.')}", f"{theirs:.1f}", f"{ours / theirs:.1f}x")
        )
        if dtype == torch.float32:
            parts = zip(*(np.hsplit(both, [384, 768]) for both in (vectors, found[0])), strict=True)
            cosines = [f"{(unit(a) * unit(b)).sum(1).mean():.4f}" for a, b in parts]
    print_table(("", "images a second", "bagwise is faster by"), rows)
    memory = command("index", folder, "--project", scratch / "memory", "--device", device).megabytes
    print_table(
        ("cosine: DINOv2 class", "DINOv2 mean", "SigLIP", "peak MB of `index`"), [(*cosines, f"{memory:.0f}")]
    )


def large(folder, scratch, device):
    """Synthetic 12-megapixel JPEGs: mosaics of the small images, which keeps their detail per pixel."""
    paths, rng = [folder / name for name in find_images(folder)], np.random.default_rng(0)
    (scratch / "large").mkdir()
    for number in range(60):
        mosaic = Image.new("RGB", (4000, 3000))
        for place, path in enumerate(rng.choice(paths, 48)):
            mosaic.paste(Image.open(path).resize((500, 500)), (500 * (place % 8), 500 * (place // 8)))
        mosaic.save(scratch / "large" / f"{number}.jpg", quality=90)
    megabytes = np.mean([path.stat().st_size for path in (scratch / "large").iterdir()]) / 1e6
    our_rate(copied(paths[:4], scratch / "warm"), device)
    small, big = (
        our_rate(copied(paths[:120], scratch / "small"), device)[0],
        our_rate(scratch / "large", device)[0],
    )
    print_table(
        ("small, images a second", f"12 megapixels ({megabytes:.1f} MB)", "ratio"),
        [(small, big, big / small)],
    )


def profile(folder, scratch, device):
    """Where one core's time goes, and its dense layers beside one large int8 product."""
    import onnxruntime

    from bagwise.encoders.graph import Graph
    from bagwise.encoders.runtime import start

    options, spent = onnxruntime.SessionOptions(), Counter()
    options.intra_op_num_threads, options.enable_profiling, options.profile_file_prefix = (
        1,
        True,
        str(scratch / "p"),
    )
    pixels = {
        "pixels": np.asarray(Image.open(folder / find_images(folder)[0]).convert("RGB").resize((224, 224)))[
            None
        ]
    }
    for graph, inputs in (
        (towers.dino(fetch(DINO, DINO.files[0]), "int8", grid=16), pixels),
        (
            towers.siglip_image(fetch(SIGLIP, SIGLIP.files[0]), "int8"),
            pixels | {"masks": np.ones((1, 21, 196), np.float32)},
        ),
    ):
        session = onnxruntime.InferenceSession(graph, options)
        for _ in range(20):
            session.run(None, inputs)
        for event in json.loads(Path(session.end_profiling()).read_text()):
            if event["cat"] == "Node":
                spent[event["args"]["op_name"]] += event["dur"] / 20_000
    print_table(("operator", "ms an image"), spent.most_common(7))
    graph, side = Graph("int8"), 1024
    session = start(
        graph.finish(
            graph.op(
                "MatMulInteger",
                graph.input("x", np.uint8, [side, 4 * side]),
                np.ones((4 * side, side), np.int8),
            )
        )
    )
    peak = (
        4 * side**3 / timed(lambda: session.run(None, {"x": np.ones((side, 4 * side), np.uint8)}), repeat=21)
    )
    shares = (
        f"{INT8_PRODUCTS / (ms / 1000) / peak:.0%}" for ms in (spent["DynamicQuantizeMatMul"], spent.total())
    )
    print_table(
        ("peak, billion multiply-adds a second", "dense layers", "whole graphs"),
        [(f"{peak / 1e9:.0f}", *shares)],
    )


def copied(paths, folder):
    folder.mkdir(exist_ok=True)
    for number, path in enumerate(paths):
        shutil.copyfile(path, folder / f"{number:06}{path.suffix}")
    return folder


def main():
    parts = {"rate": rate, "large": large, "profile": profile}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", type=Path)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = copied(
            [args.images / name for name in find_images(args.images)[: args.count]], Path(scratch, "images")
        )
        for part in args.only:
            parts[part](folder, Path(scratch), args.device)


if __name__ == "__main__":
    main()
