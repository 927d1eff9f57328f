"""A track's frames as blocks that cover a span exactly. Only the decoder process imports this."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from av.audio.frame import AudioFrame

from subtone.audio import limits
from subtone.audio.blocks import BLOCK_SAMPLES, Block, Format
from subtone.audio.track import Track
from subtone.errors import AudioError

_RUN_UP = 0.5
"""Seconds decoded before a span, for lossy codecs to settle after a seek."""
_LONGEST_GAP = 600.0
"""Seconds. A longer jump in the timestamps is a new clock, not missing audio."""


class _Chunk(NamedTuple):
    """A frame, or silence in place of missing ones. ``width`` is a sample's bytes in one plane."""

    format: Format
    samples: int
    width: int
    planes: Sequence[bytes | memoryview]


class SpanReader:
    """Decodes a span, or everything. Blocks before the span are empty, as signs of life.

    Once it is done, ``note`` says what was wrong with the file, if anything.
    """

    def __init__(self, track: Track, start: float | None, end: float | None) -> None:
        self.note: str | None = None
        self._track, self._start, self._end = track, start, end

    def __iter__(self) -> Iterator[Block]:
        track = self._track
        first, last = self._start or 0.0, self._end or math.inf
        stated = track.describe().seconds
        limits.check_length(min(last, stated or 0.0) - first)
        clock, frames = track.seek(min(first, stated or first) - _RUN_UP)
        for batch in _batches(self._fill_gaps(frames), seconds=last - clock):
            rate = batch[0].format.rate
            position, count = round(clock * rate), sum(chunk.samples for chunk in batch)
            clock = (position + count) / rate
            limits.check_length(min(last, clock) - first)
            yield _join(batch, *(round(min(at, clock) * rate) - position for at in (first, last)))
            if clock >= last:
                break
        else:
            if not clock and track.damaged:
                raise AudioError("The file is damaged: none of its audio can be decoded.")
            limits.check_span(self._start, self._end, seconds=clock)
            self.note = track.explain_ending(clock)
        if track.damaged and not self.note:
            self.note = "Part of the file is damaged or missing, and was left out."

    def _fill_gaps(self, frames: Iterable[AudioFrame]) -> Iterator[_Chunk]:
        """Put silence where the timestamps skip, so that what follows keeps its time."""
        due = None
        for frame in frames:
            chunk, time = _to_chunk(frame), frame.time
            if time is not None and due is not None and limits.SLACK < time - due < _LONGEST_GAP:
                self._track.damaged = True
                yield from _silence(chunk, round((time - due) * frame.sample_rate))
            if due is None or (time is not None and abs(time - due) > limits.SLACK):
                due = time
            if due is not None:
                due += frame.samples / frame.sample_rate
            yield chunk


def _to_chunk(frame: AudioFrame) -> _Chunk:
    encoding, channels = frame.format, frame.layout.nb_channels
    limits.check_format(rate=frame.sample_rate, channels=channels)
    width = encoding.bytes * (1 if encoding.is_planar else channels)
    # A plane is padded beyond its samples.
    planes = [memoryview(plane)[: frame.samples * width] for plane in frame.planes]
    return _Chunk(Format(encoding.name, channels, frame.sample_rate), frame.samples, width, planes)


def _silence(like: _Chunk, samples: int) -> Iterator[_Chunk]:
    zero = b"\x80" if like.format.encoding.startswith("u8") else b"\0"
    step = BLOCK_SAMPLES // like.format.channels
    for done in range(0, samples, step):
        count = min(step, samples - done)
        yield like._replace(samples=count, planes=[zero * (count * like.width)] * len(like.planes))


def _batches(chunks: Iterable[_Chunk], *, seconds: float) -> Iterator[list[_Chunk]]:
    """Group chunks of one format into blocks, ending one early once ``seconds`` are covered."""
    for format, run in itertools.groupby(chunks, lambda chunk: chunk.format):
        batch: list[_Chunk] = []
        count = 0
        for chunk in run:
            batch.append(chunk)
            count += chunk.samples
            if count * format.channels >= BLOCK_SAMPLES or count > seconds * format.rate:
                yield batch
                seconds -= count / format.rate
                batch, count = [], 0
        if batch:
            yield batch
            seconds -= count / format.rate


def _join(chunks: list[_Chunk], start: int, stop: int) -> Block:
    """Pack the chunks' samples from ``start`` up to ``stop``."""
    span = slice(max(start, 0) * chunks[0].width, max(stop, 0) * chunks[0].width)
    planes = zip(*(chunk.planes for chunk in chunks), strict=True)
    return Block(chunks[0].format, b"".join(b"".join(plane)[span] for plane in planes))
