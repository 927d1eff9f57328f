"""Progress of long jobs, on standard error."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

SECONDS_BEFORE_BAR = 1.0
SECONDS_BETWEEN_LOG_LINES = 15.0

log = logging.getLogger(__name__)


def track(items: Iterable[T], description: str, *, total: int) -> Iterator[T]:
    """Yield ``items``; a slow job gets a bar on a terminal, and a log line at times elsewhere."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    patience = SECONDS_BEFORE_BAR if on_terminal else SECONDS_BETWEEN_LOG_LINES
    due = time.monotonic() + patience
    remaining = iter(items)
    for done, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() < due:
            continue
        if on_terminal:
            yield from _with_bar(remaining, description, done=done, total=total)
            return
        log.info("%s: %d of %d", description, done, total)
        due = time.monotonic() + patience


def _with_bar(items: Iterable[T], description: str, *, done: int, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, completed=done, description=description)
