"""How loud a clip is from moment to moment, and which of it is sound rather than background.

Every threshold is relative to the clip's own peak, so gain and offset change nothing.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from subtone.arrays import Floats, Mask, Samples
from subtone.audio import RATE

T = TypeVar("T", bound=np.generic)

HOP = RATE // 400
"""Samples from one frame to the next: so few that it hardly matters where a clip starts."""
FRAME = RATE // 50

_CLICK = 32
"""Frames, or 80 ms. Anything briefer is a click or a burst."""
_NEAR = 60
"""Frames, or 150 ms. A burst this near to speech is one of its consonants."""
_STEADY = 80
"""Frames, or 200 ms. Speech does not hold a low level for this long."""
_LAG = RATE // 1000
"""Samples. Differences over this lag keep speech, and lose offset and rumble."""
_AUDIBLE = 10 ** (-35 / 10)
_LOUDEST_BACKGROUND = 10 ** (-18 / 10)
_BACKGROUND_SWING = 10 ** (7 / 10)


def frame_power(samples: Samples) -> Floats:
    """Give the variance of each frame. Audio shorter than a frame has none."""
    hops = (samples - samples.mean())[: len(samples) // HOP * HOP].reshape(-1, HOP)
    sums = slide(np.add, np.einsum("ij->i", hops), FRAME // HOP)
    squares = slide(np.add, np.einsum("ij,ij->i", hops, hops), FRAME // HOP)
    return np.maximum(squares / FRAME - (sums / FRAME) ** 2, 0)


def held_peak(power: Floats) -> float:
    """Give the highest power that lasts longer than a click, or 0 if none does."""
    return float(slide(np.minimum, power, _CLICK).max(initial=0))


def active_power(samples: Samples) -> float:
    """Give the mean power while there is sound, with clicks counted as no louder than speech."""
    power = frame_power(samples)
    peak = held_peak(power)
    if peak <= power.max(initial=0) * 1e-6:  # There is nothing but clicks.
        return float(samples.var())
    return float(np.minimum(power[power >= peak * _AUDIBLE], 4 * peak).mean())


def find_sound(samples: Samples) -> slice:
    """Give the span from the first sound to the last. Clicks and steady background are not sound.

    Audio in which nothing stands out is spanned whole.
    """
    power = frame_power(samples)
    peak = held_peak(power)
    sounding = (power > peak * _AUDIBLE) & ~_is_background(power, peak)
    lasting = np.flatnonzero(slide(np.logical_and, sounding, _CLICK))
    if not len(lasting):
        return slice(0, len(samples))
    frames = np.flatnonzero(sounding)
    frames = frames[(frames >= lasting[0] - _NEAR) & (frames < lasting[-1] + _CLICK + _NEAR)]
    start, stop = int(frames[0]) * HOP, int(frames[-1]) * HOP + FRAME
    # Edges that are exact to the sample give a clip the same frames whatever surrounds it.
    sound = samples[start:stop]
    audible = np.abs(sound[_LAG:] - sound[:-_LAG]) > 3 * (peak * _AUDIBLE) ** 0.5
    return slice(start + _LAG + int(audible.argmax()), stop - _LAG - int(audible[::-1].argmax()))


def _is_background(power: Floats, peak: float) -> Mask:
    """Mark the frames that overlap a stretch of steady, low sound, such as hiss or hum."""
    high, low = slide(np.maximum, power, _STEADY), slide(np.minimum, power, _STEADY)
    starts = (high <= low * _BACKGROUND_SWING) & (high <= peak * _LOUDEST_BACKGROUND)
    if not starts.any():
        return np.zeros(len(power), bool)
    overlap = FRAME // HOP - 1
    padded = np.pad(starts, _STEADY + overlap - 1)
    return slide(np.maximum, padded, _STEADY + 2 * overlap)


def slide(combine: np.ufunc, values: NDArray[T], width: int) -> NDArray[T]:
    """Combine each run of ``width`` rows, in as many steps as the width has binary digits."""
    runs, covered = values, 1
    for digit in f"{width:b}"[1:]:
        runs, covered = combine(runs[:-covered], runs[covered:]), 2 * covered
        if digit == "1":
            runs, covered = combine(runs[:-1], values[covered:]), covered + 1
    return runs
