"""The audio track of a file, as FFmpeg sees it. Only the decoder process imports this."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO

import av
from av.audio.frame import AudioFrame
from av.stream import Discard

from subtone.audio import endings, limits
from subtone.audio.blocks import Info
from subtone.audio.source import peek
from subtone.errors import AudioError

_STATE_THEIR_LENGTH = {"asf", "caf", "flac", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2", "wv"}
"""For most other formats, FFmpeg works the length out from the size of the file."""
_CODEC_DELAY = 4096
"""Samples that a stated length may count and a decoder drop."""
_SILENT_VIDEO = 1.0
"""Seconds by which the picture may outlast the sound."""


class Track:
    """Decodes frames, from the start or from any time. Times count from the first sample."""

    def __init__(self, file: BinaryIO) -> None:
        self.damaged = False
        """Whether anything was stepped over since the last seek."""
        self._file = file
        self._opening: tuple[float, int] | None = None  # The first frame's time and samples.
        if not (head := peek(file, 0, 12)):
            raise AudioError("The file is empty.")
        outruns_header = endings.outruns_header(file)
        self._unfinished = outruns_header or endings.is_cut_off(file)
        # Without a protocol, a playlist cannot lead FFmpeg to another file or address.
        self._options = {"protocol_whitelist": "none"}
        if head.endswith(b"WAVE"):
            self._options["probesize"] = "32"  # The header says it all; probing is slow.
        if outruns_header:
            self._options["ignore_length"] = "1"
        self._open()

    def close(self) -> None:
        self._container.close()

    def describe(self) -> Info:
        stream, container = self._stream, self._container
        if stream.duration and stream.time_base:
            seconds = float(stream.duration * stream.time_base)
        else:
            seconds = (container.duration or 0) / av.time_base
        codec = stream.codec_context
        return Info(seconds if seconds > 0 else None, codec.channels, codec.sample_rate)

    def seek(self, seconds: float) -> tuple[float, Iterator[AudioFrame]]:
        """Give frames from about ``seconds`` or earlier, and the time at which they start."""
        landing = self._jump(seconds) if seconds > 0 else None
        if landing:
            self.damaged = False  # Frames that lean on those before the jump fail harmlessly.
            return landing
        if self._moved:
            self.close()
            self._open()
        self.damaged = False
        return 0.0, self._frames()

    def explain_ending(self, seconds: float) -> str | None:
        """Say what is amiss, if anything, with audio that ended after ``seconds``."""
        stated, _, rate = self.describe()
        if self._unfinished:
            return f"The file is cut off or unfinished: the {seconds:.2f} s in it were read."
        if stated is None:
            return f"The file does not state its length: the {seconds:.2f} s in it were read."
        name = self._container.format.name
        # An MP3 starts late if it has the header that also gives its length.
        if name in _STATE_THEIR_LENGTH or (name == "mp3" and self._stream.start_time):
            is_own = self._stream.duration or len(self._container.streams) == 1
            slack = max(limits.SLACK, _CODEC_DELAY / max(rate, 1)) if is_own else _SILENT_VIDEO
            if seconds < stated - slack:
                return f"The audio is cut off: {seconds:.2f} s of {stated:.2f} s were read."
        return None

    def _open(self) -> None:
        self._file.seek(0)
        try:
            self._container = av.open(self._file, "r", container_options=self._options)
        except (av.FFmpegError, OSError, ValueError):
            raise AudioError("The file is not audio in a known format, or is damaged.") from None
        self._moved = False
        if not (streams := self._container.streams.audio):
            raise AudioError("The file has no audio track.")
        if not (known := [each for each in streams if each.codec_context is not None]):
            raise AudioError("The audio is in a codec that FFmpeg cannot decode.")
        self._stream = known[0]
        for other in self._container.streams:
            if other is not self._stream:
                other.discard = Discard.all

    def _frames(self) -> Iterator[AudioFrame]:
        """Decode from the current position to the end, stepping over damage."""
        self._moved = True
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    self.damaged = True
                    continue
                if self._opening is None and frames and frames[0].time is not None:
                    self._opening = frames[0].time, frames[0].samples
                yield from frames
        except (av.FFmpegError, OSError, IndexError):  # The last: a stream that appears midway.
            self.damaged = True

    def _jump(self, seconds: float) -> tuple[float, Iterator[AudioFrame]] | None:
        if not self._moved:
            next(self._frames(), None)
        if self._opening is None or not (tick := self._stream.time_base):
            return None
        origin, opening_samples = self._opening
        try:
            self._container.seek(int((origin + seconds) / tick), stream=self._stream)
        except (av.FFmpegError, OSError, OverflowError):
            return None
        frames = self._frames()
        if (frame := next(frames, None)) is None or frame.time is None:
            return None
        clock = frame.time - origin
        # Matroska rounds times to milliseconds, but frames of equal size lie on an exact grid.
        first, size = opening_samples / frame.sample_rate, frame.samples / frame.sample_rate
        on_grid = first + round((clock - first) / size) * size
        if abs(on_grid - clock) <= 1.5 * tick and tick * frame.sample_rate > 1:
            clock = on_grid
        is_early = 0 <= clock <= seconds + limits.SLACK
        return (clock, itertools.chain([frame], frames)) if is_early else None
