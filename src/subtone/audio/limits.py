"""What subtone agrees to read. Every limit is far above real use."""

import math

from subtone.errors import AudioError

MAX_HOURS = 24
MAX_CHANNELS = 64
MIN_RATE = 1_000
MAX_RATE = 768_000
SLACK = 0.1
"""Seconds by which a stated time may be out, through rounding or a codec's padding."""


def check_format(*, rate: float, channels: int) -> None:
    """Refuse a sample rate or a channel count that no recording of speech has."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(
            f"The sample rate is {rate:,} Hz; it must be from {MIN_RATE:,} to {MAX_RATE:,} Hz."
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"The audio has {channels:,} channels; it must have 1 to {MAX_CHANNELS}.")


def check_length(seconds: float) -> None:
    """Refuse to read more audio than one clip may hold."""
    if seconds > MAX_HOURS * 3600:
        raise AudioError(
            f"The audio is longer than the limit of {MAX_HOURS} hours. Give it in shorter parts."
        )


def check_span(start: float | None, end: float | None, *, seconds: float = math.inf) -> None:
    """Refuse a span that is backwards, or is not inside a file of ``seconds``."""
    if start is not None and not 0 <= start < math.inf:
        raise AudioError(f"A span cannot start at {start:g} s.")
    if end is not None and end <= (start or 0):
        raise AudioError(f"The span ends at {end:g} s, which is not after its start.")
    if start and start >= seconds:
        raise AudioError(f"The span starts at {start:g} s, but the file is {seconds:.2f} s long.")
    if end and end > seconds + SLACK:
        raise AudioError(f"The span ends at {end:g} s, but the file is {seconds:.2f} s long.")
