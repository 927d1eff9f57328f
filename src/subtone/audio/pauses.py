"""Where the utterances are in a minute or two of audio.

Two questions are kept apart, so that a wrong answer to the first loses no speech. Where to cut:
in the longest stretches that are weak beside the sound around them. What to leave out: only what
does not rise above the background. Other sound between utterances becomes a part of its own, for
the speech check to judge.
"""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from subtone.arrays import Floats, Integers, Mask, Samples
from subtone.audio import RATE
from subtone.audio.loudness import slide
from subtone.audio.signal import level
from subtone.audio.speech import FRAME, band_power, voice_probabilities

T = TypeVar("T", bound=np.generic)


def _frames(seconds: float) -> int:
    return round(seconds * RATE / FRAME)


_PAUSE = _frames(0.35)
"""Parts two utterances, if each is at least a phrase."""
_LONG_PAUSE = _frames(1)
"""Parts even single words."""
_PHRASE = _frames(1)
_BREATH = _frames(4.5)
"""Speech seldom goes on longer without a pause. If the sound does, suspect a busy background."""
_MARGIN = _frames(0.2)
"""Kept around an utterance, for the soft sounds that noise may hide."""
_SHORTEST = _frames(0.3)
_FLOOR_REACH, _PEAK_REACH = _frames(4), _frames(1)
"""How far on each side of a frame to look for the background, and for the loudest sound."""
_OVER_BACKGROUND = 2.5
_WEAK, _INAUDIBLE, _BLANK = (10 ** (-decibels / 10) for decibels in (30, 45, 65))
_NO_VOICE = 0.3


def find_utterances(samples: Samples, *, longest: float) -> list[slice]:
    """Give the utterances in order, each of at most ``longest`` seconds.

    Audio in which nothing rises above the background has none.
    """
    padded = np.pad(samples, (0, -len(samples) % FRAME), "symmetric")
    cutter = _Cutter(padded, longest=int(longest * RATE) // FRAME)
    spans = cutter.divide(0, len(padded) // FRAME)
    return [slice(start * FRAME, min(stop * FRAME, len(samples))) for start, stop in spans]


class _Cutter:
    """Divides audio at its longest pause, and each part again. Positions are in frames."""

    def __init__(self, samples: Samples, *, longest: int) -> None:
        self._longest = longest
        bands = band_power(samples) + 1e-20
        power = bands.sum(axis=1)
        smooth = _mean_around(bands, 1)
        peak = _around(np.maximum, _around(np.minimum, power, 1), _PEAK_REACH)  # Not of clicks.
        # Band by band, so that speech shows through hum, rumble or hiss.
        floor = _around(np.minimum, _mean_around(bands, 3), _FLOOR_REACH)
        rising = (smooth / floor).mean(axis=1) > _OVER_BACKGROUND
        self._audible = rising & (power > peak * _INAUDIBLE)
        loud = rising & (power > peak * _WEAK)
        self._strong = loud & _find_voice(samples) if _is_busy(samples, loud) else loud
        self._foreign = loud & ~self._strong
        self._kept = _around(np.maximum, self._audible, _MARGIN) & (power > peak * _BLANK)
        self._loudness = _mean_around(power, 2)

    def divide(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        if not self._audible[first:last].any():
            return
        kept = first + np.flatnonzero(self._kept[first:last])
        start, stop = int(kept[0]), int(kept[-1]) + 1
        if cuts := self._find_cuts(start, stop):
            for part in zip([first, *cuts], [*cuts, last], strict=True):
                yield from self.divide(*part)
        else:
            stop = min(max(stop, start + _SHORTEST), last)
            yield max(min(start, stop - _SHORTEST), first), stop

    def _find_cuts(self, start: int, stop: int) -> list[int]:
        if edges := self._find_interludes(start, stop):
            return edges
        gap = self._longest_gap(start, stop, shortest=_PAUSE, beside=_PHRASE)
        if not gap and stop - start > self._longest:
            beside = self._longest // 3
            gap = self._longest_gap(start, stop, shortest=1, beside=beside)
            gap = gap or range(start + beside, stop - beside)
        return [self._quietest(gap)] if gap else []

    def _find_interludes(self, start: int, stop: int) -> list[int]:
        """Give the edges of music or noise between utterances, which belongs to neither."""
        if not self._foreign[start:stop].any():
            return []
        apart = ~_around(np.maximum, self._strong[start:stop], _MARGIN)
        foreign = self._foreign[start:stop]
        interludes = (run for run in _runs(apart, shortest=_SHORTEST) if foreign[run].any())
        edges = (start + edge for run in interludes for edge in (run.start, run.stop))
        return [edge for edge in edges if start < edge < stop]

    def _longest_gap(self, start: int, stop: int, *, shortest: int, beside: int) -> range:
        """Find the longest gap between strong frames that is long, or has enough on each side."""
        strong: Integers = start + np.flatnonzero(self._strong[start:stop])
        if len(strong) < 2:
            return range(0)
        starts, stops = strong[:-1] + 1, strong[1:]
        lengths = stops - starts
        has_room = np.minimum(starts - strong[0], strong[-1] + 1 - stops) >= beside
        lengths[(lengths < _LONG_PAUSE) & ((lengths < shortest) | ~has_room)] = 0
        best = lengths.argmax()
        return range(starts[best], starts[best] + lengths[best])

    def _quietest(self, gap: range) -> int:
        """Find the quietest frame, and of those that are about as quiet, the most central."""
        loudness = self._loudness[gap.start : gap.stop]
        quiet = np.flatnonzero(loudness <= 2 * loudness.min())
        return gap[quiet[np.abs(quiet - len(gap) / 2).argmin()]]


def _is_busy(samples: Samples, loud: Mask) -> bool:
    """Tell whether the background fills pauses. Only suspiciously long sounds are listened to."""
    for run in _runs(_around(np.maximum, loud, _PAUSE // 2), shortest=_BREATH):
        voice = _find_voice(samples[run.start * FRAME : run.stop * FRAME])
        if _runs(loud[run] & ~voice, shortest=_PAUSE):
            return True
    return False


def _find_voice(samples: Samples) -> Mask:
    """Ask the voice detector, which takes ten times as long as all the rest."""
    return np.concatenate(list(voice_probabilities(level(samples)))) > _NO_VOICE


def _runs(mask: Mask, *, shortest: int) -> list[slice]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [slice(start, stop) for start, stop in edges if stop - start >= shortest]


def _around(combine: np.ufunc, values: NDArray[T], reach: int) -> NDArray[T]:
    """Combine each frame's value with those up to ``reach`` frames away."""
    rows = np.arange(-reach, len(values) + reach).clip(0, len(values) - 1)
    return slide(combine, values[rows], 2 * reach + 1)


def _mean_around(values: Floats, reach: int) -> Floats:
    return _around(np.add, values, reach) / (2 * reach + 1)
