"""Raw samples and what a file says of them, as every reader gives them."""

from typing import NamedTuple

BLOCK_SAMPLES = 1 << 18
"""About how many samples a block holds, over all its channels."""


class Info(NamedTuple):
    """What a file says of itself. ``seconds`` may be an estimate, and is None if unknown."""

    seconds: float | None
    channels: int
    rate: int


class Format(NamedTuple):
    """How samples are stored. ``encoding`` is FFmpeg's name, such as ``s16`` or ``fltp``."""

    encoding: str
    channels: int
    rate: int


class Block(NamedTuple):
    """Raw samples: one channel after another if their encoding is planar, else interleaved."""

    format: Format
    data: bytes
