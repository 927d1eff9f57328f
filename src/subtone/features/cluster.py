"""Extraction on a Dask cluster, whose workers see the audio at the same paths."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from subtone.errors import SubtoneError
from subtone.features.parallel import in_order
from subtone.features.records import Description, Request
from subtone.imports import require

if TYPE_CHECKING:
    from subtone.features.extractor import Extractor

CLIPS_PER_TASK = 32
BYTES_PER_TASK = 4_000_000
"""Of files. It gives a long recording, whose result is large, a task of its own."""
TASKS_PER_THREAD = 4
FEWEST_TASKS_QUEUED = 32  # Leaves work for workers that join later.
SECONDS_TO_CONNECT = 10
SECONDS_FOR_FIRST_WORKER = 600

log = logging.getLogger(__name__)


def describe_on_cluster(
    extractor: "Extractor", requests: Iterable[Request], *, total: int
) -> Iterator[Description]:
    """Yield what ``extractor`` would alone. Dask runs a lost worker's tasks again."""
    distributed = require("distributed", extra="dask")
    definition = extractor.feature_set.definition
    try:
        with distributed.Client(
            extractor.scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False
        ) as client:
            if not client.nthreads():
                log.info("Waiting for a worker to join the cluster.")
            client.wait_for_workers(1, timeout=SECONDS_FOR_FIRST_WORKER)
            ahead = max(TASKS_PER_THREAD * sum(client.nthreads().values()), FEWEST_TASKS_QUEUED)
            # As a task's result, a carried encoder travels once and outlives any worker.
            weights = extractor.weights and Path(extractor.weights).absolute()
            localise = partial(replace, scheduler=None, workers=1, weights=weights)
            on_worker = client.submit(localise, extractor, pure=False)
            tasks = (
                client.submit(_describe, on_worker, chunk, definition, pure=False)
                for chunk in _share_out(requests, most=min(CLIPS_PER_TASK, total // ahead))
            )
            for descriptions in in_order(tasks, ahead=ahead):
                yield from descriptions
    except (OSError, ValueError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise SubtoneError(f"The Dask cluster at {extractor.scheduler} failed: {error}") from error


def _share_out(requests: Iterable[Request], *, most: int) -> Iterator[list[Request]]:
    chunk: list[Request] = []
    size = 0
    for request in requests:
        chunk.append(request)
        if isinstance(request.source, Path) and request.end is None:
            with suppress(OSError, ValueError):  # The worker says what is wrong with the file.
                size += request.source.stat().st_size
        if len(chunk) >= most or size >= BYTES_PER_TASK:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _describe(
    extractor: "Extractor", requests: list[Request], definition: str
) -> list[Description]:
    if extractor.feature_set.definition != definition:
        raise SubtoneError(
            f"A worker makes the features {extractor.feature_set.definition}, not {definition}. "
            "Install the same release of subtone on every machine."
        )
    return list(extractor.describe(requests, total=len(requests)))
