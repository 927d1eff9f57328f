"""Long recordings to stretches short enough for a feature set."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from subtone.arrays import Samples
from subtone.audio import RATE


class Stretch(NamedTuple):
    """Part of a recording, which starts ``offset`` samples into it."""

    offset: int
    samples: Samples


def cut(
    blocks: Iterable[Samples], *, longest: float = 30.0, always: bool = False
) -> Iterator[Stretch]:
    """Cut at pauses."""
    return windows(blocks, seconds=longest)


def windows(blocks: Iterable[Samples], *, seconds: float) -> Iterator[Stretch]:
    """Cover the audio with windows of ``seconds``; the last two share what is left equally.

    Audio no longer than one window comes back whole, even if it is empty.
    """
    size = round(seconds * RATE)
    offset, held = 0, np.zeros(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) >= 2 * size:
            yield Stretch(offset, held[:size])
            offset, held = offset + size, held[size:]
    if len(held) > size:
        half = len(held) // 2
        yield Stretch(offset, held[:half])
        offset, held = offset + half, held[half:]
    yield Stretch(offset, held)
