"""Extraction on a Dask cluster, whose workers see the audio at the same paths."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from subtone.errors import SubtoneError
from subtone.features.parallel import chunked, in_order
from subtone.features.records import Description, Request
from subtone.imports import require

if TYPE_CHECKING:
    from subtone.features.extractor import Extractor

CLIPS_PER_TASK = 32
TASKS_PER_THREAD = 4
FEWEST_TASKS_QUEUED = 32  # Leaves work for workers that join later.
SECONDS_TO_CONNECT = 10
SECONDS_FOR_FIRST_WORKER = 600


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
            client.wait_for_workers(1, timeout=SECONDS_FOR_FIRST_WORKER)
            ahead = max(TASKS_PER_THREAD * sum(client.nthreads().values()), FEWEST_TASKS_QUEUED)
            # As a task's result, a carried encoder travels once and outlives any worker.
            localise = partial(replace, scheduler=None, workers=1)
            on_worker = client.submit(localise, extractor, pure=False)
            tasks = (
                client.submit(_describe, on_worker, chunk, definition, pure=False)
                for chunk in chunked(requests, max(1, min(CLIPS_PER_TASK, total // ahead)))
            )
            for descriptions in in_order(tasks, ahead=ahead):
                yield from descriptions
    except (OSError, ValueError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise SubtoneError(f"The Dask cluster at {extractor.scheduler} failed: {error}") from error


def _describe(
    extractor: "Extractor", requests: list[Request], definition: str
) -> list[Description]:
    if extractor.feature_set.definition != definition:
        raise SubtoneError(
            f"A worker makes the features {extractor.feature_set.definition}, not {definition}. "
            "Install the same release of subtone on every machine."
        )
    return list(extractor.describe(requests, total=len(requests)))
