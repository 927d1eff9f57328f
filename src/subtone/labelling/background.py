"""Work that follows the labels without holding up the labeller."""

import logging
import threading
from collections.abc import Callable

from subtone.errors import SubtoneError

log = logging.getLogger(__name__)


class Background:
    """Runs a job in a thread after each ``request``. Requests during a run share the next one."""

    def __init__(self, job: Callable[[], None]) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_wanted = False
        self.problem: str | None = None
        """Why the last run failed, if it did."""

    @property
    def is_busy(self) -> bool:
        return self._thread is not None

    def request(self) -> None:
        with self._lock:
            self._is_wanted = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        while self._take_request():
            try:
                self._job()
                self.problem = None
            except Exception as error:  # Labelling must go on, whatever training does.
                self.problem = str(error) or type(error).__name__
                log.warning("%s", self.problem, exc_info=not isinstance(error, SubtoneError))

    def _take_request(self) -> bool:
        with self._lock:
            is_wanted, self._is_wanted = self._is_wanted, False
            if not is_wanted:
                self._thread = None
            return is_wanted
