"""The prediction server."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Annotated, Any, Unpack

import pandas as pd
from fastapi import FastAPI, HTTPException, Query, Request, Response

from subtone.features.extractor import ExtractionOptions
from subtone.features.records import Status
from subtone.model.model import Model
from subtone.runtime import count_cores
from subtone.web import schema
from subtone.web.app import make_app
from subtone.web.limits import Limits
from subtone.web.uploads import read_upload


class _Places:
    """Counts the requests in hand, from their first byte. Only the event loop touches it."""

    def __init__(self, count: int) -> None:
        self._free = count

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._free:
            raise HTTPException(503, "The server is busy. Try again.", {"Retry-After": "1"})
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


def create_app(model: Model, limits: Limits, **options: Unpack[ExtractionOptions]) -> FastAPI:
    """Serve a model. ``options`` are as for ``Extractor``."""
    model.extractor(**options)  # Fail now, not on the first request.
    app = make_app({"/": "serve.html", "/docs": "docs.html"}, openapi_url="/openapi.json")
    places = _Places(limits.requests)
    workers = ThreadPoolExecutor(options.get("workers") or count_cores())

    @app.post(
        "/predict",
        response_model=list[schema.Prediction],
        response_description="The rows that subtone predict gives, in order of time.",
        responses=schema.REFUSALS,
        openapi_extra={"requestBody": schema.UPLOAD},
    )
    async def predict(request: Request, query: Annotated[schema.Options, Query()]) -> Response:
        """Predict the emotions in a recording. It is held in memory only, and then dropped."""

        def answer() -> Response:
            rows = model.predict_bytes(
                upload.data,
                name=query.name or upload.name or "upload",
                max_seconds=limits.seconds,
                min_confidence=query.min_confidence,
                utterance_seconds=query.utterances,
                **options,
            )
            return _as_json(rows)

        with places.take():
            upload = await read_upload(request, megabytes=limits.megabytes)
            return await asyncio.get_running_loop().run_in_executor(workers, answer)

    @app.get("/model", response_description="What subtone info shows.")
    async def describe_model() -> dict[str, Any]:
        """Describe the model: its classes, its features and how it was trained."""
        return model.info()

    @app.get("/health", response_description='{"status": "ok"}')
    async def health() -> dict[str, str]:
        """Show that the server is alive, however busy it is."""
        return {"status": "ok"}

    return app


def _as_json(rows: pd.DataFrame) -> Response:
    if rows["status"].iloc[0] == Status.UNREADABLE:
        raise HTTPException(422, f"Cannot read the audio: {rows['reason'].iloc[0]}.")
    return Response(rows.to_json(orient="records"), media_type="application/json")
