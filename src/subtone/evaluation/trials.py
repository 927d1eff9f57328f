"""Running the many trials of an experiment, side by side, so that a stopped run resumes."""

import hashlib
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from subtone import __version__
from subtone.files import atomic_write
from subtone.progress import track
from subtone.runtime import count_cores

log = logging.getLogger(__name__)


class Trial(NamedTuple):
    key: Mapping[str, Any]
    """All that the outcome depends on, as JSON's types. ``digest`` stands in for data."""
    run: Callable[[], Any]
    """Returns the outcome, as JSON's types or NumPy's."""


def digest(*arrays: ArrayLike) -> str:
    """Name some data by its content."""
    hashed = hashlib.sha256()
    for array in map(np.asarray, arrays):
        values = np.ascontiguousarray(array.astype(str) if array.dtype == object else array)
        hashed.update(f"{values.dtype}{values.shape}".encode())
        hashed.update(values.view(np.uint8).data)
    return hashed.hexdigest()[:32]


def run_trials(
    trials: Sequence[Trial],
    folder: Path,
    description: str,
    *,
    workers: int | None = None,
    threads: bool = False,
) -> list[Any]:
    """Return each trial's outcome, running only those that ``folder`` does not hold yet.

    Workers are processes. ``threads`` start sooner, and suit work that releases the GIL.
    """
    paths = [folder / "trials" / f"{digest([__version__, _as_json(t.key)])}.json" for t in trials]
    waiting = {path: trial for path, trial in zip(paths, trials, strict=True) if not _done(path)}
    if kept := len(set(paths)) - len(waiting):
        log.info("%s: %d of %d are done already.", description, kept, len(set(paths)))
    if waiting:
        parallel = Parallel(
            min(workers or count_cores(), count_cores()) if len(waiting) > 1 else 1,
            prefer="threads" if threads else "processes",
            batch_size=1,
            return_as="generator_unordered",
        )
        finishing = parallel(delayed(_run)(trial, path) for path, trial in waiting.items())
        for _ in track(finishing, description, total=len(waiting)):
            pass
    return [json.loads(path.read_bytes())["outcome"] for path in paths]


def _run(trial: Trial, path: Path) -> None:
    record = _as_json({"key": trial.key, "outcome": trial.run()})
    with atomic_write(path, durable=False) as draft:
        draft.write_text(record)


def _done(path: Path) -> bool:
    try:
        return "outcome" in json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # A power cut can leave a file empty.
        return False


def _as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=lambda array: array.tolist())
