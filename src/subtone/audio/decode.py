"""Files and bytes to 16 kHz mono samples."""

import contextlib
import itertools
import math
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from subtone.arrays import Samples
from subtone.audio import limits
from subtone.audio.blocks import Block, Format, Info
from subtone.audio.messages import Message
from subtone.audio.pool import decoders
from subtone.audio.signal import find_invalid, mix, resample, to_float
from subtone.audio.source import open_source
from subtone.audio.wav import open_plain_wav
from subtone.errors import AudioError

Source: TypeAlias = Path | str | bytes
"""A file, or its content."""

_SUFFIXES = """
    3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb bwf caf dss dts eac3 flac flv gsm m2ts
    m4a m4b m4v mka mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf nist oga ogg ogv opus qcp qta ra rf64
    snd sph spx tta voc w64 wav wave weba webm wma wmv wv
"""
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
"""What counts as audio in a folder, in lower case. A file given by name may have any suffix."""

_DTYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


class Stream:
    """Blocks of samples, decoded as they are asked for.

    Iterating raises AudioError if the audio cannot be read. Once it is done, ``notes`` says what
    was wrong with audio that could be.
    """

    def __init__(
        self, source: Path | bytes, start: float | None, end: float | None, channel: int | None
    ) -> None:
        self.notes: list[str] = []
        self._source, self._start, self._end, self._channel = source, start, end, channel

    def __iter__(self) -> Generator[Samples, None, None]:
        self.notes.clear()
        limits.check_span(self._start, self._end)
        with contextlib.closing(self._read_blocks()) as blocks:
            filled = (block for block in blocks if block.data)
            for rate, run in itertools.groupby(filled, lambda block: block.format.rate):
                yield from resample(map(self._to_mono, run), rate)

    def _read_blocks(self) -> Generator[Block, None, None]:
        with open_source(self._source) as file:
            if wav := open_plain_wav(file):
                yield from wav.read(self._start, self._end)
                return
        request = _request(self._source, action="read", start=self._start, end=self._end)
        with contextlib.closing(decoders.ask(request)) as replies:
            for fields, data in replies:
                if data:
                    yield Block(Format(**fields), data)
                elif note := fields.get("note"):
                    self.notes.append(note)

    def _to_mono(self, block: Block) -> Samples:
        raw = self._select(_unpack(block))
        return mix(self._mend(to_float(raw)) if raw.dtype.kind == "f" else to_float(raw))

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
    source: Source,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> Stream:
    """Decode a file or its bytes in bounded memory. Safe to call from many threads.

    ``start`` and ``end`` are seconds. ``channel`` counts from 0; without it, all are mixed.
    """
    start, end = (
        None if time is None or math.isnan(time) else float(time) for time in (start, end)
    )
    return Stream(_normalise(source), start, end, None if channel is None else int(channel))


def read(
    source: Source,
    *,
    start: float | None = None,
    end: float | None = None,
    channel: int | None = None,
) -> Samples:
    """Decode a file or its bytes at once. The options are those of `stream`."""
    blocks = list(stream(source, start=start, end=end, channel=channel))
    return np.concatenate(blocks) if blocks else np.zeros(0, np.float32)


def probe(source: Source) -> Info:
    """Read a file's header."""
    source = _normalise(source)
    with open_source(source) as file:
        if wav := open_plain_wav(file):
            return wav.describe()
    (reply,) = decoders.ask(_request(source, action="probe"))
    return Info(*reply.fields["info"])


def warm_up(paths: Iterable[Path | str] = ()) -> None:
    """Start a decoder, so that it loads while the caller does, unless all ``paths`` are WAV."""
    if {Path(path).suffix.lower() for path in paths} != {".wav"}:
        decoders.warm_up()


def _normalise(source: Source) -> Path | bytes:
    return source if isinstance(source, bytes | Path) else Path(source)


def _request(source: Path | bytes, **fields: Any) -> Message:
    if isinstance(source, bytes):
        return Message({"path": None, **fields}, source)
    return Message({"path": str(source.absolute()), **fields})


def _unpack(block: Block) -> NDArray[Any]:
    """View a block of raw samples with one row a channel."""
    encoding, channels, _ = block.format
    samples = np.frombuffer(block.data, _DTYPES[encoding.removesuffix("p")])
    if encoding.endswith("p"):
        return samples.reshape(channels, -1)
    return samples.reshape(-1, channels).T
