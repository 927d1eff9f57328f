"""Files and bytes to 16 kHz mono samples."""

import contextlib
import itertools
import math
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from subtone.audio.messages import Message
from subtone.audio.pool import decoders
from subtone.audio.signal import find_invalid, mix, resample, to_float
from subtone.arrays import Samples
from subtone.errors import AudioError

_SUFFIXES = """
    3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb bwf caf dss dts eac3 flac flv gsm m2ts
    m4a m4b m4v mka mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf nist oga ogg ogv opus qcp ra rf64 snd
    sph spx tta voc w64 wav wave weba webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
"""What counts as audio in a folder, in lower case. A file given by name may have any suffix."""

_DTYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


class Info(NamedTuple):
    """What a file says of itself. ``seconds`` may be an estimate, and is None if unknown."""

    seconds: float | None
    channels: int
    rate: int


class Stream:
    """Blocks of samples, decoded as they are asked for.

    Iterating raises AudioError if the audio cannot be read. Once it is done, ``notes`` says what
    was wrong with audio that could be.
    """

    def __init__(self, request: Message, channel: int | None) -> None:
        self.notes: list[str] = []
        self._request = request
        self._channel = channel

    def __iter__(self) -> Generator[Samples, None, None]:
        self.notes.clear()
        with contextlib.closing(decoders.ask(self._request)) as replies:
            for rate, run in itertools.groupby(self._decode(replies), lambda block: block[0]):
                yield from resample((samples for _, samples in run), rate)

    def _decode(self, replies: Iterator[Message]) -> Iterator[tuple[int, Samples]]:
        for reply in replies:
            self.notes += reply.fields.get("notes", ())
            if reply.data:
                channels = self._mend(to_float(self._select(_unpack(reply))))
                yield reply.fields["rate"], mix(channels)

    def _select(self, channels: NDArray[Any]) -> NDArray[Any]:
        if self._channel is None:
            return channels
        if not 0 <= self._channel < len(channels):
            raise AudioError(
                f"There is no channel {self._channel}: the file has {len(channels)}, "
                "and they count from 0."
            )
        return channels[self._channel : self._channel + 1]

    def _mend(self, channels: Samples) -> Samples:
        if (invalid := find_invalid(channels)) is None:
            return channels
        note = "Some samples are damaged (NaN or infinite), and were silenced."
        if note not in self.notes:
            self.notes.append(note)
        return np.where(invalid, np.float32(0), channels)


def stream(
    source: Path | bytes,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> Stream:
    """Decode a file or its bytes in bounded memory. Safe to call from many threads.

    ``start`` and ``end`` are seconds. ``channel`` counts from 0; without it, all are mixed.
    """
    span = [None if time is None or math.isnan(time) else float(time) for time in (start, end)]
    return Stream(_request(source, action="read", start=span[0], end=span[1]), channel)


def read(
    source: Path | bytes,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> Samples:
    """Decode a file or its bytes at once. The options are those of `stream`."""
    blocks = list(stream(source, start=start, end=end, channel=channel))
    return np.concatenate(blocks) if blocks else np.zeros(0, np.float32)


def probe(source: Path | bytes) -> Info:
    """Read a file's header."""
    (reply,) = decoders.ask(_request(source, action="probe"))
    return Info(*reply.fields["info"])


def warm_up() -> None:
    """Start a decoder without waiting for it, so that it loads while the caller does."""
    decoders.warm_up()


def _request(source: Path | bytes, **fields: Any) -> Message:
    if isinstance(source, bytes):
        return Message({"path": None, **fields}, source)
    return Message({"path": str(Path(source).absolute()), **fields})


def _unpack(reply: Message) -> NDArray[Any]:
    """View a block of raw samples with one row a channel."""
    encoding, channels = reply.fields["encoding"], reply.fields["channels"]
    samples = np.frombuffer(reply.data, _DTYPES[encoding.removesuffix("p")])
    if encoding.endswith("p"):
        return samples.reshape(channels, -1)
    return samples.reshape(-1, channels).T
