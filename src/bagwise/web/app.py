"""The routes, the guard and the static files, put together."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from bagwise.core.answers import ConflictError
from bagwise.core.errors import BagwiseError, InputError
from bagwise.web.guard import Guard, refusal
from bagwise.web.routes import answers, browse, export, images, review, source, status, teach, words
from bagwise.web.state import AppState, NotReadyError

# The Windows registry may say text/plain, which browsers refuse.
mimetypes.add_type("text/javascript", ".js")

STATUS_CODES = {ConflictError: 409, InputError: 400, NotReadyError: 503}


def create_app(state: AppState, *, token: str | None = None) -> FastAPI:
    """With a `token`, every request needs it. Without, only requests to a loopback name are served."""
    app = FastAPI(openapi_url=None)
    app.state.bagwise = state
    for view in (status, source, images, answers, review, teach, browse, words, export):
        app.include_router(view.router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, token=token, project=state.identity)
    explain_errors(app)
    return app


def explain_errors(app: FastAPI) -> None:
    """Reply to an error that a user can get past with its message, and no traceback."""

    @app.exception_handler(BagwiseError)
    def explain(request: Request, error: BagwiseError) -> Response:
        code = next((code for kind, code in STATUS_CODES.items() if isinstance(error, kind)), 500)
        return refusal(code, str(error))

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(400, f"The {first['loc'][-1]!r} cannot be used: {first['msg']}.")
