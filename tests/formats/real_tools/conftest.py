"""The real tools, which `make test-exports` installs. They are told to stay off the network."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

TOKEN = "only-for-this-test"


def program(environment, name):
    folder = os.environ.get("BAGWISE_TEST_TOOLS")
    if not folder:
        pytest.skip("it needs the real tools: run make test-exports")
    return Path(folder).absolute() / environment / "bin" / name


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """`load(name, path)` gives what that function of load.py finds."""
    python, home = program("trainers", "python"), tmp_path_factory.mktemp("trainers")
    (home / "Ultralytics").mkdir()
    for font in ("Arial.ttf", "Arial.Unicode.ttf"):  # Or Ultralytics would download them.
        (home / "Ultralytics" / font).touch()
    environment = os.environ | {
        "YOLO_CONFIG_DIR": str(home),
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "HF_HOME": str(home),
        "HF_HUB_OFFLINE": "1",
    }

    def run(tool, path):
        command = [python, Path(__file__).with_name("load.py"), tool, path, home / "found.json"]
        subprocess.run(command, env=environment, cwd=home, check=True)
        return json.loads((home / "found.json").read_text())

    return run


@pytest.fixture(scope="session")
def document_root(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory, document_root):
    """A client of a new Label Studio on this computer."""
    command, home = program("label-studio", "label-studio"), tmp_path_factory.mktemp("label-studio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(document_root),
        "LABEL_STUDIO_BASE_DATA_DIR": str(home),
        "XDG_CONFIG_HOME": str(home),
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    options = f"start --no-browser --internal-host 127.0.0.1 --port {port} --enable-legacy-api-token"
    user = f"--username test@example.org --password {TOKEN} --user-token {TOKEN}"
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Token {TOKEN}"},
        timeout=120,
        trust_env=False,
    )
    with (
        subprocess.Popen([command, *options.split(), *user.split()], env=environment, cwd=home) as server,
        client,
    ):
        try:
            while not _is_up(client):
                assert server.poll() is None, "Label Studio stopped"
                time.sleep(1)
            yield client
        finally:
            server.terminate()


def _is_up(client):
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False
