"""Indexing through Dask on this machine, beside a local run on the same cores.

    python benchmarks/cluster.py FOLDER [--limit N] [--workers N]

Each run starts from an empty project, and its time includes loading the models. The cluster is a scheduler
and one single-threaded worker process per core, on loopback; starting those is not counted.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_table
from distributed import LocalCluster

from bagwise import Project
from bagwise.core.parallel import cores
from bagwise.images.find import find_images


def indexed(images, home, **options):
    """Images per second, and the vectors."""
    project, start = Project.open(images, home), time.perf_counter()
    count = project.index(**options)
    return count / (time.perf_counter() - start), project.workspace.collection.vectors[:]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, default=600)
    parser.add_argument("--workers", type=int, default=cores())
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (images := Path(scratch, "images")).mkdir()
        for number, name in enumerate(find_images(arguments.folder)[: arguments.limit]):
            shutil.copyfile(arguments.folder / name, images / f"{number}{Path(name).suffix}")
        local_rate, local = indexed(images, Path(scratch, "local"), workers=arguments.workers)
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
        with LocalCluster(n_workers=arguments.workers, threads_per_worker=1, **loopback) as cluster:
            dask_rate, remote = indexed(images, Path(scratch, "dask"), scheduler=cluster.scheduler_address)

    same = "yes" if np.array_equal(local, remote) else "no"
    print_table(
        ("Images", "Workers", "Local, images/s", "Dask, images/s", "Ratio", "Same vectors"),
        [(f"{len(local):,}", arguments.workers, local_rate, dask_rate, dask_rate / local_rate, same)],
    )


if __name__ == "__main__":
    main()
