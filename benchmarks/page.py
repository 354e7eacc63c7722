"""How long each action of the page takes, through HTTP.

    python benchmarks/page.py FOLDER [--project DIR] [--tags PATH] [--repeats N] [--new]

It starts `bagwise open` on an indexed project and sends what the page sends. Each answer is undone again and
the concept is deleted, so the project's answers end as they began. With --new, the project is one that is
not indexed yet, and only the wait until it can be browsed, searched and taught is timed.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx
from common import print_table

CONCEPT = "page benchmark"


class Page:
    def __init__(self, url: str) -> None:
        self.http = httpx.Client(base_url=f"{url}api/", timeout=None, trust_env=False)
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.sizes: dict[str, int] = defaultdict(int)

    def get(self, action: str, path: str, /, **values: Any) -> Any:
        return self._timed(action, lambda: self.http.get(path, params=values))

    def post(self, action: str, path: str, /, **body: Any) -> Any:
        return self._timed(action, lambda: self.http.post(path, json=body))

    def wait(self, action: str, done: Callable[[dict[str, Any]], bool], *, since: float) -> dict[str, Any]:
        while not done(status := self.http.get("status", params={"rerank": True}).json()):
            if status["error"]:
                sys.exit(status["error"])
            time.sleep(0.1)
        self.seconds[action].append(time.perf_counter() - since)
        return status

    def _timed(self, action: str, send: Callable[[], httpx.Response]) -> Any:
        started = time.perf_counter()
        reply = send().raise_for_status()
        if action:
            self.seconds[action].append(time.perf_counter() - started)
            self.sizes[action] = max(self.sizes[action], len(reply.content))
        return reply.json() if reply.headers["content-type"] == "application/json" else None


def review(page: Page, status: dict[str, Any], turn: int) -> None:
    page.get("Status", "status")
    page.get("List the flagged findings", "findings", count=30)
    [finding] = page.get(
        "List unflagged ones too", "findings", kind="wrong", flagged=False, skip=turn, count=1
    )["items"]
    image, word = finding["image"], finding["tag"]["word"]
    page.post("Evidence for a finding", "evidence", finding=finding["record"])
    page.get("Its picture", "picture", image=image, size="large")
    if status["drawsHeat"]:
        page.get("Its heat map", "heat", image=image, word=word)
    saved = page.post("Save an answer", "verdict", findings=[finding["record"]], right=True)
    page.get("List the findings after it", "findings", count=30)
    page.post("Undo", "undo", action=saved["action"])
    grid = page.get("A word's grid", "findings", word=word, kind="wrong", flagged=False)
    records = [item["record"] for item in grid["items"]]
    saved = page.post("Answer for the whole grid", "verdict", findings=records, right=False)
    page.post("", "undo", action=saved["action"])
    page.get("Browse by tag", "images", by="tag", query=word)
    if status["readsWords"]:
        page.get("Search by phrase", "images", by="phrase", query=f"{word} number {turn}")


def browse(page: Page, status: dict[str, Any], share: float) -> None:
    image = page.get("Browse a page", "images", skip=int(share * status["images"]))["items"][0]["image"]
    page.get("A thumbnail", "picture", image=image)
    page.get("Search by image", "images", by="similar", query=image)
    page.get("List the words", "words", count=50)


def teach(page: Page, batches: int) -> None:
    page.post("Start a concept", "concept/start", name=CONCEPT, description="an animal")
    try:
        for _ in range(batches):
            for number, item in enumerate(
                page.post("Next batch of questions", "concept/ask", name=CONCEPT)["items"]
            ):
                page.post(
                    "Answer a question",
                    "concept/answer",
                    name=CONCEPT,
                    question=item["question"],
                    yes=number < 2,
                )
                if number == 0:
                    page.get("Progress and best matches", "concept/progress", name=CONCEPT)
    finally:
        page.post("", "concept/forget", name=CONCEPT)


def measure(page: Page, *, started: float, repeats: int) -> int:
    page.wait("Start until the page opens", lambda _: True, since=started)
    page.wait("Start until Browse and Teach work", lambda status: status["indexed"], since=started)
    status = page.wait("Start until Review works", lambda status: status["checked"], since=started)
    for turn in range(repeats):
        review(page, status, turn)
        browse(page, status, turn / repeats)
    teach(page, repeats)
    page.post("Export CSV", "export", format="csv")
    return status["images"]


def measure_new(page: Page, *, started: float) -> int:
    status = page.wait("Start until Browse works", lambda status: status["indexed"], since=started)
    page.get("The first search by phrase", "images", by="phrase", query="an animal")
    page.post("", "concept/start", name=CONCEPT, description="an animal")
    page.post("The first batch of questions", "concept/ask", name=CONCEPT)
    page.post("", "concept/forget", name=CONCEPT)
    return status["images"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--new", action="store_true")
    arguments, others = parser.parse_known_args()
    command = [sys.executable, "-m", "bagwise", "-q", "open", arguments.folder, *others]
    command += ["--port=0", "--no-browser"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := server.stdout.readline().strip()):
                sys.exit("bagwise open did not start.")
            work = measure_new if arguments.new else partial(measure, repeats=arguments.repeats)
            images = work(page := Page(url), started=started)
        finally:
            server.terminate()
    rows = (
        (
            action,
            f"{1000 * seconds[0]:,.0f}",
            f"{1000 * statistics.median(seconds):,.0f}",
            f"{page.sizes[action] / 1000:.1f}" if action in page.sizes else "",
        )
        for action, seconds in page.seconds.items()
    )
    print_table((f"Action, on {images:,} images", "First (ms)", "Median (ms)", "Largest reply (KB)"), rows)


if __name__ == "__main__":
    main()
