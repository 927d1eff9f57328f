"""One audio file as FFmpeg sees it. Only the decoder process imports this."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import av
from av.audio.frame import AudioFrame

from subtone.audio import limits
from subtone.errors import AudioError

_BLOCK_SAMPLES = 1 << 18
"""Samples in a block, over all its channels."""
_RUN_UP = 1.0
"""Seconds decoded before a span, for lossy codecs to settle after a seek."""
_SLACK = 0.1
"""Seconds by which a stated time may be out, through rounding or a codec's padding."""
_LONGEST_GAP = 600.0
"""Seconds. A longer jump in the timestamps is a new clock, not missing audio."""


class Format(NamedTuple):
    """How samples are stored. ``encoding`` is FFmpeg's name, such as ``s16`` or ``fltp``."""

    encoding: str
    channels: int
    rate: int


class Block(NamedTuple):
    """Raw samples: one channel after another if their encoding is planar, else interleaved."""

    format: Format
    data: bytes


class Recording:
    """The main audio track of an open file. Times count from its first sample."""

    def __init__(self, file: BinaryIO) -> None:
        self.notes: list[str] = []
        self._file = file
        self._damaged = False
        self._open()

    def close(self) -> None:
        self._container.close()

    def describe(self) -> tuple[float | None, int, int]:
        """Give the length in seconds if the file states it, the channel count and the rate."""
        return self._stated_seconds(), self._track.channels, self._track.rate

    def read(self, start: float | None, end: float | None) -> Iterator[Block]:
        """Decode a span, or everything. Blocks before the span are empty, as signs of life."""
        first, last = start or 0.0, math.inf if end is None else end
        stated = self._stated_seconds()
        limits.check_length(min(last, stated or 0.0) - first)
        clock, frames = self._seek(min(first, stated or first) - _RUN_UP)
        for batch in _batches(self._with_gaps_filled(frames), seconds=last - clock):
            rate = batch[0].sample_rate
            position, count = round(clock * rate), sum(frame.samples for frame in batch)
            stop = count if end is None else round(end * rate) - position
            clock += count / rate
            limits.check_length(min(last, clock) - first)
            yield _join(batch, round(first * rate) - position, stop)
            if end is not None and stop <= count:
                break
        else:
            self._check_ending(clock, start, end)
            self._note_ending(clock, stated)
        if self._damaged and not self.notes:
            self.notes.append("Part of the file is damaged, and was left out.")

    def _open(self) -> None:
        self._file.seek(0)
        head = self._file.read(12)
        if not head:
            raise AudioError("The file is empty.")
        self._file.seek(0)
        # Without a protocol, a playlist cannot lead FFmpeg to another file or address.
        options = {"protocol_whitelist": "none"}
        if head.endswith(b"WAVE"):
            options["probesize"] = "32"  # The header says it all; probing costs ten decodings.
        try:
            self._container = av.open(self._file, "r", container_options=options)
        except av.FFmpegError:
            raise AudioError("The file is not audio in a known format, or is damaged.") from None
        tracks = self._container.streams.audio
        if not tracks:
            raise AudioError("The file has no audio track.")
        self._track = tracks[0]
        if self._track.codec_context is None:
            raise AudioError("The audio is in a codec that FFmpeg cannot decode.")

    def _stated_seconds(self) -> float | None:
        track, container = self._track, self._container
        if track.duration and track.time_base:
            return float(track.duration * track.time_base)
        return container.duration / av.time_base if container.duration else None

    def _frames(self) -> Iterator[AudioFrame]:
        """Decode from the current position to the end, stepping over damage."""
        try:
            for packet in self._container.demux(self._track):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._damaged = True
        except av.FFmpegError:
            self._damaged = True

    def _seek(self, seconds: float) -> tuple[float, Iterator[AudioFrame]]:
        """Give frames from ``seconds`` or earlier, and the time at which they start."""
        if seconds <= 0:
            return 0.0, self._frames()
        opening = next(self._frames(), None)
        if opening is not None and opening.time is not None and self._track.time_base:
            try:
                target = int((opening.time + seconds) / self._track.time_base)
                self._container.seek(target, stream=self._track)
            except (av.FFmpegError, OverflowError):
                pass
            else:
                frames = self._frames()
                landing = next(frames, None)
                if landing is not None and landing.time is not None:
                    clock = landing.time - opening.time
                    if 0 <= clock <= seconds + _RUN_UP / 2:
                        self._damaged = False
                        return clock, itertools.chain([landing], frames)
        self.close()
        self._open()
        return 0.0, self._frames()

    def _with_gaps_filled(self, frames: Iterable[AudioFrame]) -> Iterator[AudioFrame]:
        return iter(frames)

    def _check_ending(self, seconds: float, start: float | None, end: float | None) -> None:
        if not seconds and self._damaged:
            raise AudioError("The file is damaged: none of its audio can be decoded.")
        if start and start >= seconds:
            raise AudioError(f"The span starts at {start:g} s, but the file is {seconds:.2f} s long.")
        if end and end > seconds + _SLACK:
            raise AudioError(f"The span ends at {end:g} s, but the file is {seconds:.2f} s long.")

    def _note_ending(self, seconds: float, stated: float | None) -> None:
        if stated and seconds < stated - _SLACK:
            self.notes.append(f"The file is cut off: {seconds:.2f} s of {stated:.2f} s were read.")


def _format_of(frame: AudioFrame) -> Format:
    return Format(frame.format.name, frame.layout.nb_channels, frame.sample_rate)


def _batches(frames: Iterable[AudioFrame], *, seconds: float) -> Iterator[list[AudioFrame]]:
    """Group frames of one format into blocks, ending one early once ``seconds`` are covered."""
    for format, run in itertools.groupby(frames, _format_of):
        limits.check_format(rate=format.rate, channels=format.channels)
        batch: list[AudioFrame] = []
        count = 0
        for frame in run:
            batch.append(frame)
            count += frame.samples
            if count * format.channels >= _BLOCK_SAMPLES or count > seconds * format.rate:
                yield batch
                seconds -= count / format.rate
                batch, count = [], 0
        if batch:
            yield batch
            seconds -= count / format.rate


def _join(frames: list[AudioFrame], start: int, stop: int) -> Block:
    """Pack the frames' samples from ``start`` up to ``stop``."""
    format, encoding = _format_of(frames[0]), frames[0].format
    width = encoding.bytes * (1 if encoding.is_planar else format.channels)
    # A plane is padded beyond its samples.
    pieces = [[memoryview(p)[: frame.samples * width] for p in frame.planes] for frame in frames]
    span = slice(max(start, 0) * width, max(stop, 0) * width)
    return Block(format, b"".join(b"".join(plane)[span] for plane in zip(*pieces, strict=True)))
