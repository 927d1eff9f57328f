"""Whether a clip holds speech, and how likely a voice is in each of its frames."""

import functools
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.signal import is_silent, level, trim
from subtone.errors import SubtoneError
from subtone.runtime import open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FRAME = 512
"""Samples in one of Silero VAD's frames, which do not overlap."""

_CONTEXT = 64
_FIRST_STEP, _LONGEST_STEP = 8, 32
"""Frames given to the detector at once. Most clips are settled by the first few."""
_BAND_EDGES = np.array([4, 14, 26, 42, 64, 96, 144, 224])
"""Bins of a frame's spectrum, from 125 to 7,000 Hz."""
_WINDOW = np.hanning(FRAME).astype(np.float32)
_PROBABILITIES, _CHANGES = (0.1, 0.7), (4.0, 1.15)
"""The more the detector doubts, as it does of soft and high voices, the more decibels the spectrum
must change by. Hum and steady noise stay under the least of them."""


def has_speech(samples: Samples) -> bool:
    """Tell whether anyone speaks, listening only as far as the first word.

    Silero VAD often takes hum for a voice, so the spectrum must also change where it hears one.
    """
    if is_silent(samples):
        return False
    sound = level(trim(samples))
    heard = 0
    for probabilities in voice_probabilities(sound):
        if (best := probabilities.max()) > _PROBABILITIES[0]:
            middle = (heard + int(probabilities.argmax())) * FRAME
            start = max(min(middle - RATE // 2, len(sound) - RATE), 0)
            needed = np.interp(best, _PROBABILITIES, _CHANGES)
            if _spectral_change(sound[start : start + RATE]) > needed:
                return True
        heard += len(probabilities)
    return False


def voice_probabilities(samples: Samples) -> Iterator[Floats]:
    """Yield the probability of a voice in each frame of levelled audio, some frames at a time."""
    padded = np.pad(samples, (_CONTEXT, -len(samples) % FRAME))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + FRAME)[::FRAME]
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    first, step = 0, _FIRST_STEP
    while first < len(frames):
        inputs = {"input": frames[first : first + step].copy(), "h": hidden, "c": cell}
        probabilities, hidden, cell = _detector().run(["speech_probs", "hn", "cn"], inputs)
        yield probabilities.ravel()
        first, step = first + step, min(2 * step, _LONGEST_STEP)


def band_power(samples: Samples) -> Floats:
    """Give the power of each whole frame in the bands of speech, with shape (frames, bands)."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    frames = (frames - frames.mean(axis=1, keepdims=True)) * _WINDOW
    spectra = np.abs(np.fft.rfft(frames)[:, : _BAND_EDGES[-1]]) ** 2
    return np.add.reduceat(spectra, _BAND_EDGES[:-1], axis=1)


def _spectral_change(samples: Samples) -> float:
    """Give the decibels by which the spectrum's shape strays from its usual one while it sounds."""
    bands = band_power(samples)
    bands = bands[:-2] + bands[1:-1] + bands[2:]  # Steadies noise, and spares syllables.
    loudness = bands.sum(axis=1)
    sounding = loudness > loudness.max(initial=0) * 1e-3
    if not sounding.any():
        return 0.0
    shapes = 10 * np.log10(bands[sounding] / loudness[sounding, None] + 1e-4)
    shapes -= shapes.mean(axis=1, keepdims=True)
    return float(shapes.std(axis=0).mean())


@functools.cache
def _detector() -> "InferenceSession":
    package = find_spec("silero_vad")  # Importing it would import PyTorch.
    if package is None or package.origin is None:
        raise SubtoneError("Finding speech needs silero-vad. Run: pip install silero-vad")
    return open_session(Path(package.origin).parent / "data" / "silero_vad_16k_sequence.onnx")
