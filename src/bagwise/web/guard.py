"""Keeping other web sites, and other machines, away from the project."""

import ipaddress
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
PROJECT_HEADER = "X-Bagwise-Project"


class Guard:
    """Refuses what does not come from the page itself, and adds `HEADERS` to every response."""

    def __init__(self, app: ASGIApp, *, token: str | None, project: str) -> None:
        self._app, self._token, self._project = app, token, project

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        instead = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (instead or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        headers, is_front_page = request.headers, request.scope["path"] == "/"
        host = headers.get("host", "")
        # A site can point its own name at 127.0.0.1. With a token that gains it nothing: it has no cookie.
        if not self._token and not _is_loopback(host):
            return refusal(403, "bagwise answers only at localhost. Open the link that it printed.")
        own_origin = "origin" not in headers or headers["origin"].partition("://")[2] == host
        own_site = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if not own_origin or not (own_site or is_front_page):
            return refusal(403, "Requests from other web sites are refused.")
        if self._token:
            cookie = f"bagwise-{self._project}"
            if is_front_page and self._is_token(request.query_params.get("token")):
                welcome = RedirectResponse("/", 303)
                welcome.set_cookie(cookie, self._token, httponly=True, samesite="lax")
                return welcome
            bearer = headers.get("authorization", "").removeprefix("Bearer ")
            if not (self._is_token(request.cookies.get(cookie)) or self._is_token(bearer)):
                return refusal(401, "This needs a token. It is in the link that bagwise printed.")
        # A tab may outlive its server, and the next one on this port may serve another folder.
        if headers.get(PROJECT_HEADER, self._project) != self._project:
            return refusal(409, "bagwise now serves another project here. Reload the page.")
        return None

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (self._token or "").encode())


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status)


def _is_loopback(host: str) -> bool:
    """Any port will do, so that a tunnel works."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        return name.lower() == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
