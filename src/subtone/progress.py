"""Progress of long jobs, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

SECONDS_BEFORE_BAR = 1.0
SECONDS_BETWEEN_LOG_LINES = 15.0

log = logging.getLogger(__name__)


def track(
    items: Iterable[T], description: str, *, total: int, done: Callable[[T], int] | None = None
) -> Iterator[T]:
    """Yield ``items``; a slow job gets a bar on a terminal, and a log line at times elsewhere.

    ``done`` tells how much of ``total`` is finished with an item, where that is not their count.
    """
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    patience = SECONDS_BEFORE_BAR if on_terminal else SECONDS_BETWEEN_LOG_LINES
    due = time.monotonic() + patience
    steps = ((item, done(item) if done else count) for count, item in enumerate(items, start=1))
    for item, finished in steps:
        yield item
        if time.monotonic() < due:
            continue
        if on_terminal:
            yield from _with_bar(steps, description, finished=finished, total=total)
            return
        log.info("%s: %d of %d", description, finished, total)
        due = time.monotonic() + patience


def _with_bar(
    steps: Iterable[tuple[T, int]], description: str, *, finished: int, total: int
) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total, completed=finished)
        for item, completed in steps:
            yield item
            bar.update(task, completed=completed)
