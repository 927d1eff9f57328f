"""Counting the statuses of rows as they are written, for a closing line and the exit status."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd
import typer

from subtone.features.records import Status

MOST_NAMED = 10

log = logging.getLogger(__name__)


class Outcomes:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def watch(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for frame in frames:
            unreadable = frame[frame["status"] == Status.UNREADABLE]
            room = max(0, MOST_NAMED - self._counts[Status.UNREADABLE])
            for row in unreadable.head(room).itertuples():
                log.warning("Cannot read %s: %s", row.file, row.reason)
            self._counts.update(frame["status"])
            yield frame

    def finish(self) -> None:
        log.info("%s", ", ".join(f"{count} {status}" for status, count in self._counts.items()))
        if self._counts[Status.UNREADABLE]:
            raise typer.Exit(1)
