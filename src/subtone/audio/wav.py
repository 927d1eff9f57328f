"""Intact 16-bit WAV, the commonest file, which is read ten times as fast without FFmpeg."""

import io
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from subtone.audio import limits
from subtone.audio.blocks import BLOCK_SAMPLES, Block, Format, Info
from subtone.audio.source import measure, peek

_LONGEST_HEADER = 8192
_SAMPLE_BYTES = 2


@dataclass(frozen=True, slots=True)
class PlainWav:
    file: BinaryIO
    format: Format
    first_byte: int
    frames: int

    def describe(self) -> Info:
        return Info(self.frames / self.format.rate, self.format.channels, self.format.rate)

    def read(self, start: float | None, end: float | None) -> Iterator[Block]:
        _, channels, rate = self.format
        seconds = self.frames / rate
        limits.check_span(start, end, seconds=seconds)
        first, last = round((start or 0) * rate), round(min(end or seconds, seconds) * rate)
        limits.check_length((last - first) / rate)
        step, width = BLOCK_SAMPLES // channels, channels * _SAMPLE_BYTES
        for frame in range(first, last, step):
            size = min(step, last - frame) * width
            data = peek(self.file, self.first_byte + frame * width, size)
            yield Block(self.format, data[: len(data) // width * width])  # The file may shrink.


def open_plain_wav(file: BinaryIO) -> PlainWav | None:
    """Give None for anything else, including a WAV whose header disagrees with its size."""
    head, size = peek(file, 0, _LONGEST_HEADER), measure(file)
    if not head.startswith(b"RIFF") or int.from_bytes(head[4:8], "little") + 8 != size:
        return None
    header = io.BytesIO(head)
    try:
        with wave.open(header) as reader:
            channels, sample_bytes, rate, frames, *_ = reader.getparams()
    except (wave.Error, EOFError, RuntimeError):
        return None
    first_byte = header.tell()
    if (
        sample_bytes != _SAMPLE_BYTES
        or not 0 < frames * channels * sample_bytes <= size - first_byte
    ):
        return None
    limits.check_format(rate=rate, channels=channels)
    return PlainWav(file, Format("s16", channels, rate), first_byte, frames)
