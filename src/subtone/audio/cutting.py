"""Long recordings to stretches short enough for a feature set."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from subtone.arrays import Samples
from subtone.audio import RATE
from subtone.audio.pauses import find_utterances

_STRIDE = 50.0
"""Seconds by which each search for utterances moves on, at the least."""
_LOOK_AHEAD = 5.0
"""Seconds that must follow an utterance before its end is certain."""


class Stretch(NamedTuple):
    """Part of a recording, which starts ``offset`` samples into it."""

    offset: int
    samples: Samples


def cut(
    blocks: Iterable[Samples], *, longest: float = 30.0, always: bool = False
) -> Iterator[Stretch]:
    """Cut audio at its pauses, into utterances of at most ``longest`` seconds.

    Audio no longer than that comes back whole, unless ``always``. Only silence and steady
    background are left out, and the result does not depend on the sizes of the blocks.
    """
    size = round((longest + _STRIDE + _LOOK_AHEAD) * RATE)
    remaining = iter(blocks)
    offset, held = 0, _top_up(np.zeros(0, np.float32), remaining, size)
    if not len(held) or (len(held) <= longest * RATE and not always):
        yield Stretch(0, held)
        return
    while len(held):
        view = held[:size]
        settled = len(view) if len(view) < size else size - round(_LOOK_AHEAD * RATE)
        # Where nothing stands out, it is for the speech check to say that there is no speech.
        for span in find_utterances(view, longest=longest) or _even_spans(view, longest):
            if span.stop > settled:
                settled = min(span.start, settled)
                break
            yield Stretch(offset + span.start, view[span].copy())
        offset, held = offset + settled, _top_up(held[settled:], remaining, size)


def windows(blocks: Iterable[Samples], *, seconds: float) -> Iterator[Stretch]:
    """Cover the audio with windows of ``seconds``; the last two share what is left equally.

    Audio no longer than one window comes back whole, even if it is empty.
    """
    size = round(seconds * RATE)
    remaining = iter(blocks)
    offset, held = 0, np.zeros(0, np.float32)
    while len(held := _top_up(held, remaining, 2 * size)) >= 2 * size:
        yield Stretch(offset, held[:size])
        offset, held = offset + size, held[size:]
    if len(held) > size:
        half = len(held) // 2
        yield Stretch(offset, held[:half])
        offset, held = offset + half, held[half:]
    yield Stretch(offset, held)


def _top_up(held: Samples, blocks: Iterator[Samples], size: int) -> Samples:
    """Add blocks until there are ``size`` samples, or no more."""
    parts, count = [held] if len(held) else [], len(held)
    while count < size and (block := next(blocks, None)) is not None:
        parts.append(block)
        count += len(block)
    return parts[0] if len(parts) == 1 else np.concatenate(parts or [held])


def _even_spans(samples: Samples, seconds: float) -> list[slice]:
    count = math.ceil(len(samples) / int(seconds * RATE))
    edges = (part * len(samples) // count for part in range(count + 1))
    return [slice(*span) for span in pairwise(edges)]
