import socket

import pytest
from fastapi.testclient import TestClient

from bagwise import Project
from bagwise.core.answers import Answer
from bagwise.core.errors import InputError
from bagwise.formats.options import ReadOptions
from bagwise.web.app import create_app
from bagwise.web.server import Server, link, token_for
from bagwise.web.state import AppState
from tests.web.serving import stored

IGNORE = {"word": "sky", "ignored": True}


@pytest.fixture
def client(tmp_path):
    """The app alone, in this process: nothing is sent over a socket."""

    def make(token=None):
        app = create_app(AppState(Project.open(tmp_path), ReadOptions()), token=token)
        return TestClient(app, base_url="http://127.0.0.1:8765")

    return make


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "127.0.0.1:8765", "[::1]:8765"])
def test_loopback_names_are_served_on_any_port(client, host):
    assert client().get("/api/status", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Host": "localhost.site.example:8765"},
        {"Host": "127.0.0.1.site.example"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_write(client, tmp_path, headers):
    assert client().get("/api/status", headers=headers).status_code == 403
    assert client().post("/api/ignore", json=IGNORE, headers=headers).status_code == 403
    assert not stored(tmp_path)


def test_the_page_itself_may_write(client, tmp_path):
    headers = {"Origin": "http://127.0.0.1:8765", "Sec-Fetch-Site": "same-origin"}
    action = Project.open(tmp_path).workspace.answer_log.add([Answer(about="ignore", yes=True, word="sky")])
    assert client().post("/api/undo", json={"action": action}, headers=headers).json() == {"undone": 1}
    assert not stored(tmp_path)


def test_a_link_may_lead_to_the_page_but_no_site_may_frame_it(client):
    reply = client().get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert reply.status_code == 200
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    assert reply.headers["Cross-Origin-Resource-Policy"] == "same-origin"


def test_a_tab_of_another_project_cannot_answer(client, tmp_path):
    reply = client().post("/api/ignore", json=IGNORE, headers={"X-Bagwise-Project": "another"})
    assert reply.status_code == 409
    assert not stored(tmp_path)


def test_a_token_is_needed_everywhere_and_leaves_the_address(client):
    visitor = client(token="secret")
    for path in ("/", "/?token=guess", "/?token=é", "/main.js", "/api/status", "/api/status?token=secret"):
        assert visitor.get(path).status_code == 401
    for token, status in (("guess", 401), ("secret", 200)):
        assert visitor.get("/api/status", headers={"Authorization": f"Bearer {token}"}).status_code == status
    reply = visitor.get("/?token=secret")
    assert (reply.status_code, reply.url.query) == (200, b"")
    assert "httponly" in reply.history[0].headers["Set-Cookie"].lower()
    assert visitor.get("/api/status").status_code == 200
    assert (
        visitor.post("/api/ignore", json=IGNORE, headers={"Origin": "http://site.example"}).status_code == 403
    )


def test_every_address_but_loopback_gets_a_token_of_its_own():
    assert [token_for("127.0.0.1"), token_for("::1")] == [None, None]
    tokens = {token_for(address) for address in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(tokens) == 3 and all(len(token) >= 32 for token in tokens)
    assert link("2001:db8::1", 80, "secret") == "http://[2001:db8::1]:80/?token=secret"


def test_a_port_that_is_taken_is_refused_with_a_fix(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        Server(Project.open(tmp_path), ReadOptions(), port=taken.getsockname()[1])
