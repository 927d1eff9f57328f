"""Vectors on disk, one file each, so that processes and machines can share them without locks."""

import hashlib
import logging
import os
import random
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from subtone.arrays import Floats
from subtone.errors import SubtoneError, UsageError
from subtone.files import DRAFT_PREFIX, atomic_write, cache_folder

DEFAULT_GIGABYTES = 10.0
SHARDS = 256
BLOCK = 4096
SLACK = 0.05
"""The share of a shard's limit that is written, on average, between two looks at its size."""
ABANDONED_SECONDS = 3600
"""A draft this old was left by a process that ended mid-write."""

# SUBTONE_CACHE may name a folder that also holds the user's files.
_ENTRY = re.compile(r"[0-9a-f]{30}")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Usage:
    entries: int
    size: int


class Cache:
    """Keeps vectors up to a size limit, past which those unused for longest go first.

    Keys spread evenly over shards, and each shard keeps to its share of the limit, so no call
    has to list the whole cache.
    """

    def __init__(self) -> None:
        self.folder = cache_folder() / "features"
        self.limit = _read_limit()
        self._writable = self.limit > 0
        self._chance = random.Random()

    def get(self, key: str) -> Floats | None:
        """Return the vector, or ``None`` if its entry is missing or damaged."""
        path = self._locate(key)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        if entry[:4] != _checksum(key, entry[4:]):
            return None
        with suppress(OSError):
            os.utime(path)
        return np.frombuffer(entry, dtype="<f4", offset=4)

    def put(self, key: str, vector: Floats) -> None:
        if not self._writable:
            return
        path, values = self._locate(key), vector.astype("<f4").tobytes()
        try:
            with atomic_write(path, durable=False) as draft:
                draft.write_bytes(_checksum(key, values) + values)
        except SubtoneError as error:
            self._writable = False
            log.warning("%s Going on without caching.", error)
            return
        if self._chance.random() * SLACK * self.limit / SHARDS < _on_disk(len(values)):
            self._prune(path.parent)

    def usage(self) -> Usage:
        sizes = [size for _, size, _ in self._list_all()]
        return Usage(len(sizes), sum(sizes))

    def clear(self) -> None:
        for _, _, path in self._list_all():
            Path(path).unlink(missing_ok=True)

    def _list_all(self) -> Iterator[tuple[float, int, str]]:
        for shard in range(SHARDS):
            yield from _list(self.folder / f"{shard:02x}")

    def _locate(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self.folder.joinpath(name[:2], name[2:32])

    def _prune(self, shard: Path) -> None:
        room = (1 - SLACK) * self.limit / SHARDS
        for _, size, path in sorted(_list(shard), reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    Path(path).unlink()


def _read_limit() -> int:
    setting = os.environ.get("SUBTONE_CACHE_GB") or DEFAULT_GIGABYTES
    with suppress(ValueError, OverflowError):
        if (limit := int(float(setting) * 1e9)) >= 0:
            return limit
    raise UsageError(f"SUBTONE_CACHE_GB must be a number from 0, not {setting!r}.")


def _checksum(key: str, values: bytes) -> bytes:
    return zlib.crc32(values, zlib.crc32(key.encode())).to_bytes(4)


def _on_disk(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def _list(shard: Path) -> Iterator[tuple[float, int, str]]:
    """Yield each entry's time of last use, size and path. Other processes may be deleting them."""
    with suppress(OSError), os.scandir(shard) as entries:
        for entry in entries:
            with suppress(OSError):
                status = entry.stat()
                is_old = time.time() - status.st_mtime > ABANDONED_SECONDS
                if _ENTRY.fullmatch(entry.name) or (is_old and entry.name.startswith(DRAFT_PREFIX)):
                    yield status.st_mtime, _on_disk(status.st_size), entry.path
