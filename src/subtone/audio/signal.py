"""Arrays to 16 kHz mono samples, and the evening out of their level and silence."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from subtone.arrays import Mask, Samples
from subtone.audio import RATE, limits
from subtone.audio.loudness import active_power, find_sound
from subtone.errors import AudioError

_LARGEST_SAMPLE = 2.0**31
"""Floats may be on an integer's scale. Beyond that they are damage, and their squares overflow."""
_OPPOSED = -0.5
"""The correlation under which two channels carry the same sound in opposite phase."""
_LOUDNESS = 0.1
_SHORTEST_TRIMMED = RATE // 4


def from_array(samples: ArrayLike, rate: float) -> Samples:
    """Check an array of audio, and convert it to mono at 16 kHz.

    Floats have full scale at 1, and integers at the limits of their type. Of two axes, the
    shorter is the channels.
    """
    if not isinstance(rate, Real):
        raise AudioError(f"The sample rate must be a number of hertz, not {rate!r}.")
    channels = _as_channels(samples)
    limits.check_format(rate=rate, channels=len(channels))
    limits.check_length(channels.shape[1] / rate)
    if not channels.size:
        return np.zeros(0, np.float32)
    channels = to_float(_narrow(channels))
    if find_invalid(channels) is not None:
        raise AudioError("Some samples are NaN, infinite or too large to be audio.")
    return np.concatenate([np.zeros(0, np.float32), *resample([mix(channels)], rate)])


def to_float(samples: NDArray[Any]) -> Samples:
    """Copy floats or integers to float32, with full scale at 1."""
    with np.errstate(over="ignore", invalid="ignore"):
        floats = samples.astype(np.float32, order="C")
    if samples.dtype.kind != "f":
        floats *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        floats -= 1
    return floats


def find_invalid(samples: Samples) -> Mask | None:
    """Mark the samples that are NaN, infinite or absurd, or give None if there are none."""
    if samples.min() >= -_LARGEST_SAMPLE and samples.max() <= _LARGEST_SAMPLE:
        return None
    return ~(np.abs(samples) <= _LARGEST_SAMPLE)


def mix(channels: Samples) -> Samples:
    """Average the rows, first turning over any that would cancel those before it."""
    total = channels[0]
    if len(channels) == 1:
        return total
    for channel in channels[1:]:
        a, b = total - total.mean(), channel - channel.mean()
        opposed = _dot(a, b) < _OPPOSED * (_dot(a, a) * _dot(b, b)) ** 0.5
        total = total - channel if opposed else total + channel
    return total / np.float32(len(channels))


def resample(blocks: Iterable[Samples], rate: float) -> Iterator[Samples]:
    """Bring consecutive blocks from ``rate`` to 16 kHz. No block comes back empty."""
    if rate == RATE:
        yield from blocks
        return
    import soxr

    resampler = soxr.ResampleStream(rate, RATE, 1)
    yield from filter(len, map(resampler.resample_chunk, blocks))
    yield from filter(len, [resampler.resample_chunk(np.zeros(0, np.float32), last=True)])


def is_silent(samples: Samples) -> bool:
    """Tell whether there is no signal at all, beyond a constant offset."""
    return not len(samples) or float(np.ptp(samples)) < 1e-6


def level(samples: Samples) -> Samples:
    """Remove any constant offset, and bring the sound to a standard loudness.

    Neither pauses nor clicks sway the gain.
    """
    if is_silent(samples):
        return np.zeros_like(samples)
    return (samples - samples.mean()) * np.float32(_LOUDNESS / active_power(samples) ** 0.5)


def trim(samples: Samples) -> Samples:
    """Drop the silence, steady background and stray clicks before and after the sound.

    No margin is kept, as it would hold whatever happened to surround the speech.
    """
    if is_silent(samples):
        return samples
    sound = find_sound(samples)
    lacking = max(_SHORTEST_TRIMMED - (sound.stop - sound.start), 0)
    start = max(min(sound.start, len(samples) - _SHORTEST_TRIMMED), 0) if lacking else sound.start
    return samples[start : sound.stop + lacking]


def _dot(a: Samples, b: Samples) -> float:
    return float(np.einsum("i,i", a, b))  # BLAS would wake its threads for this.


def _as_channels(samples: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(samples)
    except (ValueError, TypeError, RuntimeError) as error:
        raise AudioError(f"The samples are not an array of numbers: {error}") from None
    if array.dtype.kind not in "fiu":
        raise AudioError(f"Samples must be floats or integers, not {array.dtype.name}.")
    if array.ndim not in (1, 2):
        raise AudioError(
            f"Samples must have one axis, or two with channels, but their shape is {array.shape}."
        )
    if array.ndim == 1 or not array.size:
        return array.reshape(1, array.size)
    return array if array.shape[0] <= array.shape[1] else array.T


def _narrow(samples: NDArray[Any]) -> NDArray[Any]:
    """Give integers their real depth where the type is far wider, as that of a list is."""
    if samples.dtype.kind == "i" and samples.itemsize > 2:
        for dtype in (np.int16, np.int32):
            if np.iinfo(dtype).min <= samples.min() and samples.max() <= np.iinfo(dtype).max:
                return samples.astype(dtype, copy=False)
    return samples
