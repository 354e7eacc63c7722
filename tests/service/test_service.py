"""The service on a free loopback port, with the real models, beside the command."""

import csv
import io
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
from starlette.testclient import TestClient

from bagwise import InputError, Project
from bagwise.demo.goods import GOODS
from bagwise.demo.scans import draw_scans
from bagwise.project.check.inspection import Arrival, Inspector, Item
from bagwise.service import app
from bagwise.web.server import Listener
from tests.processes import start
from tests.tiny import read_tags
from tests.web.serving import PATIENCE, until

CODES = {kind.description: kind.code for kind in GOODS}
HEADER = "container", "image", "hs_code", "description", "quantity", "unit"


def write_manifest(folder, rows):
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])


@pytest.fixture(scope="module")
def port(indexed_scans, tmp_path_factory):
    """An archive, and a consignment of two views that declares something else than it holds."""
    root = tmp_path_factory.mktemp("port")
    archive, new = shutil.copytree(indexed_scans, root / "archive"), root / "new"
    tags = read_tags(archive / "tags.csv")
    (archive / "tags.csv").unlink()
    write_manifest(
        archive,
        [(name[:-4], name, CODES[word], word, 3, "pcs") for name in tags for word in tags[name].split(";")],
    )
    names = list(draw_scans(new, 2, seed=1, goods=GOODS[:2]))
    item = {"code": GOODS[4].code, "description": GOODS[4].description, "quantity": 40, "unit": "pcs"}
    write_manifest(new, [("C1", name, *item.values()) for name in names])
    scans = [("scans", (name, (new / name).read_bytes())) for name in names]
    return SimpleNamespace(archive=archive, new=new, scans=scans, items=json.dumps([item]))


def inspector_of(archive, **options):
    return Inspector(Project.open(archive).workspace, **options)


@pytest.fixture(scope="module")
def inspector(port):
    return inspector_of(port.archive)


@contextmanager
def serving(inspector, *, max_bytes=2**20, queue=8):
    def make(token):
        return app.create_app(inspector, token=token, max_bytes=max_bytes, queue=queue)

    listener = Listener(make, host="127.0.0.1", port=0, usual_port=0)
    (thread := threading.Thread(target=listener.run)).start()
    try:
        with httpx.Client(base_url=listener.url, timeout=PATIENCE, trust_env=False) as client:
            yield client
    finally:
        listener.stop()
        thread.join()


def post(client, port, *, scans=None, items=None, **options):
    data = {"consignment": "C1", "items": items or port.items}
    return client.post("/v1/check", files=scans or port.scans, data=data, **options)


def test_eight_clients_get_the_scores_of_the_command_and_nothing_is_stored(port, tmp_path):
    expected = Project.open(port.new, tmp_path / "project").check(reference=port.archive)
    (scratch := tmp_path / "scratch").mkdir()
    process = start("serve", port.archive, "--port", 0, env={"TMPDIR": scratch})
    try:
        url = process.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:"), process.communicate()
        before = {path: path.stat().st_mtime_ns for path in port.archive.rglob("*")}
        with (
            httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client,
            ThreadPoolExecutor(8) as pool,
        ):
            replies = [reply.json() for reply in pool.map(lambda _: post(client, port), range(8))]
        assert not list(scratch.glob("bagwise-*"))
        assert {path: path.stat().st_mtime_ns for path in port.archive.rglob("*")} == before
    finally:
        process.kill()
        process.communicate()
    assert replies == [replies[0]] * 8
    reply, [line] = replies[0], expected.consignments
    assert [reply[name] for name in line._fields[:4]] == [
        "C1",
        pytest.approx(line.risk),
        line.open,
        line.reason,
    ]
    rows = [
        tuple(row[name] for name in ("finding", "image", "tag", "probability", "flagged"))
        for row in reply["findings"]
    ]
    assert rows == [(*own[:3], pytest.approx(own.probability), own.flagged) for own in expected]
    assert {"wrong", "missing"} <= {row[0] for row in rows}


def test_consignments_that_are_checked_together_get_what_each_would_get_alone(port, inspector):
    def arrival(content, code):
        return Arrival("C", {"side.jpg": io.BytesIO(content)}, [Item(code, quantity=2, unit="pcs")])

    def summary(outcome):
        if isinstance(outcome, InputError):
            return str(outcome)
        rows = [own._replace(probability=round(own.probability, 3)) for own in outcome.findings]
        return outcome.consignment._replace(risk=round(outcome.consignment.risk, 3)), sorted(rows)

    first, second = (arrival(scan[1][1], kind.code) for scan, kind in zip(port.scans, GOODS, strict=False))
    copy, unknown = arrival(port.scans[0][1][1], GOODS[3].code), arrival(port.scans[1][1][1], "9999.99")
    broken = arrival(b"no picture", GOODS[0].code)
    alone = {own: summary(*inspector.inspect([own])) for own in (first, second, copy, unknown, broken)}
    for batch in ([first, unknown, second], [first, copy], [broken, second]):
        assert list(map(summary, inspector.inspect(batch))) == list(map(alone.get, batch))


def test_what_cannot_be_judged_whole_is_refused_with_its_cause(port, inspector):
    (_, (_, good)), _ = port.scans
    cases = [
        ({"scans": [port.scans[0], ("scans", ("side.jpg", b"not a picture"))]}, "side.jpg: "),
        ({"scans": [("scans", ("cut.jpg", good[: len(good) // 2]))]}, "cut.jpg: "),
        ({"scans": [("scans", ("today/side.jpg", good))]}, "no name for a scan"),
        ({"scans": [("scans", ("manifest.csv", good))]}, "no name for a scan"),
        ({"scans": [("scans", (name, good)) for name in ("a.jpg", "A.jpg")]}, "a name of its own"),
        ({"items": "8712.00"}, "`items` cannot be used"),
        ({"items": '["8712.00", {"code": 303.4}]'}, "item 2 code"),
        ({"items": '[{"code": "8712.00", "quantity": -1}]'}, "item 1 quantity"),
    ]
    with serving(inspector) as client:
        for request, message in cases:
            reply = post(client, port, **request)
            assert reply.status_code == 400 and message in reply.json()["detail"], reply.text
            assert "bagwise-" not in reply.text
        assert client.post("/v1/check", files=port.scans).status_code == 400
        undeclared = post(client, port, items="[]").json()
    assert "missing" in {row["finding"] for row in undeclared["findings"]}


def test_a_request_past_the_size_or_the_queue_is_refused_without_waiting(port, inspector, monkeypatch):
    entered, release, inspect = threading.Event(), threading.Event(), inspector.inspect

    def held(*arguments):
        entered.set()
        release.wait(PATIENCE)
        return inspect(*arguments)

    monkeypatch.setattr(inspector, "inspect", held)
    with serving(inspector, queue=1) as client, ThreadPoolExecutor(1) as pool:
        large = client.build_request("POST", "/v1/check", files=[("scans", ("a.jpg", bytes(2**20)))])
        assert client.send(large).status_code == 413
        kind = {"content-type": large.headers["content-type"]}
        assert client.post("/v1/check", content=iter(large.stream), headers=kind).status_code == 413
        first = pool.submit(post, client, port)
        entered.wait(PATIENCE)
        second, status = post(client, port), client.get("/v1/status")
        release.set()
        assert (second.status_code, second.headers["retry-after"], status.status_code) == (503, "1", 200)
        assert first.result().status_code == 200


def test_it_has_the_guards_of_the_page_and_describes_itself(inspector):
    def client(token, name="localhost"):
        return TestClient(
            app.create_app(inspector, token=token, max_bytes=1, queue=1), base_url=f"http://{name}"
        )

    assert client(None, "elsewhere.test").get("/v1/status").status_code == 403
    assert client(None).post("/v1/check", headers={"origin": "http://elsewhere.test"}).status_code == 403
    assert client("secret").post("/v1/check").status_code == 401
    assert (
        client("secret").get("/v1/status", headers={"authorization": "Bearer secret"}).json()["scans"] == 20
    )
    assert "/v1/check" in client(None).get("/openapi.json").json()["paths"]
    page = client(None).get("/docs").text
    assert "POST /v1/check" in page and "quantity" in page and "<script" not in page


def test_a_changed_archive_is_picked_up_and_a_broken_one_is_not_and_no_request_fails(
    port, tmp_path, monkeypatch
):
    monkeypatch.setattr(app, "LONGEST_PAUSE", 0.05)
    archive = shutil.copytree(port.archive, tmp_path / "archive")
    with pytest.raises(InputError, match="lies in the archive"):
        inspector_of(archive, keep=archive / "kept")
    with serving(inspector_of(archive, keep=tmp_path / "kept")) as client:

        def status_after_a_request():
            reply = post(client, port, scans=port.scans[:1]).raise_for_status()
            kept = tmp_path / "kept" / reply.json()["kept"]
            assert {path.name for path in kept.iterdir()} == {"manifest.csv", port.scans[0][1][0]}
            return client.get("/v1/status").json()

        Project.open(archive).exclude(min(archive.glob("*.jpg")).name)
        until(lambda: status_after_a_request()["scans"] == 19)
        (archive / "manifest.csv").unlink()
        until(lambda: "no tags" in status_after_a_request()["trouble"])
