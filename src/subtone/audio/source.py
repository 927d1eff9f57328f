"""A path or a file's bytes as an open file."""

import contextlib
import io
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from subtone.errors import AudioError


@contextlib.contextmanager
def open_source(source: Path | bytes) -> Iterator[BinaryIO]:
    """Open a file, and turn a failure to open or read it into an AudioError."""
    if isinstance(source, bytes):
        yield io.BytesIO(source)
        return
    try:
        if not stat.S_ISREG(source.stat().st_mode):  # Opening a pipe would wait for ever.
            raise AudioError("This is a folder, a pipe or a device, not a file.")
        with io.FileIO(source) as file:
            file.name = ""  # FFmpeg would go by the extension, which may be wrong.
            yield file
    except AudioError:
        raise
    except FileNotFoundError:
        raise AudioError("The file does not exist.") from None
    except (OSError, ValueError) as error:
        raise AudioError(f"The file cannot be read: {getattr(error, 'strerror', error)}.") from None


def measure(file: BinaryIO) -> int:
    """Give a file's size in bytes."""
    return file.seek(0, os.SEEK_END)


def peek(file: BinaryIO, position: int, size: int) -> bytes:
    """Read up to ``size`` bytes from ``position``."""
    file.seek(position)
    return file.read(size)
