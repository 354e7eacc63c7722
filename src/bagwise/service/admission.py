"""Refusing at once what the service could not do soon, before the request's body is read."""

import asyncio

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bagwise.web.guard import refusal

PATIENCE = 120
"""Seconds for a whole upload, which is the largest request at about 5 Mbit/s. A stalled one holds a place."""


class Admission:
    """Bounds the size of each POST, and how many are being read, waiting or being checked."""

    def __init__(self, app: ASGIApp, *, max_bytes: int, places: int) -> None:
        self._app, self._max_bytes, self._places = app, max_bytes, places
        self._taken = 0  # Only the event loop's thread counts, so it needs no lock.
        self._too_large = (
            f"A request may have {max_bytes / 2**20:g} MB. Send smaller scans, or raise --max-size."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        if int(Headers(scope=scope).get("content-length", 0)) > self._max_bytes:
            return await refusal(413, self._too_large)(scope, receive, send)
        if self._taken >= self._places:
            busy = refusal(503, f"{self._places} consignments are waiting already. Try again in a moment.")
            busy.headers["Retry-After"] = "1"
            return await busy(scope, receive, send)
        self._taken += 1
        try:
            return await self._app(scope, self._bounded(receive), send)
        finally:
            self._taken -= 1

    def _bounded(self, receive: Receive) -> Receive:
        """A body that comes in chunks does not say its size beforehand."""
        left, deadline = self._max_bytes, asyncio.get_running_loop().time() + PATIENCE

        async def receive_within_bounds() -> Message:
            nonlocal left
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"The request did not arrive within {PATIENCE} seconds.") from None
            if (left := left - len(message.get("body", b""))) < 0:
                raise HTTPException(413, self._too_large)
            return message

        return receive_within_bounds
