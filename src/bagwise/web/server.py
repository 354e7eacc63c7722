"""Listening on a socket until the person stops it."""

import ipaddress
import logging
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from bagwise.core.errors import InputError
from bagwise.formats.options import ReadOptions
from bagwise.project.project import Project
from bagwise.web.app import create_app
from bagwise.web.state import AppState

log = logging.getLogger(__name__)

USUAL_PORT = 8765


class Listener:
    """It listens from the moment that it is made, so `url` may be opened before `run` is called."""

    def __init__(
        self, make_app: Callable[[str | None], ASGIApp], *, host: str, port: int | None, usual_port: int
    ) -> None:
        """`make_app` is given the token that requests must have, if other machines can reach `host`."""
        self._socket = _listen(host, port, usual_port)
        # Connections inherit this. Without it, each reply waits 40 ms for the header's acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, self.port = self._socket.getsockname()[:2]
        self.token = token_for(address)
        self.url = link(address, self.port, self.token)
        app = make_app(self.token)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=3)
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl+C or `stop`."""
        with self._socket, suppress(KeyboardInterrupt):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


class Server(Listener):
    """The page of one project."""

    def __init__(
        self, project: Project, options: ReadOptions, *, host: str = "127.0.0.1", port: int | None = None
    ) -> None:
        self.state = AppState(project, options)
        super().__init__(
            lambda token: create_app(self.state, token=token), host=host, port=port, usual_port=USUAL_PORT
        )
        if self.token:
            log.warning("Whoever has this link can see the images and answer. It is not encrypted.")

    def run(self) -> None:
        self.state.load()
        super().run()
        self.state.close()


def token_for(address: str) -> str | None:
    """A new secret, unless only this machine can reach the address."""
    return None if ipaddress.ip_address(address).is_loopback else secrets.token_urlsafe(24)


def link(address: str, port: int, token: str | None) -> str:
    if ipaddress.ip_address(address).is_unspecified:
        address = socket.gethostname()
    host = f"[{address}]" if ":" in address else address
    return f"http://{host}:{port}/" + (f"?token={token}" if token else "")


def _listen(host: str, port: int | None, usual_port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, usual_port), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen there: {error.strerror}. Give another --port or --host.") from error
