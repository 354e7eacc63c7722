"""The service under eight clients on this machine: its rate beside that of `index`, and its memory.

python benchmarks/service.py WORK --requests 2000

Both encode the same synthetic scans. The rate of `index` leaves out its start, as the service's does.
It needs Linux.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from common import print_table, timed

import bagwise
from bagwise.demo.port import build_port

CLIENTS = 8
PARTS = 5


def index_rate(today, work):
    def index(name):
        shutil.rmtree(work / name, ignore_errors=True)
        return bagwise.Project.open(today, work / name).index()

    count = index("warm")
    return count / timed(lambda: index("timed"))


def requests_of(today, home):
    """For each consignment, its files and fields."""
    tagging = bagwise.Project.open(today, home).workspace.tagging
    for image, words in tagging.tag_sets.items():
        amounts = {word: tagging.amounts.get((image, word)) for word in words}
        items = [{"code": word} | (amount._asdict() if amount else {}) for word, amount in amounts.items()]
        yield {
            "files": {"scans": (image, (today / image).read_bytes())},
            "data": {"items": json.dumps(items)},
        }


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path, help="A folder for the scans and their indexes.")
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--archived", type=int, default=240)
    parser.add_argument("--new", type=int, default=80)
    given = parser.parse_args()
    port = given.work / "port"
    build_port(port, archived=given.archived, new=given.new)
    requests = list(requests_of(port / "today", given.work / "read"))
    indexing = index_rate(port / "today", given.work)

    serve = "serve", port / "archive", "--vocabulary", port / "vocabulary.csv", "--port", "0"
    process = subprocess.Popen(
        [sys.executable, "-m", "bagwise", "-q", *serve], stdout=subprocess.PIPE, text=True
    )
    try:
        url, rows = process.stdout.readline().strip(), []
        with (
            httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
            ThreadPoolExecutor(CLIENTS) as pool,
        ):

            def ask(number):
                start = time.perf_counter()
                client.post("/v1/check", **requests[number % len(requests)]).raise_for_status()
                return time.perf_counter() - start

            size = given.requests // PARTS
            for end in range(size, size * PARTS + 1, size):
                start = time.perf_counter()
                waits = list(pool.map(ask, range(end - size, end)))
                rate = size / (time.perf_counter() - start)
                rows.append(
                    [end, rate, rate / indexing, statistics.median(waits), max(waits), megabytes(process)]
                )
    finally:
        process.terminate()
        process.wait()
    print(f"index: {indexing:.3g} scans a second\n")
    print_table(
        ["Requests", "A second", "Of index's rate", "Median wait, s", "Longest, s", "Memory, MB"], rows
    )


if __name__ == "__main__":
    main()
