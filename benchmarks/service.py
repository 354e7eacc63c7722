"""The service under eight clients: its scores beside the command's, its rate beside `index`'s, its memory.

python benchmarks/service.py WORK --requests 2000

Both encode the same synthetic scans. The rate of `index` leaves out its start, as the service's does. The
rates are compared by the clock, and by processor time, which other work on the machine sways less.
It needs Linux.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
from common import print_table

import bagwise
from bagwise.demo.port import build_port

CLIENTS = 8
PARTS = 5
HEADER = [
    "Requests",
    "A second",
    "Of index's rate",
    "The same, by processor time",
    "Median wait, s",
    "Memory, MB",
    "Largest difference from the command",
]


def clocks(pid):
    """Seconds by the clock, and those that a process has spent on any core."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return time.perf_counter(), (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def each_since(start, pid, count):
    return [(now - then) / count for now, then in zip(clocks(pid), start, strict=True)]


def megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024


def indexed(today, home):
    """A new project, and the two `clocks` for each of its scans. The first round loads the models."""
    for _ in range(2):
        shutil.rmtree(home, ignore_errors=True)
        project, start = bagwise.Project.open(today, home), clocks("self")
        count = project.index()
    return project, each_since(start, "self", count)


def requests_of(project):
    """For each consignment, its files and fields."""
    tagging = project.workspace.tagging
    for image, words in tagging.tag_sets.items():
        amounts = {word: tagging.amounts.get((image, word)) for word in words}
        items = [{"code": word} | (amount._asdict() if amount else {}) for word, amount in amounts.items()]
        yield {
            "files": {"scans": (image, (project.workspace.folder / image).read_bytes())},
            "data": {"items": json.dumps(items)},
        }


def difference(reply, risks, probabilities):
    """The largest between a reply's scores and the command's. An odd scan's rank is no score."""
    rows = [row for row in reply["findings"] if row["finding"] in ("wrong", "missing", "amount", "mismatch")]
    return max(
        abs(reply["risk"] - risks[reply["consignment"]]),
        *(abs(row["probability"] - probabilities[row["finding"], row["image"], row["tag"]]) for row in rows),
    )


@contextmanager
def serving(port):
    """A client of the service, and its process's id."""
    serve = "serve", port.archive, "--vocabulary", port.vocabulary, "--port", "0"
    command = [sys.executable, "-m", "bagwise", "-q", *serve]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client, process.pid
        finally:
            process.terminate()


def measured(port, home, count):
    project, (index_seconds, index_work) = indexed(port.today, home)
    findings = project.check(reference=port.archive, vocabulary=port.vocabulary)
    risks = {line.consignment: line.risk for line in findings.consignments}
    probabilities = {finding[:3]: finding.probability for finding in findings}
    requests, size = list(requests_of(project)), count // PARTS
    with serving(port) as (client, pid), ThreadPoolExecutor(CLIENTS) as pool:

        def ask(number):
            start = time.perf_counter()
            reply = client.post("/v1/check", **requests[number % len(requests)]).raise_for_status()
            return time.perf_counter() - start, difference(reply.json(), risks, probabilities)

        for end in range(size, size * PARTS + 1, size):
            start = clocks(pid)
            waits, differences = zip(*pool.map(ask, range(end - size, end)), strict=True)
            seconds, work = each_since(start, pid, size)
            rates = 1 / seconds, index_seconds / seconds, index_work / work
            yield end, *rates, statistics.median(waits), megabytes(pid), max(differences)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path, help="A folder for the scans and their indexes.")
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--archived", type=int, default=240)
    parser.add_argument("--new", type=int, default=80)
    given = parser.parse_args()
    port = build_port(given.work / "port", archived=given.archived, new=given.new)
    print_table(HEADER, measured(port, given.work / "project", given.requests))


if __name__ == "__main__":
    main()
