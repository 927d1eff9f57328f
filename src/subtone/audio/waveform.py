"""The outline of a recording, for drawing."""

from collections.abc import Iterable

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio import RATE

_OVERSAMPLING = 16
"""Peaks kept for each point, so that a point's edges are out by a small part of its width."""


def envelope(blocks: Iterable[Samples], *, points: int) -> tuple[Floats, float]:
    """Give the peak of each of ``points`` equal parts, and the length in seconds.

    The length need not be known beforehand, and memory does not grow with it.
    """
    peaks = np.zeros(0, np.float32)
    step, count = 1, 0  # Each peak covers `step` samples; the last may not be complete.
    for block in filter(len, blocks):
        while count + len(block) > 2 * _OVERSAMPLING * points * step:
            peaks = np.maximum.reduceat(peaks, np.arange(0, len(peaks), 2))
            step *= 2
        starts = np.arange(-(count % step), len(block), step).clip(0)
        new = np.maximum.reduceat(np.abs(block), starts)
        if count % step:
            new[0], peaks = max(new[0], peaks[-1]), peaks[:-1]
        peaks = np.concatenate([peaks, new])
        count += len(block)
    if not count:
        return np.zeros(points, np.float32), 0.0
    return np.maximum.reduceat(peaks, np.arange(points) * len(peaks) // points), count / RATE
