"""The decoder process: answers requests on standard input until that closes.

It imports PyAV and the standard library alone, which keeps it small and quick to start.
"""

import contextlib
import io
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from subtone.audio.messages import Message, read_message, write_message
from subtone.audio.recording import Recording
from subtone.errors import AudioError

_PIPE_BYTES = 1 << 18


def main() -> None:
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    _widen_pipe()
    with open(sys.stdout.fileno(), "wb", _PIPE_BYTES, closefd=False) as replies:
        write_message(replies, Message({"ready": True}))
        replies.flush()
        with contextlib.suppress(EOFError):
            while True:
                for reply in _answer(read_message(sys.stdin.buffer)):
                    write_message(replies, reply)
                    if not reply.data:  # So a short file's samples and last reply go in one write.
                        replies.flush()


def _answer(request: Message) -> Iterator[Message]:
    fields = request.fields
    try:
        with _open_source(request) as file, contextlib.closing(Recording(file)) as recording:
            if fields["action"] == "probe":
                yield Message({"last": True, "info": recording.describe()})
                return
            for block in recording.read(fields["start"], fields["end"]):
                yield Message(block.format._asdict(), block.data)
            yield Message({"last": True, "notes": recording.notes})
    except AudioError as error:
        yield Message({"last": True, "error": str(error)})
    except FileNotFoundError:
        yield Message({"last": True, "error": "The file does not exist."})
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        yield Message({"last": True, "error": f"The file cannot be read: {cause}."})


def _open_source(request: Message) -> BinaryIO:
    if request.fields["path"] is None:
        return io.BytesIO(request.data)
    path = Path(request.fields["path"])
    if not stat.S_ISREG(path.stat().st_mode):
        raise AudioError("This is a folder, a pipe or a device, not a file.")
    return path.open("rb", buffering=0)


def _exit_with_parent(parent: int) -> None:
    """Cover for a decoder that is stuck, and so would not notice its pipes closing."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _widen_pipe() -> None:
    """Let a short clip fit in the pipe whole, which saves switching between the processes."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


if __name__ == "__main__":
    main()
