"""The routes, the guard and the static files, put together."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from bagwise.core.errors import BagwiseError, InputError
from bagwise.web.guard import Guard, refusal
from bagwise.web.routes import answers, browse, export, images, review, status, teach, words
from bagwise.web.state import AppState, NotReadyError

mimetypes.add_type(
    "text/javascript", ".js"
)  # The Windows registry may say text/plain, which browsers refuse.


def create_app(state: AppState, *, token: str | None = None) -> FastAPI:
    """With a `token`, every request needs it. Without, only requests to a loopback name are served."""
    app = FastAPI(openapi_url=None)
    app.state.bagwise = state
    for view in (status, images, answers, review, teach, browse, words, export):
        app.include_router(view.router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(Guard, token=token, project=state.identity)

    @app.exception_handler(BagwiseError)
    def explain(request: Request, error: BagwiseError) -> Response:
        code = 400 if isinstance(error, InputError) else 503 if isinstance(error, NotReadyError) else 500
        return refusal(code, str(error))

    @app.exception_handler(RequestValidationError)
    def explain_invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(400, f"The {first['loc'][-1]!r} cannot be used: {first['msg']}.")

    return app
