"""F0 from the window-corrected autocorrelation of 40 ms frames.

The 25 ms frames of ``pitch`` hold too few periods of a low voice, and miss much of men's speech.
"""

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.features.acoustics.descriptors import root_mean_square
from subtone.features.acoustics.frames import FRAMES_PER_BLOCK, slice_frames

LOWEST_PITCH, HIGHEST_PITCH = 75, 500
PERIODS_PER_FRAME = 3
VOICED_FROM = 0.6
AUDIBLE_SHARE = 0.05
"""Of the loudest frame's amplitude. Quieter frames may be periodic with nothing but hum."""
OCTAVE_COST = 0.05
"""Favours a period over its multiples, which correlate just as well."""
WIDEST_OCTAVES = 0.9
"""A pitch further from the clip's median is taken for a harmonic or a resonance."""

_WINDOW = np.hanning(PERIODS_PER_FRAME * RATE // LOWEST_PITCH).astype(np.float32)
_LAGS = np.arange(RATE // HIGHEST_PITCH - 1, RATE // LOWEST_PITCH + 2)
_FFT_LENGTH = 1024


def voiced_pitches(samples: Samples) -> Floats:
    """Return the F0 in Hz of each frame that is voiced."""
    frames = slice_frames(samples, len(_WINDOW))
    loudness = root_mean_square(frames)
    audible = np.flatnonzero(loudness >= AUDIBLE_SHARE * loudness.max())
    blocks = np.array_split(audible, 1 + len(audible) // FRAMES_PER_BLOCK)
    pitches = np.concatenate([_pitches(frames[block]) for block in blocks])
    if not len(pitches):
        return pitches
    return pitches[np.abs(np.log2(pitches / np.median(pitches))) < WIDEST_OCTAVES]


def _pitches(frames: Floats) -> Floats:
    centred = frames - frames.mean(axis=1, keepdims=True)
    correlation = _autocorrelation(centred * _WINDOW) / _autocorrelation(_WINDOW)
    inner, lags = correlation[:, 1:-1], _LAGS[1:-1]
    is_peak = (inner > correlation[:, :-2]) & (inner >= correlation[:, 2:]) & (inner >= VOICED_FROM)
    best = np.where(is_peak, inner - OCTAVE_COST * np.log2(lags), -np.inf).argmax(axis=1)
    return RATE / lags[best[is_peak.any(axis=1)]]


def _autocorrelation(frames: Floats) -> Floats:
    correlation = np.fft.irfft(np.abs(np.fft.rfft(frames, _FFT_LENGTH)) ** 2)
    return correlation[..., _LAGS] / np.maximum(correlation[..., :1], np.finfo(np.float32).tiny)
