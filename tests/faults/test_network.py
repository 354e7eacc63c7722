"""Getting the models, against a stand-in for the hub on this machine; and no connection after that."""

import os
import shutil
import signal
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from bagwise import BagwiseError, Project
from bagwise.encoders import loaded
from bagwise.encoders.models import DINO, MINILM, SIGLIP, ModelUnavailableError, fetch, user_cache
from bagwise.indexing import default
from tests.processes import finish, python, run, start
from tests.tiny import draw, noise


class Hub(BaseHTTPRequestHandler):
    """It has DINOv2 alone. Its server's `fault` is "breaks", "stalls" or nothing."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        known = self.path == f"/{DINO.repository}/resolve/{DINO.revision}/model.safetensors"
        size = self.server.weights.stat().st_size if known else 0
        self.start = int(self.headers.get("Range", "0").removeprefix("bytes=").removesuffix("-"))
        self.send_response(403 if not known or self.server.fault == "broken" else 206 if self.start else 200)
        self.send_header("X-Repo-Commit", DINO.revision)
        self.send_header("ETag", f'"{DINO.sha256}"')
        self.send_header("Content-Length", size - self.start)
        if self.start:  # Older clients resume a download.
            self.send_header("Content-Range", f"bytes {self.start}-{size - 1}/{size}")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with self.server.weights.open("rb") as weights:
            weights.seek(self.start)
            if not (fault := self.server.fault):
                shutil.copyfileobj(weights, self.wfile)
            elif fault != "broken":
                self.wfile.write(weights.read(12_000_000))
                self.server.fault = "broken"
                self.server.halfway.set()
                if fault == "stalls":
                    self.rfile.read()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.weights, server.fault = fetch(DINO, "model.safetensors"), None
        server.requests, server.halfway = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def new_machine(folder, port):
    """The environment of a user who has no models yet, and whose hub is on this port."""
    caches = {"HF_HOME": folder / "hub", "HF_HUB_CACHE": folder / "hub", "BAGWISE_CACHE": folder / "cache"}
    hub = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": 0}
    return caches | hub | {"BAGWISE_MODELS": "", "HF_TOKEN": "made-up"}


def test_a_download_that_is_stopped_or_breaks_off_is_made_good_by_the_next_run(tmp_path, hub):
    draw(folder := tmp_path / "images", 6)
    env = new_machine(tmp_path, hub.server_port)
    hub.fault = "stalls"
    with start("index", folder, env=env) as process:
        assert hub.halfway.wait(600)
        process.kill()

    if os.name == "posix":
        hub.halfway.clear()
        hub.fault, process = "stalls", start("index", folder, env=env)
        assert hub.halfway.wait(600)
        process.send_signal(signal.SIGINT)
        finish(process, status=130)

    hub.fault = "breaks"
    _, errors = run("index", folder, env=env, status=2)
    assert errors.count("Downloading facebook/dinov2-small (88 MB") == 1
    assert "could not be downloaded" in errors and "BAGWISE_MODELS" in errors

    hub.fault = None
    out, errors = run("index", folder, env=env)
    assert out == "Images indexed: 6\n"
    assert f"{SIGLIP.repository} could not be downloaded" in errors and "without SigLIP" in errors
    assert f"from 127.0.0.1:{hub.server_port}" in errors
    assert all("/resolve/" in path for path, _ in hub.requests)
    assert {headers["Authorization"] for _, headers in hub.requests} == {"Bearer made-up"}


def test_the_public_hub_gets_no_token(monkeypatch):
    tokens = []
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    for call in ("get_hf_file_metadata", "hf_hub_download"):
        monkeypatch.setattr(f"huggingface_hub.{call}", lambda *_, token, **__: tokens.append(token) or "file")
    fetch(DINO, "model.safetensors")
    assert tokens == [False, False]


def test_no_network_on_first_use(tmp_path):
    draw(folder := tmp_path / "images", 2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        _, errors = run("check", folder, env=new_machine(tmp_path, closed.getsockname()[1]), status=2)
    assert "Check the network" in errors and "dinov2-small/model.safetensors" in errors


def test_a_folder_of_models_without_siglip_serves_check_and_search_by_image(scans, tmp_path):
    for model in (DINO, MINILM):
        for file in model.files:
            (path := tmp_path / "models" / model.name / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(fetch(model, file), path)
    shutil.rmtree(scans / ".bagwise")
    query = shutil.copy(scans / "DEMU0000002.jpg", tmp_path / "query.jpg")
    env = {"BAGWISE_MODELS": tmp_path / "models", "BAGWISE_CACHE": tmp_path / "cache"}
    out, errors = run("check", scans, env=env)
    assert " tags " in out and f"{SIGLIP.name}" in errors and "without SigLIP" in errors
    out, errors = run("search", scans, query, "--top", 1, env=env)
    assert out == "1.000  DEMU0000002.jpg\n" and "without SigLIP" in errors
    with pytest.raises(BagwiseError, match="Search by an image"):
        Project.open(scans).search("bicycles")


def lose_siglip(monkeypatch):
    def unavailable(**_):
        raise ModelUnavailableError("SigLIP is gone.", SIGLIP)

    monkeypatch.setattr(default, "siglip", unavailable)


def test_index_takes_up_siglip_once_it_can_be_had(tmp_path, monkeypatch):
    draw(tmp_path, 1)
    workspace = (project := Project.open(tmp_path)).workspace
    lose_siglip(monkeypatch)
    assert workspace.collection.encoder.text_width == workspace.recipe.encoder.text_width == 0
    monkeypatch.setattr(default, "siglip", loaded.siglip)
    project.index()
    assert workspace.collection.encoder.text_width == workspace.recipe.encoder.text_width == 768


def test_an_index_that_has_siglip_is_not_given_up_when_the_model_goes(scans, monkeypatch):
    lose_siglip(monkeypatch)
    noise(0).save(scans / "new.png")
    with pytest.raises(BagwiseError, match="SigLIP is gone"):
        Project.open(scans).index()
    (scans / "new.png").unlink()
    assert Project.open(scans).workspace.collection.encoder.reads_text


def test_once_the_models_are_there_no_command_opens_a_connection(scans, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    loaded.siglip_text(), loaded.minilm()
    shutil.copytree(user_cache() / "graphs", tmp_path / "cache" / "graphs", copy_function=linked)
    noise(0).save(scans / "new.png")
    code = """
        import os, shlex, sys

        def refuse(event, arguments):
            if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
                print(event, arguments, file=sys.stderr, flush=True)
                os._exit(9)

        sys.addaudithook(refuse)
        from bagwise.cli import main
        for line in sys.argv[1:]:
            main(shlex.split(line), standalone_mode=False)
    """
    commands = (
        "index .",
        "check . --out ../findings.csv --report ../report.html",
        "search . bicycles",
        "export . --format answers --out ../answers.jsonl",
        "answer . --from ../answers.jsonl",
        "export . --out ../tags.csv --predictions",
    )
    (home := tmp_path / "home").mkdir()
    env = {
        "HOME": home,
        "XDG_CACHE_HOME": home,
        "HF_HUB_CACHE": HF_HUB_CACHE,
        "BAGWISE_CACHE": tmp_path / "cache",
    }
    env |= {"ORT_DISABLE_TELEMETRY": None, "HF_HUB_DISABLE_TELEMETRY": None}
    out, _ = run(*commands, program=python(code), cwd=scans, env=env)
    assert "Images indexed: 21" in out and (tmp_path / "tags.csv").exists()
    # ONNX Runtime's telemetry is native code, which the hook cannot see; but it keeps its queue here.
    assert not list(home.rglob("*onnxruntime*"))


def linked(source, target):
    Path(target).symlink_to(source)
