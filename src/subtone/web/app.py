"""What the two applications share: a page, its files, and errors as reasons."""

import mimetypes
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from subtone import __version__
from subtone.errors import DataError, SubtoneError, TooLongError, UsageError
from subtone.evaluation.palette import COLOURS

STATIC = Path(__file__).with_name("static")
STATUSES = {TooLongError: 413, UsageError: 422, DataError: 422, SubtoneError: 500}

# Windows takes this from its registry, where it is often wrong, and browsers then refuse it.
mimetypes.add_type("text/javascript", ".js")


def make_app(
    pages: Mapping[str, str],
    *,
    statuses: Mapping[type[SubtoneError], int] | None = None,
    openapi_url: str | None = None,
) -> FastAPI:
    """Start an application that shows the static file given for each path.

    ``statuses`` gives the HTTP status of errors that are particular to it.
    """
    app = FastAPI(
        title="subtone", version=__version__, openapi_url=openapi_url, docs_url=None, redoc_url=None
    )
    app.mount("/static", StaticFiles(directory=STATIC))
    for path, file in pages.items():
        app.add_route(path, partial(_page, file))
    app.add_route("/palette.css", _palette)
    for kind, status in (*STATUSES.items(), *(statuses or {}).items()):
        app.add_exception_handler(kind, partial(_explain, status))
    app.add_exception_handler(RequestValidationError, _explain_invalid)
    return app


def _page(file: str, _: Request) -> Response:
    return FileResponse(STATIC / file)


def _palette(_: Request) -> Response:
    colours = "".join(f"--colour-{index}: {colour}; " for index, colour in enumerate(COLOURS))
    return Response(f":root {{ --colours: {len(COLOURS)}; {colours}}}", media_type="text/css")


def _explain(status: int, _: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, status)


def _explain_invalid(_: Request, error: Any) -> Response:
    faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
    return JSONResponse({"detail": " ".join(faults)}, 422)
