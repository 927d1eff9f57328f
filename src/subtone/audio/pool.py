"""Reusable decoder processes, so that a file that crashes or hangs FFmpeg harms only itself."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from io import BufferedReader, BufferedWriter
from pathlib import Path
from typing import cast

from subtone.audio.messages import Message, read_message, write_message
from subtone.errors import AudioError, SubtoneError

PROGRAM = "from subtone.audio.worker import main; main()"
PATIENCE = 30.0
"""Seconds that a decoder may go without a sign of life."""
_PATIENCE_AT_EXIT = 2.0
_TICK = 0.5


def _command() -> list[str]:
    """Run ``PROGRAM`` with this process's libraries, and no start-up scripts or working folder."""
    folders = [each for each in sys.path if Path(each).is_absolute()]
    script = f"import sys; sys.path[:] = sys.argv[1:]\n{PROGRAM}"
    return [sys.executable, "-S", "-c", script, *folders, str(Path(__file__).parents[2])]


class _Decoder:
    """One child process, which serves one request at a time."""

    def __init__(self) -> None:
        # In a process group of its own the child never sees Ctrl-C; it ends when its pipes close.
        self.process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._requests = cast(BufferedWriter, self.process.stdin)
        self._replies = cast(BufferedReader, self.process.stdout)
        self._ready = False
        self._waited: float | None = None
        self._hung = False

    def send(self, request: Message) -> None:
        if not self._ready:
            self._await_start()
        with contextlib.suppress(OSError):  # If the child has died, receive() says so.
            write_message(self._requests, request)
            self._requests.flush()

    def receive(self) -> Message:
        self._waited = 0.0
        try:
            return read_message(self._replies)
        except EOFError:
            raise AudioError(
                f"The decoder hung on this file, and was stopped after {PATIENCE:g} s."
                if self._hung
                else "The decoder crashed on this file."
            ) from None
        finally:
            self._waited = None

    def tick(self) -> None:
        """End the child if it keeps us waiting. Ticks, unlike a clock, stand still in Ctrl-Z."""
        if (waited := self._waited) is None:
            return
        self._waited = waited + _TICK
        # Python waits for its threads as it exits, and so would Ctrl-C for a hung decoder.
        is_exiting = getattr(threading, "_SHUTTING_DOWN", False)
        if waited >= (_PATIENCE_AT_EXIT if is_exiting else PATIENCE):
            self._hung = True
            self.process.kill()

    def stop(self) -> None:
        self.process.kill()
        self.close_pipes()
        self.process.wait()

    def close_pipes(self) -> None:
        # The buffers are passed by, as they would flush, or wait for a lock lost in a fork.
        self._requests.raw.close()
        self._replies.raw.close()

    def _await_start(self) -> None:
        try:
            read_message(self._replies)
        except EOFError:
            raise SubtoneError(
                f'The audio decoder did not start. To see why, run: {sys.executable} -c "import av"'
            ) from None
        self._ready = True


class _Pool:
    """As many decoders as were ever needed at once, and a thread that watches them for hangs."""

    def __init__(self) -> None:
        self._reset()
        atexit.register(self.close)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    def ask(self, request: Message) -> Generator[Message, None, None]:
        """Yield a decoder's replies, up to the one that is marked as the last."""
        decoder = self._borrow()
        try:
            decoder.send(request)
            while not (reply := decoder.receive()).fields.get("last"):
                yield reply
        except BaseException:  # Also an abandoned stream, whose unread replies fill the pipe.
            self._discard(decoder)
            raise
        self._idle.append(decoder)
        if "error" in reply.fields:
            raise AudioError(reply.fields["error"])
        yield reply

    def warm_up(self) -> None:
        if not self._decoders:
            self._idle.append(self._start())

    def close(self) -> None:
        """End every decoder. The pool starts new ones if it is used again."""
        while self._idle:
            self._discard(self._idle.pop())
        for busy in self._decoders.copy():
            busy.process.kill()

    def _borrow(self) -> _Decoder:
        while True:
            try:
                decoder = self._idle.pop()
            except IndexError:
                return self._start()
            if decoder.process.poll() is None:
                return decoder
            self._discard(decoder)

    def _start(self) -> _Decoder:
        decoder = _Decoder()
        self._decoders.add(decoder)
        if self._watching.acquire(blocking=False):
            threading.Thread(target=self._watch, name="subtone-decoders", daemon=True).start()
        return decoder

    def _discard(self, decoder: _Decoder) -> None:
        self._decoders.discard(decoder)
        decoder.stop()

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            for decoder in self._decoders.copy():
                decoder.tick()

    def _disown(self) -> None:
        """After a fork, leave the decoders to the process that started them."""
        for decoder in self._decoders:
            decoder.close_pipes()
            decoder.process.returncode = 0  # Popen neither signals nor waits for what has ended.
        self._reset()

    def _reset(self) -> None:
        self._decoders: set[_Decoder] = set()
        self._idle: list[_Decoder] = []
        self._watching = threading.Lock()


decoders = _Pool()
