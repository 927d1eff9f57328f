"""The decoder process: answers requests on standard input until that closes.

It imports PyAV and the standard library alone, which keeps it small and quick to start.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from subtone.audio.messages import Message, read_message, write_message
from subtone.audio.source import open_source
from subtone.audio.spans import SpanReader
from subtone.audio.track import Track
from subtone.errors import AudioError

_PIPE_BYTES = 1 << 18
_TICK = 1.0


class _LatestTrack:
    """Keeps a file open for a moment after a span, as opening and indexing a long one is slow."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._resources = contextlib.ExitStack()
        self._held: tuple[object, Track] | None = None
        self._used = time.monotonic()

    @contextlib.contextmanager
    def open(self, source: Path | bytes, *, keep: bool) -> Iterator[Track]:
        with self._lock:
            identity = _identify(source) if keep else None
            if identity is None or self._held is None or self._held[0] != identity:
                self._close()
            with self._resources:  # An error closes the file, and is explained as it does.
                if self._held:
                    track, self._held = self._held[1], None
                else:
                    track = Track(self._resources.enter_context(open_source(source)))
                    self._resources.callback(track.close)
                yield track
                if identity is not None:
                    self._held, self._resources = (identity, track), self._resources.pop_all()
            self._used = time.monotonic()

    def close_if_idle(self) -> None:
        if self._lock.acquire(blocking=False):
            if time.monotonic() - self._used > _TICK:
                self._close()
            self._lock.release()

    def _close(self) -> None:
        self._held = None
        self._resources.close()


def main() -> None:
    tracks = _LatestTrack()
    threading.Thread(target=_watch, args=(os.getppid(), tracks), daemon=True).start()
    _widen_pipe()
    with open(sys.stdout.fileno(), "wb", _PIPE_BYTES, closefd=False) as replies:
        write_message(replies, Message({"ready": True}))
        replies.flush()
        with contextlib.suppress(EOFError):
            while True:
                for reply in _answer(read_message(sys.stdin.buffer), tracks):
                    write_message(replies, reply)
                    if not reply.data:  # So a short file's samples and last reply go in one write.
                        replies.flush()


def _answer(request: Message, tracks: _LatestTrack) -> Iterator[Message]:
    path, start, end = (request.fields.get(name) for name in ("path", "start", "end"))
    source = request.data if path is None else Path(path)
    try:
        with tracks.open(source, keep=end is not None) as track:
            if request.fields["action"] == "probe":
                outcome: dict[str, object] = {"info": track.describe()}
            else:
                reader = SpanReader(track, start, end)
                yield from (Message(block.format._asdict(), block.data) for block in reader)
                outcome = {"note": reader.note}
    except AudioError as error:
        outcome = {"error": str(error)}
    yield Message({"last": True, **outcome})


def _identify(source: Path | bytes) -> object:
    """Give what changes whenever a file does, or None if there is no file."""
    with contextlib.suppress(OSError):
        if isinstance(source, Path):
            status = source.stat()
            return source, status.st_ino, status.st_size, status.st_mtime_ns
    return None


def _watch(parent: int, tracks: _LatestTrack) -> None:
    """Exit with the parent even if the decoder is stuck, and so blind to its pipes closing."""
    while os.getppid() == parent:
        time.sleep(_TICK)
        tracks.close_if_idle()
    os._exit(1)


def _widen_pipe() -> None:
    """Let a short clip fit in the pipe whole, which saves switching between the processes."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
