"""The service's routes, behind the page's guard."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from threading import Event, Thread
from typing import Annotated, Any

import jinja2
from fastapi import FastAPI, File, Form, UploadFile
from fastapi.responses import FileResponse, HTMLResponse

from bagwise.core.errors import InputError
from bagwise.core.parallel import one_blas_thread
from bagwise.project.check.inspection import Arrival, Inspector
from bagwise.service.admission import Admission
from bagwise.service.batches import Batches
from bagwise.service.schema import MAX_SCANS, Declared, Refusal, Reply, Status, read_items
from bagwise.web.app import explain_errors
from bagwise.web.guard import Guard

log = logging.getLogger(__name__)

LOOK_EVERY = 2.0
"""Seconds between looks at the archive's files, at least."""
REST = 10
"""And this many times as long as the last look or fit took, which leaves the cores to the requests."""
LONGEST_PAUSE = 30.0
"""But no longer than this, so that a change is never long in coming."""

_HERE = Path(__file__).parent
_REFUSALS = {
    400: "A scan or an item cannot be used.",
    401: "The token is missing. It is needed wherever other machines can connect.",
    403: "The request comes from another web site.",
    408: "The upload stalled.",
    413: "The request is over --max-size.",
    503: "The queue is full. Try again after Retry-After seconds.",
}


def create_app(inspector: Inspector, *, token: str | None, max_bytes: int, queue: int) -> FastAPI:
    """`queue` requests may be under way at once."""
    batches = Batches(inspector)

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        Thread(target=_follow, args=(inspector, stopped := Event()), daemon=True).start()
        # The limit is the whole process's. Were each check to set and lift it, one would lift another's.
        with one_blas_thread(), batches:
            yield
            stopped.set()

    app = FastAPI(
        title="bagwise",
        summary="Does a consignment's manifest agree with its scans?",
        version=version("bagwise"),
        docs_url=None,  # FastAPI's own pages load their scripts from the internet.
        redoc_url=None,
        lifespan=running,
    )
    refusals: dict[int | str, dict[str, Any]] = {
        code: {"model": Refusal, "description": text}
        for code, text in (_REFUSALS | {"4XX": "Any other fault."}).items()
    }

    @app.post("/v1/check", responses=refusals, response_description="It was judged.")
    async def check(
        scans: Annotated[
            list[UploadFile], File(description=f"The consignment's views: up to {MAX_SCANS} images.")
        ],
        items: Annotated[
            str, Form(description="What is declared, as a JSON list of Declared; [] if nothing.")
        ],
        consignment: Annotated[
            str, Form(max_length=200, description="By default its first scan's name.")
        ] = "",
    ) -> Reply:
        """Judge one consignment against the archive."""
        files = {scan.filename or "": scan.file for scan in scans}
        if len(scans) > MAX_SCANS or len({name.casefold() for name in files}) < len(scans):
            raise InputError(f"A consignment has up to {MAX_SCANS} scans, each with a name of its own.")
        name = consignment.strip() or Path(next(iter(files))).stem
        return Reply.of(await asyncio.wrap_future(batches.inspect(Arrival(name, files, read_items(items)))))

    @app.get("/v1/status", response_description="It is up.")
    async def status() -> Status:
        """Whether the service is up, and which archive it uses."""
        scans = len(inspector.reference.fitted()[0].collection)
        return Status(scans=scans, fitted=inspector.fitted_at, trouble=inspector.trouble)

    app.openapi()["components"]["schemas"]["Declared"] = Declared.model_json_schema()
    page = jinja2.Template((_HERE / "openapi.html").read_text("utf-8"), autoescape=True).render(app.openapi())
    for path in ("/", "/docs"):
        app.add_route(path, lambda _: HTMLResponse(page), include_in_schema=False)
    app.add_route("/openapi.css", lambda _: FileResponse(_HERE / "openapi.css"), include_in_schema=False)
    app.add_middleware(Admission, max_bytes=max_bytes, places=queue)
    app.add_middleware(Guard, token=token, project="service")
    explain_errors(app)
    return app


def _follow(inspector: Inspector, stopped: Event) -> None:
    pause = LOOK_EVERY
    while not stopped.wait(pause):
        started = time.monotonic()
        try:
            inspector.follow_archive()
        except Exception:  # Whatever it was, the archive's next change must still be seen.
            if not stopped.is_set():
                log.exception("The archive could not be fitted again.")
        pause = min(max(LOOK_EVERY, REST * (time.monotonic() - started)), LONGEST_PAUSE)
